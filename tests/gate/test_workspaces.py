import pytest

from donewell.gate.commands import expand

MEMBERS = {
    "packages/a/package.json": '{"scripts": {"test": "vitest run", "lint": "eslint ."}}',
    "outside/b/package.json": '{"scripts": {"test": "jest"}}',
}


@pytest.mark.parametrize(
    ("command", "workspace"),
    [
        ("pnpm --no-bail -r test", {"pnpm-workspace.yaml": "packages:\n  - 'packages/**'\n"}),
        (
            "npm test",
            {"package.json": '{"workspaces": ["./packages/*"], "scripts": {"test": "npm test -ws"}}'},
        ),
    ],
)
def test_a_run_in_every_package_leads_to_the_members_scripts(box, command, workspace):
    expanded = expand(command, box.write(MEMBERS | workspace).root)
    assert "vitest run" in expanded
    assert "jest" not in expanded and "eslint" not in expanded
