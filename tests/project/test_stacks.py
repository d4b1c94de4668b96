"""Which commands `dw init` proposes for a project."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donewell.flow.setup import plan_setup
from donewell.project.stacks.usage.shell import calls_in

PYPROJECT = '[build-system]\n[project]\nname = "app"\n'
UNITTEST = "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self): ...\n"
VIRTUALENV = {".venv/pyvenv.cfg": ""}
GO = {"go.mod": "module example.invalid/app\n", "app_test.go": "package app\n"}
CARGO = {"Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n', "src/lib.rs": ""}
GOFMT = 'files=$(gofmt -l .) && echo "$files" && test -z "$files"'


def package(scripts=None, uses="", **fields):
    dependencies = dict.fromkeys(uses.split(), "^8")
    return json.dumps({"scripts": scripts or {}, "devDependencies": dependencies, **fields})


def node(uses="", **scripts):
    return {"package.json": package({name.replace("_", ":"): text for name, text in scripts.items()}, uses)}


def workflow(*commands, on="push", **job):
    steps = [command if isinstance(command, dict) else {"run": command} for command in commands]
    return {".github/workflows/ci.yml": json.dumps({"on": on, "jobs": {"ci": {"steps": steps, **job}}})}


def proposal(box, files):
    return {file.project.site.folder: file for file in plan_setup(box.write(files).repo).files}


PYTHON_CASES = {
    "configured tools": (
        {
            "pyproject.toml": PYPROJECT + "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]\n",
            "src/a.py": "",
        },
        {"lint": "ruff check --no-fix .", "types": "mypy src", "test": "pytest"},
    ),
    "an installed tool that the project does not use": (
        {"pyproject.toml": PYPROJECT, "tests/test_a.py": "def test_a(): ...\n"},
        {"test": "pytest"},
    ),
    "unittest, with no manifest": (
        {"tests/__init__.py": "", "tests/test_a.py": UNITTEST},
        {"test": "python -m unittest"},
    ),
    "unittest, in a folder that is no package": (
        {"tests/test_a.py": UNITTEST},
        {"test": "python -m unittest discover -s tests"},
    ),
    "modules that are never installed": (
        {"app.py": "", "tests/test_a.py": "def test_a(): ...\n"},
        {"test": "python -m pytest"},
    ),
    "Django": ({"requirements.txt": "django", "manage.py": ""}, {"test": "python manage.py test --noinput"}),
    "a Django app that has no manage.py": (
        {
            "tests/test_a.py": UNITTEST,
            "tox.ini": "[testenv]\ncommands = coverage run -m django test --settings=tests.settings {posargs}\n",
        },
        {"test": "python -m django test --noinput --settings=tests.settings"},
    ),
    "uv, with no virtualenv": (
        {
            "uv.lock": "",
            "pyproject.toml": PYPROJECT + '[dependency-groups]\ndev = ["pytest"]\nqa = ["Ruff>=1"]\n',
        },
        {"lint": "uv run --frozen --group qa ruff check --no-fix .", "test": "uv run --frozen pytest"},
    ),
    "uv, with a virtualenv": (
        {"uv.lock": "", "pyproject.toml": PYPROJECT} | VIRTUALENV | workflow("uv run --group test pytest -q"),
        {"test": "pytest"},
    ),
    "Poetry": (
        {
            "pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "*"\nflake8 = "*"\n',
            "a/b.py": "",
        },
        {"lint": "poetry run flake8 a", "test": "poetry run pytest"},
    ),
    "CI's fixing, reporting and early-stopping flags": (
        {"pyproject.toml": PYPROJECT}
        | workflow(
            "pip install .", "ruff check --fix src", "pytest -x --cov app --no-cov-on-fail -n auto tests"
        ),
        {"lint": "ruff check --no-fix src", "test": "pytest tests"},
    ),
    "CI's partial runs": (
        {"pyproject.toml": PYPROJECT}
        | workflow("pytest -m slow", "pytest a.py", "pytest -m 'not slow' | tee log"),
        {"test": "pytest -m 'not slow'"},
    ),
    "CI's own variables": (
        {"pyproject.toml": PYPROJECT} | workflow("pytest ${{ matrix.flags }} $MORE"),
        {"test": "pytest"},
    ),
    "a workflow that does not judge changes": (
        {"pyproject.toml": PYPROJECT} | workflow("mypy .", on="schedule"),
        {},
    ),
    "GitLab": (
        {
            "pyproject.toml": PYPROJECT,
            ".gitlab-ci.yml": """
                test:
                  before_script: !reference [.setup, script]
                  script: [python3 -m mypy app, coverage run -m pytest --junitxml=out.xml]
                extra: {allow_failure: true, script: ruff check}
                """,
        },
        {"types": "mypy app", "test": "python -m pytest"},
    ),
    "tox.ini": (
        {
            "setup.py": "",
            "tox.ini": "[testenv]\ncommands =\n  lint: ruff format src\n"
            "  {envpython} -m pytest {posargs:tests}\n",
        },
        {"format": "ruff format --check src", "test": "python -m pytest tests"},
    ),
    "tox.ini with continued lines": (
        {
            "tox.ini": "[testenv]\ncommands =\n  pytest \\\n    --doctest-modules\n",
            "setup.py": "",
            "test_a.py": "",
        },
        {"test": "pytest --doctest-modules"},
    ),
    "tox.toml and nox": (
        {
            "setup.py": "",
            "tox.toml": '[env_run_base]\ncommands = [["pytest", "--basetemp={tmp}", {default = ["unit"]}]]\n',
            "noxfile.py": 'def types(session):\n    session.run("mypy", "app", *session.posargs)\n',
        },
        {"types": "mypy app", "test": "pytest unit"},
    ),
    "pre-commit": (
        {
            "setup.py": "",
            ".pre-commit-config.yaml": "repos: [hooks: [{id: ruff, args: [--fix]}, {id: ruff-format}]]",
        },
        {"lint": "ruff check --no-fix .", "format": "ruff format --check ."},
    ),
    "a shell script": (
        {"setup.py": "", "scripts/lint.sh": "#!/bin/sh\nset -e\n${PREFIX}mypy \\\n  app\n"},
        {"types": "mypy app"},
    ),
    "declared scanners": (
        {"requirements-dev.txt": "bandit==1.8\npip_audit\n", "src/a.py": ""},
        {"security": "bandit -r src", "audit": "pip-audit"},
    ),
}
NODE_CASES = {
    "fit scripts": (
        node("eslint typescript", lint="eslint src", typecheck="tsc --noEmit", test="jest"),
        {"lint": "npm run lint", "types": "npm run typecheck", "test": "npm test"},
    ),
    "pnpm": (node(test="vitest run") | {"pnpm-lock.yaml": ""}, {"test": "pnpm test"}),
    "yarn": (node(test="yarn jest") | {"yarn.lock": ""}, {"test": "yarn test"}),
    "bun": (node(test="vitest run") | {"bun.lock": ""}, {"test": "bun run test"}),
    "lint chained to the tests": (
        node("eslint prettier", lint="eslint . && prettier -c src", test="npm run lint && mocha 'test/**'"),
        {"lint": "eslint .", "format": "prettier -c src", "test": "mocha 'test/**'"},
    ),
    "lint before an unknown runner": (
        node("standard", pretest="standard", test="node test/all.js"),
        {"lint": "standard", "test": "node test/all.js"},
    ),
    "a build that the tests need": (
        node("typescript xo", compile="tsc", test="xo && npm run compile && c8 node --test dist"),
        {"lint": "xo", "test": "npm run compile && node --test dist"},
    ),
    "fixing and watching": (
        node("eslint", lint="eslint --fix .", test="cross-env TZ=UTC vitest -u --coverage"),
        {"lint": "eslint .", "test": "cross-env TZ=UTC vitest run"},
    ),
    "a script that only formats": (node("prettier", format="prettier --write ."), {}),
    "scripts run by pattern": (
        node("oxlint", test='pnpm run "/^test:/"', test_lint="oxlint", test_spec="ava", check="run-p test:*"),
        {"lint": "npm run test:lint", "test": "npm run test:spec"},
    ),
    "a hidden failure": (node(test="jest || true"), {"test": "jest"}),
    "scripts that call each other": (node(test="npm run a", a="npm test && npm run a"), {}),
    "npm's placeholder": (node(test='echo "Error: no test specified" && exit 1'), {}),
    "node:test, with no script": (node() | {"a.test.js": "import 'node:test'"}, {"test": "node --test"}),
    "two TypeScript projects": (
        node("typescript", typecheck="tsc -p a.json --noEmit", check="npm run typecheck && tsc -p b.json"),
        {"types": "npm run typecheck", "types-tsc": "tsc --noEmit -p b.json"},
    ),
    "a tsconfig that only refers to others": (
        node("typescript") | {"tsconfig.json": '{"files": [], /* both */ "references": []}'},
        {"types": "tsc -b"},
    ),
    "a config that this ESLint refuses": (
        {"package.json": '{"devDependencies": {"eslint": "^9.1"}}', ".eslintrc.js": ""},
        {},
    ),
    "a build into an ignored folder": (
        node(build="rimraf dist && tsup") | {".gitignore": "dist/\n"},
        {"build": "npm run build"},
    ),
    "a build into a tracked folder": (node(build="tsup") | {"dist/a.js": ""}, {}),
    "a build that does more": (node(build="doctoc . && tsup") | {".gitignore": "dist/\n"}, {}),
}
OTHER_CASES = {
    "Go": (GO, {"lint": "go vet ./...", "test": "go test ./..."}),
    "Go's CI": (
        GO | workflow('test -z "$(gofmt -l .)"', "go build ./...", "go test -v -race -coverprofile=c ./..."),
        {
            "lint": "go vet ./...",
            "format": GOFMT,
            "test": "go test ./...",
            "build": f"go build -o={os.devnull} ./...",
        },
    ),
    "Rust": (CARGO, {"lint": "cargo check", "test": "cargo test --no-fail-fast"}),
    "Rust's CI": (
        CARGO
        | {"Cargo.lock": ""}
        | workflow(
            "cargo check", "cargo clippy -- -D warnings", "cargo fmt", "cargo test --doc", "cargo test"
        ),
        {
            "lint": "cargo clippy --locked -- -D warnings",
            "format": "cargo fmt --check",
            "test": "cargo test --locked --no-fail-fast",
        },
    ),
    "a Makefile alone": (
        {
            "Makefile": "lint:\n\t./style.sh\ncheck: app\n\t./app | diff -u expected -\n"
            "app:\n\t$(CC) a.c -o $@\n"
        },
        {"lint": "make lint", "test": "make check"},
    ),
    "a target that installs and lints first": (
        {
            "setup.py": "",
            "Makefile": "BIN := .venv/bin\ntest: setup lint\n\t@$(BIN)/pytest $(ARGS) tests\n"
            "lint:\n\t$(BIN)/ruff check .\nsetup:\n\tpip install .\n\ttouch done\n",
        },
        {"lint": "ruff check --no-fix .", "test": "pytest tests"},
    ),
    "a target that ignores failure": ({"setup.py": "", "Makefile": "test:\n\t-pytest\n"}, {"test": "pytest"}),
    "a target that runs pre-commit": ({"Makefile": "lint:\n\tpre-commit run -a\n"}, {}),
    "a target of two suites": (
        GO | {"Makefile": "test: core web\ncore:\n\tgo test .\nweb:\n\tgo test ./web\n"},
        {"lint": "go vet ./...", "test": "make core", "test-web": "make web"},
    ),
}
CASES = PYTHON_CASES | NODE_CASES | OTHER_CASES


@pytest.mark.parametrize(("files", "commands"), CASES.values(), ids=CASES)
def test_commands(box, files, commands):
    assert proposal(box, files)[""].config.commands == commands


@pytest.mark.parametrize(
    ("files", "formatters"),
    [
        ({"pyproject.toml": "[tool.ruff]\n", "a.py": ""}, {}),
        ({"pyproject.toml": "[tool.ruff.format]\n", "a.py": ""}, {"*.py": "ruff format --force-exclude"}),
        (node("prettier") | {".prettierrc": "", "a.ts": ""}, {"*.ts": "prettier --write"}),
        (GO, {}),
        (CARGO | {"rustfmt.toml": ""}, {"*.rs": "rustfmt --edition 2021"}),
    ],
)
def test_a_formatter_is_written_only_when_the_project_has_one(box, files, formatters):
    assert proposal(box, files)[""].config.format == formatters


@pytest.mark.parametrize(
    ("files", "comment"),
    [
        (GO | workflow({"uses": "securego/gosec@v2"}), '# security = "gosec ./..."'),
        (node(test="docker compose run tests"), '# test = "npm test"'),
    ],
)
def test_what_cannot_run_here_is_commented_out(box, files, comment):
    assert comment in proposal(box, files)[""].text


def test_an_optional_group_that_is_not_installed_does_not_make_the_gate_incomplete(box):
    groups = '[dependency-groups]\ndev = ["bandit"]\nextra = ["pyright"]\n'
    root = proposal(box, {"uv.lock": "", "pyproject.toml": PYPROJECT + groups} | VIRTUALENV)[""]
    assert list(root.config.commands) == ["security"]
    assert [check.command for check in root.left_out] == ["pyright"]


def test_a_manifest_with_a_bom_and_crlf_reads_the_same(box):
    makefile = b"\xef\xbb\xbftest:\r\n\t-pytest \\\r\n  unit\r\n"
    files = {"Makefile": makefile, "pyproject.toml": b"\xef\xbb\xbf[tool.ruff]\r\n"}
    assert proposal(box, files)[""].config.commands == {
        "lint": "ruff check --no-fix .",
        "test": "pytest unit",
    }


def test_values_of_the_wrong_type_are_passed_over(box):
    files = {
        "package.json": '{"scripts": {"test": 1}, "workspaces": 2, "devDependencies": []}',
        "pyproject.toml": "tool = 1\nproject = []\n[dependency-groups]\ndev = 3\n",
        "Cargo.toml": "workspace = 1\ndependencies = 2\n",
        ".pre-commit-config.yaml": "repos: [a, {hooks: [b]}]",
        ".github/workflows/ci.yml": "on: [push]\njobs: {a: b, c: {steps: [d, {run: [e]}]}}",
    }
    assert list(proposal(box, files)[""].config.commands) == ["lint", "test"]


@given(st.text(alphabet="ab cd'\"`$(){}\\;&|<>#=\n-"))
def test_any_script_is_cut_into_single_commands(script):
    class Anywhere:
        def at(self, name):
            return self

    for call in calls_in(Anywhere(), "", script):
        assert call.written
        assert not {"&&", "||", ";"} & {call.written.split(" ")[0], call.written}


class TestMonorepo:
    def commands(self, box, files):
        return {folder: file.config.commands for folder, file in proposal(box, files).items()}

    def workspace(self, root, member):
        return {
            "package.json": package(root, "eslint", workspaces=["packages/*"]),
            "packages/lib/package.json": package(member, name="lib"),
            "packages/app/package.json": package({"test": "jest"}, "lib", name="app"),
        }

    def test_each_stack_gets_its_own_config(self, box):
        files = {
            "api/pyproject.toml": PYPROJECT,
            "api/unit/test_a.py": "",
            "web/package.json": package({"test": "vitest run"}),
            "web/a.test.js": "",
            "Makefile": "test:\n\tcd api && pytest unit\n\tnpm --prefix web test\n",
        } | workflow({"run": "mypy app", "working-directory": "api"})
        assert self.commands(box, files) == {
            "": {},
            "api": {"types": "mypy app", "test": "pytest unit"},
            "web": {"test": "npm test"},
        }

    @pytest.mark.parametrize("folder", ["examples/a", "tests/fixtures/a", "vendor/a", "a/testdata", "docs"])
    def test_some_folders_are_never_projects(self, box, folder):
        assert list(proposal(box, {f"{folder}/{name}": text for name, text in GO.items()})) == [""]

    def test_a_root_command_that_reaches_the_members_is_enough(self, box):
        files = self.workspace({"test": "npm test --workspaces"}, {"test": "mocha"})
        assert self.commands(box, files) == {"": {"test": "npm test"}}

    @pytest.mark.parametrize(
        "lint", ["turbo run lint", "bun run --filter lib lint", "yarn workspace lib lint"]
    )
    def test_a_root_command_that_would_fix_files_in_a_member_is_not_used(self, box, lint):
        found = self.commands(box, self.workspace({"lint": lint}, {"lint": "eslint --fix ."}))
        assert (found[""], found["packages/lib"]) == ({}, {"lint": "eslint ."})

    @pytest.mark.parametrize(
        ("script", "command"),
        [
            ("pnpm -r build && pnpm -r test", "pnpm -r build && pnpm --no-bail -r test"),
            ("turbo run test -- --ci", "turbo run test --continue -- --ci"),
        ],
    )
    def test_one_failing_member_does_not_hide_the_others(self, box, script, command):
        assert self.commands(box, self.workspace({"test": script}, {"test": "mocha"})) == {
            "": {"test": command}
        }

    def test_root_tests_that_name_other_folders_do_not_cover_a_project(self, box):
        files = {
            "pyproject.toml": PYPROJECT + '[tool.ruff]\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
            "tests/test_a.py": "",
            "plugin/pyproject.toml": PYPROJECT + "[tool.ruff]\n[tool.pytest.ini_options]\n",
            "plugin/test_b.py": "",
        }
        assert self.commands(box, files)["plugin"] == {"test": "pytest"}

    @pytest.mark.parametrize(
        "member",
        [
            {"package.json": package(uses="vitest"), "__tests__/a.test-d.ts": "", "vitest.config.ts": ""},
            {"package.json": package({"test": "jest --passWithNoTests"}), "index.js": ""},
            {"pyproject.toml": PYPROJECT, "pytest.ini": "[pytest]\n"},
        ],
    )
    def test_a_package_with_a_runner_but_no_tests_gets_no_test_check(self, box, member):
        assert self.commands(box, {f"lib/{name}": text for name, text in member.items()}) == {"": {}}
        assert "test" in self.commands(box, {"lib/spec/sum.js": ""})["lib"]

    def test_a_cargo_workspace_is_one_project(self, box):
        files = {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n', "crates/a/Cargo.toml": "[package]\n"}
        assert self.commands(box, files) == {
            "": {"lint": "cargo check --workspace", "test": "cargo test --workspace --no-fail-fast"}
        }

    @pytest.mark.parametrize(
        ("manifest", "library", "application"),
        [
            ("package.json", package(name="lib"), package({"test": "jest"}, "lib")),
            ("go.mod", "module x/lib\n", "module x/app\nreplace x/other => ../lib\n"),
            ("Cargo.toml", "[package]\n", '[dependencies]\nlib = { path = "../lib" }\n'),
            (
                "pyproject.toml",
                '[project]\nname = "My_Lib"\n',
                '[project]\ndependencies = ["my-lib", "pytest"]\n',
            ),
            ("requirements.txt", "", "pytest\n-e ../lib\n"),
        ],
    )
    def test_needs(self, box, manifest, library, application):
        found = proposal(box, {f"lib/{manifest}": library, f"app/{manifest}": application, "app/tests/a": ""})
        assert found["app"].config.needs == ["../lib"]
