import json
from pathlib import Path

import pytest

from donewell.gate.commands import expand
from donewell.gate.scratch import scratch_tree
from support.projects import append, calculator, configure, row, rules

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


def built_workspace(box):
    """`ui` depends on `core`. Both are built into a `lib` folder, as is `other`."""
    for name, needs in {"core": {}, "ui": {"core": "*"}, "other": {}}.items():
        manifest = {"name": name, "main": "lib/index.js", "dependencies": needs}
        box.write({f"{name}/package.json": json.dumps(manifest), f"{name}/lib/index.js": ""})
    return box.commit({".gitignore": "lib/\n*.tsbuildinfo\n", "core/tsconfig.tsbuildinfo": ""})


@pytest.mark.parametrize(
    ("edited", "brought"),
    [
        ("README.md", ["core", "other", "ui"]),
        ("ui/index.ts", ["core", "other"]),
        ("core/index.ts", ["other"]),
        ("tsconfig.json", []),
    ],
)
def test_a_scratch_tree_gets_the_builds_whose_source_it_shares(box, edited, brought):
    repo = built_workspace(box).write({edited: ""}).repo
    with scratch_tree(repo, repo.tree_of("HEAD"), "test") as scratch:
        assert sorted(path.parent.name for path in Path(scratch.root).glob("*/lib")) == brought
        assert not list(Path(scratch.root).glob("*/*.tsbuildinfo"))


def test_a_workspaces_own_program_on_the_base_is_the_bases(box):
    configure(box, test="greet").write({"cli/greet": "#!/bin/sh\necho hello\n"})
    (box.root / "cli/greet").chmod(0o755)
    box.commit({".gitignore": "node_modules\n"})
    (box.root / "node_modules/.bin").mkdir(parents=True)
    (box.root / "node_modules/.bin/greet").symlink_to("../../cli/greet")
    assert append(box, "cli/greet", "exit 1\n").dw_json("gate")["verdict"] == "fail"


def test_pnpm_is_told_not_to_install_before_a_script(box):
    calculator(box, lint='test "$pnpm_config_verify_deps_before_run" = false')
    assert box.dw_json("gate")["findings"] == []


def test_a_test_file_that_needs_a_missing_build_proves_and_misses_nothing(box):
    test = "import size\n\nopen('build/made').close()\n\n\ndef test_size():\n    assert size.size()\n"
    files = {".gitignore": "__pycache__/\nbuild/\n", "size.py": "def size():\n    return 1\n"}
    calculator(box, files=files, test="pytest --continue-on-collection-errors").git("switch", "-c", "topic")
    box.write({"build/made": "", "tests/test_size.py": test}).replace("size.py", "1", "2")
    report = box.commit(message="fix: the size").dw_json("gate")
    assert (rules(report), row(report, "red")["summary"]) == (["incomplete/red"], "1 not run")


def test_a_fix_may_be_proven_by_a_test_in_the_project_that_needs_it(box):
    config = '[commands]\ntest = "PYTHONPATH=../lib pytest"\n'
    files = {
        ".gitignore": "__pycache__/\n",
        "lib/.dev-workflows.toml": config,
        "lib/calc.py": "def halve(a):\n    return a // 2\n",
        "lib/test_calc.py": "import calc\n\n\ndef test_name():\n    assert calc.halve\n",
        "app/.dev-workflows.toml": f'needs = ["../lib"]\n{config}',
    }
    configure(box).commit(files).git("switch", "-c", "topic")
    box.write({"app/test_app.py": "import calc\n\n\ndef test_odd():\n    assert calc.halve(3) == 1.5\n"})
    report = box.replace("lib/calc.py", "//", "/").commit(message="fix: halve odd numbers").dw_json("gate")
    assert (report["findings"], row(report, "coverage")["summary"]) == ([], "1 of 1 changed line")
