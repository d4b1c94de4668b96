"""Python, with pip, uv or Poetry."""

import os
import posixpath
import re
from dataclasses import replace
from functools import cache

from donewell.project.environment import find_virtualenv
from donewell.project.stacks.python_manifests import Group, groups, manager, read_package
from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.stack import VALUE, Package, Stack, Supply, Tool, paths_reach

_TEST_FILE = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$")
_NOT_SOURCE = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks", "scripts"}
_RUFF_CONFIGS = "ruff.toml .ruff.toml pyproject.toml:tool.ruff"


@cache
def _test_files(site: Site) -> list[str]:
    """Those in the usual places, and not those of the projects further down."""
    found = [path for path in site.files if "test" in path and _TEST_FILE.search(path)]
    return [path for path in found if path.count("/") < 2 or path.startswith(("test/", "tests/"))]


def _sources(site: Site) -> str:
    if "src" in site.names:
        return "src"
    names = [name for name in site.names if name.isidentifier() and name not in _NOT_SOURCE]
    return " ".join(name for name in names if site.has(f"{name}/__init__.py")) or "."


def _mypy_target(site: Site) -> str:
    settings = site.table("pyproject.toml", "tool.mypy") | site.table("setup.cfg", "mypy")
    settings |= site.table("mypy.ini", "mypy") | site.table(".mypy.ini", "mypy")
    return "" if settings.keys() & {"files", "packages", "modules"} else _sources(site)


def _unittest_target(site: Site) -> str:
    folder = posixpath.dirname(min(_test_files(site), key=lambda path: path.count("/"), default=""))
    is_found_alone = not folder or site.has(f"{folder}/__init__.py")
    return "" if is_found_alone or not re.fullmatch(r"[\w/-]+", folder) else f"discover -s {folder}"


def _flake8_target(site: Site) -> str:
    """It has no notion of ignored files, and would read the whole virtualenv."""
    names = {path.partition("/")[0] for path in site.files if path.endswith(".py")}
    names = {"*.py" if name.endswith(".py") else name for name in names}
    return " ".join(sorted(name for name in names if re.fullmatch(r"[\w*][\w.-]*", name)))


def _clear_of_virtualenv(site: Site, command: str) -> str:
    words = [word for word in command.split(" ") if word != "."]
    is_excluded = any("venv" in site.text(name) for name in (".flake8", "setup.cfg", "tox.ini"))
    if is_excluded or any(site.at(word).files or word.endswith(".py") for word in words):
        return command
    return " ".join([*words, _flake8_target(site)])


def _is_importable(site: Site) -> bool:
    """Whether plain `pytest` finds the project's modules: installed, configured or beside the tests."""
    settings = "".join(map(site.text, ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")))
    markers = ("setup.py", "conftest.py", "test_*.py")
    is_set_up = "[build-system]" in settings or "pythonpath" in settings or site.find(*markers)
    return bool(is_set_up) or site.has("tests/__init__.py") or not _test_files(site)


def _bandit_target(site: Site) -> str:
    config = "-c pyproject.toml " if site.table("pyproject.toml", "tool.bandit") else ""
    return f"-r {config}{_sources(site)}"


PYTEST = Tool(
    "pytest",
    "test",
    configs="pytest.ini .pytest.ini pytest.toml conftest.py pyproject.toml:tool.pytest tox.ini:pytest",
    unconfigured=True,
    aliases=("py.test",),
    drop=(
        r"-[xsv]+|--(exitfirst|lf|ff|last-failed|pdb|looponfail|snapshot-update|cov-branch|cov-append)"
        r"|--no-cov(-on-fail)?"
        r"|--cov(=\S*| [^-\s]\S*)?|-n ?\w+|-r\w+"
        rf"|--(cov-\S+?|junit-?xml|html|maxfail|basetemp|durations|tb|numprocesses|dist){VALUE}"
    ),
    partial=r"""-[km] (?!['"]not )\S+|[^-\s]\S*\.(py(::\S+)?|rst|md)|--(codspeed|benchmark-only|co)""",
)
PYTEST_MODULE = replace(PYTEST, call="python -m pytest", package="pytest", aliases=(), configs="")
UNITTEST = Tool("python -m unittest", "test", _unittest_target, aliases=("unittest",), drop="-f|--failfast")
DJANGO = Tool(
    "python manage.py test",
    "test",
    aliases=("./manage.py test", "manage.py test"),
    add="--noinput --no-input",
    drop="--failfast",
)
DJANGO_MODULE = replace(DJANGO, call="python -m django test", aliases=("django test", "django-admin test"))


class Python(Stack):
    name = "Python"
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
    tools = (
        Tool(
            "ruff check",
            "lint",
            ".",
            configs=_RUFF_CONFIGS,
            unconfigured=True,
            aliases=("ruff",),
            hooks="ruff ruff-check astral-sh/ruff-action chartboost/ruff-action",
            add="--no-fix",
            drop=r"--(fix|fix-only|unsafe-fixes|show-fixes|diff|watch|exit-zero|exit-non-zero-on-fix)",
            partial=f"^(clean|analyze|rule|config|server)|--select{VALUE}",
        ),
        Tool(
            "flake8",
            "lint",
            _flake8_target,
            configs=".flake8 setup.cfg:flake8 tox.ini:flake8",
            unconfigured=True,
            hooks="flake8",
            drop="--(count|statistics|show-source)",
            partial="--exit-zero",
        ),
        Tool("pylint", "lint", _sources, configs=".pylintrc pylintrc", hooks="pylint", partial="--exit-zero"),
        Tool("lint-imports", "lint", configs="pyproject.toml:tool.importlinter", package="import-linter"),
        Tool(
            "ruff format",
            "format",
            ".",
            configs="pyproject.toml:tool.ruff.format ruff.toml:format .ruff.toml:format",
            hooks="ruff-format",
            add="--check",
            drop="--diff|--exit-non-zero-on-format",
            rewrites="ruff format --force-exclude",
            extensions=".py",
        ),
        Tool(
            "black",
            "format",
            ".",
            configs="pyproject.toml:tool.black",
            unconfigured=True,
            hooks="black psf/black",
            add="--check",
            drop="--diff",
            rewrites="black --quiet",
            extensions=".py",
        ),
        Tool("isort", "format", ".", hooks="isort", add="--check-only --check -c", drop="--diff"),
        Tool(
            "mypy",
            "types",
            _mypy_target,
            configs="mypy.ini .mypy.ini pyproject.toml:tool.mypy setup.cfg:mypy",
            unconfigured=True,
            hooks="mypy",
            drop=rf"--(install-types|non-interactive)|--(\w+-report|junit-xml){VALUE}",
        ),
        Tool(
            "pyright",
            "types",
            configs="pyrightconfig.json pyproject.toml:tool.pyright",
            unconfigured=True,
            hooks="pyright",
        ),
        Tool("basedpyright", "types", configs="pyproject.toml:tool.basedpyright"),
        Tool("ty check", "types", configs="ty.toml pyproject.toml:tool.ty", hooks="ty"),
        Tool("pyrefly check", "types", configs="pyrefly.toml pyproject.toml:tool.pyrefly"),
        Tool("stubtest", "types", lambda _: None, package="mypy", aliases=("mypy.stubtest",)),
        PYTEST,
        PYTEST_MODULE,
        UNITTEST,
        DJANGO,
        DJANGO_MODULE,
        Tool(
            "bandit",
            "security",
            _bandit_target,
            configs=".bandit pyproject.toml:tool.bandit",
            unconfigured=True,
            hooks="bandit pycqa/bandit-action",
            drop=rf"--exit-zero|(-f|-o|--format|--output){VALUE}",
        ),
        Tool(
            "pip-audit", "audit", unconfigured=True, hooks="pip-audit pypa/gh-action-pip-audit", drop="--fix"
        ),
    )

    def is_used(self, site: Site) -> bool:
        if super().is_used(site) or any(group.names for group in groups(site)):
            return True
        return any(not super(Python, self).is_used(site.at(path.split("/")[0])) for path in _test_files(site))

    def describe(self, site: Site) -> str:
        return f"Python ({manager(site)})"

    def built_ins(self, site: Site) -> list[Tool]:
        sample = [site.text(path) for path in _test_files(site)[:30]]
        if site.has("manage.py"):
            return [DJANGO]
        if any(
            re.search(r"(?m)^(import pytest|from pytest|(async )?def test|class Test\w*:)", t) for t in sample
        ):
            return [PYTEST]
        return [UNITTEST] if any("TestCase" in text for text in sample) else []

    def declaration(self, site: Site, tool: Tool) -> str | None:
        group = _group_with(site, tool)
        return group.source if group and group.site is site else None

    def supply(self, site: Site, tool: Tool) -> Supply:
        group = _group_with(site, tool)
        has_virtualenv = find_virtualenv(site.survey.repo, site.folder) is not None
        expected = tool.role == "test" or bool(group and (group.usual or not has_virtualenv))
        install = f"run `{group.install}`" if group else ""
        if has_virtualenv or manager(site) == "pip":
            program = "pytest" if tool is PYTEST_MODULE else tool.program
            return Supply(program == "python" or site.finds_program(program), expected, install)
        program = manager(site).lower()
        launcher = f"{program} run"
        if program == "uv":
            is_locked = any(place.has("uv.lock") for place in site.upwards)
            launcher += (" --frozen" if is_locked else " --no-sync") + (group.option if group else "")
        if not expected:
            return Supply(site.finds_program(tool.program))
        return Supply(site.finds_program(program), True, f"install {manager(site)}", launcher)

    def adapt(self, site: Site, command: str) -> str:
        if command == "pytest" and not _is_importable(site):
            command = "python -m pytest"
        if command.split()[0] == "flake8":
            command = _clear_of_virtualenv(site, command)
        if command.startswith("python ") and not site.finds_program("python"):
            name = next(filter(site.finds_program, ("python3", "py")), "python")
            return name + command.removeprefix("python")
        return command

    def package(self, site: Site) -> Package:
        return read_package(site)

    def reaches(self, parent: Site, child: Site, command: str) -> bool:
        if child.find("*.lock") or os.path.isdir(child.on_disk(".venv")):
            return False  # it has an environment of its own
        words = command.split()
        if "pytest" in words:
            words += texts(dig(parent.data("pyproject.toml"), "tool.pytest.ini_options.testpaths", list))
            words += texts(dig(parent.data("pyproject.toml"), "tool.pytest.testpaths", list))
            words += dig(parent.data("pytest.ini"), "pytest.testpaths", str).split()
        return "unittest" not in words and paths_reach(parent, child, words)


def _group_with(site: Site, tool: Tool) -> Group | None:
    name = tool.package or tool.program
    found = [group for place in site.upwards for group in groups(place) if name in group.names]
    return min(found, key=lambda group: not group.usual, default=None)
