import pytest

from donewell.gate.rules import inspect_change

CI = ".github/workflows/ci.yml"
BASE = {
    "pyproject.toml": '[tool.mypy]\nstrict = true\n[tool.ruff.lint]\nselect = ["E", "F"]\n'
    "[tool.coverage.report]\nfail_under = 90\n",
    "tsconfig.json": '{\n// strict on purpose\n"compilerOptions": {"strict": true,}}',
    "eslint.config.js": "export default [{ rules: { eqeqeq: 'error' } }];\n",
    "package.json": '{"scripts": {"test": "vitest run"}}',
    CI: "jobs:\n  a:\n    steps:\n      - run: ruff check\n      - run: pytest\n",
    ".dev-workflows.toml": '[commands]\ntest = "pytest"\n',
}


def seen(box):
    return ", ".join(f"{found.level} {found.rule}" for found in inspect_change(box.change()))


@pytest.mark.parametrize(
    ("expected", "path", "old", "new"),
    [
        ("block loosened-config", "pyproject.toml", "true", "false"),
        ("block loosened-config", "pyproject.toml", ', "F"', ""),
        ("block loosened-config", "pyproject.toml", "90", "50"),
        ("notice loosened-config", "pyproject.toml", "select", 'ignore = ["E501"]\nselect'),
        ("", "pyproject.toml", '"E", "F"', '"ALL"'),
        ("", "pyproject.toml", "90", "95"),
        ("", "pyproject.toml", "true", "not toml ["),
        ("block loosened-config", "tsconfig.json", "true", "false"),
        ("notice loosened-config", "eslint.config.js", "error", "off"),
        ("block loosened-ci", "package.json", "run", "run || true"),
        ("block loosened-ci", CI, "pytest", "pytest\n        continue-on-error: true"),
        ("block loosened-ci", CI, "      - run: ruff check\n", ""),
        ("block loosened-ci", CI, "pytest", "pytest\n        if: github.event_name == 'schedule'"),
        ("block loosened-ci, block loosened-ci", CI, "jobs:", "on: workflow_dispatch\njobs:"),
        ("", CI, "jobs:", "on: [push, workflow_dispatch]\njobs:"),
        ("", CI, "pytest", "uv run pytest -q"),
        ("notice gate-config", ".dev-workflows.toml", "pytest", "true"),
        ("", ".dev-workflows.toml", "test =", 'lint = "ruff check"\ntest ='),
    ],
)
def test_tells_loosening_from_other_edits(box, expected, path, old, new):
    assert seen(box.commit(BASE).replace(path, old, new)) == expected


def test_settings_may_move_to_another_file(box):
    box.commit(BASE).replace("pyproject.toml", "[tool.mypy]\nstrict = true\n", "")
    assert seen(box.write({"mypy.ini": "[mypy]\nstrict = True\n"})) == ""


def test_exempting_the_edited_code_blocks(box):
    box.commit(BASE | {"app/pay.py": "A = 1\n"}).write({"app/pay.py": "A = 2\n"})
    box.replace("pyproject.toml", "strict = true", 'strict = true\nexclude = ["app/pay.py"]')
    assert seen(box) == "block loosened-config"
