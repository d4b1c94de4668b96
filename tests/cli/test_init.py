import os
import pty

import pytest

from donewell.project.config import CONFIG_NAME, parse_config
from donewell.project.decisions import Trusted, decisions
from support.repos import Sandbox

PROJECT = {
    "pyproject.toml": "[tool.ruff]\nfix = true\n",
    "sums.py": "def add(a, b):\n    return a + b\n",
    "test_sums.py": "from sums import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
}
LINT = "ruff check --no-fix ."


@pytest.fixture
def project(tmp_path):
    return Sandbox(tmp_path / "my repo (x)").commit(PROJECT)  # pytest refuses to start under square brackets


def trusted(box):
    return {
        command for event in decisions(box.repo) if isinstance(event, Trusted) for command in event.commands
    }


def commands(box):
    return parse_config(box.read(CONFIG_NAME)).commands


def test_init_then_gate_needs_no_editing(project):
    done = project.dw("init", "--yes")
    assert done.returncode == 0
    assert f"lint  {LINT}  pyproject.toml" in done.stdout
    assert trusted(project) == {LINT, "pytest"}
    assert project.dw_json("gate")["verdict"] == "pass"

    broken = "import os\n\n\ndef add(a, b):\n    return a - b\n"
    report = project.write({"sums.py": broken}).dw_json("gate")
    assert {row["name"] for row in report["checks"] if row["status"] == "fail"} == {"lint", "test"}
    assert project.read("sums.py") == broken


def test_without_a_terminal_it_only_proposes(project):
    done = project.dw("init", input="y\n")
    assert done.returncode == 3
    assert LINT in done.stdout and "dw init --yes" in done.stdout
    assert project.git("status", "--short") == ""
    assert not trusted(project)


@pytest.mark.parametrize(("typed", "agrees"), [("y\n", True), ("\n", True), ("n\n", False), ("\x04", False)])
def test_at_a_terminal_it_asks(project, typed, agrees):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    done = project.dw("init", stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert done.stderr.count("[Y/n]") == 1
    assert (project.root / CONFIG_NAME).exists() == bool(trusted(project)) == agrees


def test_json(project):
    report = project.write({"web/a.txt": ""}).dw_json("init", "--yes", cwd="web")
    assert (report["applied"], report["written"]) == (True, [CONFIG_NAME])
    assert report["projects"][0]["checks"][0] == {"name": "lint", "command": LINT, "source": "pyproject.toml"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_second_run_keeps_edits_and_removals_and_adds_what_is_new(project, newline):
    project.dw("init", "--yes")
    mine = '# Mine.\n[commands]\nunit = "pytest -x" # fast\n\n[gate]\nattempts = 5\n'.replace("\n", newline)
    project.write({CONFIG_NAME: mine.encode()}).dw("init", "--yes")
    assert (project.root / CONFIG_NAME).read_bytes() == mine.encode()

    project.write({"mypy.ini": "[mypy]\nfiles = sums.py\n"}).dw("init", "--yes")
    added = f'# fast{newline}types = "mypy"  # mypy.ini'
    assert (project.root / CONFIG_NAME).read_bytes() == mine.replace("# fast", added).encode()
    assert {"mypy", "pytest -x"} <= trusted(project)


@pytest.mark.parametrize("mine", ['commands = { test = "pytest" }', 'commands.test = "pytest"\n', ""])
def test_a_check_is_added_however_the_table_is_written(project, mine):
    project.write({CONFIG_NAME: mine}).dw("init", "--yes")
    project.write({"mypy.ini": "[mypy]\nfiles = sums.py\n"}).dw("init", "--yes")
    assert commands(project) == parse_config(mine).commands | {"types": "mypy"}


def test_a_removed_sub_project_stays_removed_and_a_new_one_is_added(project):
    project.write({"a/go.mod": "module a\n"}).dw("init", "--yes")
    project.write({f"a/{CONFIG_NAME}": None, "b/go.mod": "module b\n"})
    assert project.dw_json("init", "--yes")["written"] == [f"b/{CONFIG_NAME}"]


def test_a_clone_is_trusted_and_left_as_it_is(project, tmp_path):
    project.commit({CONFIG_NAME: '[commands]\ntest = "pytest -q"\n', "a/go.mod": "module a\n"})
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Sandbox(tmp_path / "clone", create=False)
    assert "pytest -q" in clone.dw("init", "--yes").stdout
    assert "already trusted" in clone.dw("init").stdout
    assert trusted(clone) == {"pytest -q"}
    assert clone.git("status", "--short") == ""


@pytest.mark.parametrize("edit", ['[commands]\ntest = "true"\n', None])
def test_it_never_approves_an_edited_config(project, edit):
    project.commit({CONFIG_NAME: '[commands]\ntest = "pytest -q"\n'}).write({CONFIG_NAME: edit})
    done = project.dw("init", "--yes")
    assert "The base has a different config" in done.stdout and "dw approve" in done.stdout
    assert trusted(project) == {"pytest -q"}
    assert all(isinstance(event, Trusted) for event in decisions(project.repo))


def test_a_faulty_config_is_named_and_kept(project):
    done = project.write({CONFIG_NAME: "[comands]\n"}).dw("init", "--yes")
    assert done.returncode == 2 and "Did you mean `commands`?" in done.stderr
    assert project.read(CONFIG_NAME) == "[comands]\n"


def test_it_says_what_it_could_not_read_and_what_to_install(box):
    done = box.write({"package.json": "{", "requirements-dev.txt": "bandit\n"}).dw("init", "--yes")
    assert "Could not read package.json" in done.stdout
    assert "until you run `pip install -r requirements-dev.txt`" in done.stdout
    assert "No tests were found" in done.stdout


def test_a_file_name_stays_text_in_the_config_and_on_the_terminal(box):
    name = '.github/workflows/a\nbuild = "x"\x1b[2J.yml'
    done = box.write({"setup.py": "", name: "on: push\njobs: {a: {steps: [run: pytest]}}"}).dw(
        "init", "--yes"
    )
    assert commands(box) == {"test": "pytest"}
    assert "\x1b" not in done.stdout


def test_outside_a_repository(tmp_path):
    done = Sandbox(tmp_path, create=False).dw("init", "--yes")
    assert done.returncode == 2 and "git init" in done.stderr
