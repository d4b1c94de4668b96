"""The plugin as Claude Code installs it from a git URL, on a machine that never had `dw`."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from donewell import __version__
from donewell.selftest.rigs.model import say, shell, text_of
from support.claude import program
from support.git_server import git_server
from support.repos import DW

pytestmark = pytest.mark.hosts

GIT_PORT = 8002
NOTICE = "Donewell is not set up yet"
BUILDING = "building a private environment"
PROJECT = {
    "pyproject.toml": '[project]\nname = "sums"\nversion = "1"\n',
    "sums.py": "def add(a, b):\n    return a + b\n",
    "Makefile": "test:\n\tgrep -q 'a + b' sums.py\n",
}


@pytest.fixture
def claude(claude, box, published, wheelhouse):
    box.commit(PROJECT)
    claude.servers[GIT_PORT] = git_server(published.root.parent)
    claude.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheelhouse, "UV_OFFLINE": "1"}
    claude.env |= {"UV_FIND_LINKS": wheelhouse, "UV_PYTHON": sys.executable}
    succeeds(claude.cli("plugin", "marketplace", "add", f"http://127.0.0.1:{GIT_PORT}/donewell.git"))
    succeeds(claude.cli("plugin", "install", "dw@donewell"))
    return claude


@pytest.fixture
def with_uv(claude):
    (claude.bin / "uv").symlink_to(shutil.which("uv"))


def succeeds(run):
    assert run.returncode == 0, run.stdout + run.stderr


def environments(claude):
    return list((claude.config / "plugins/data/dw-donewell").glob("environment-*"))


def guard_is_on(claude):
    run = claude.ask("go", [shell("dw approve")])
    return any('"deny"' in output for output in run.hook_outputs("PreToolUse"))


def release(published, claude, version):
    published.replace("src/donewell/__init__.py", __version__, version)
    published.replace(".claude-plugin/plugin.json", __version__, version).commit()
    succeeds(claude.cli("plugin", "marketplace", "update", "donewell"))
    succeeds(claude.cli("plugin", "update", "dw@donewell"))


def test_until_set_up_the_hooks_only_say_so_once(claude):
    first, second = (claude.ask("go", [shell("echo works")]) for _ in range(2))
    results = [event for event in first.events + second.events if event.get("subtype") == "hook_response"]
    assert {result["exit_code"] for result in results} == {0}
    assert [NOTICE in result["output"] for result in results if result["output"]] == [True]
    assert first.model.results() == ["works"]
    assert not environments(claude)


def test_setup_finds_a_working_python_and_the_hooks_act_in_the_same_conversation(claude, box):
    program(claude.bin / "python3", "exit 49")  # as the Windows store's stub does
    (claude.bin / "python").symlink_to(Path(sys.executable).resolve())
    # No preview first: it would build the environment, and the guard would then need a person's yes.
    steps = ["dw init --yes", "dw gate", "echo $DW_AGENT_SESSION", "dw doctor", "dw approve"]
    run = claude.ask("/dw:setup", list(map(shell, steps)))
    init, gate, session, doctor, _ = run.model.results()
    assert run.model.saw("run `dw init --yes`")
    assert BUILDING in init
    assert "make test" in box.read(".dev-workflows.toml")
    assert "pass" in gate.lower()
    assert session == run.session
    assert "No problems found" in doctor
    assert '"deny"' in run.hook_outputs("PreToolUse")[-1]


def test_installed_in_mid_conversation_it_sets_up_and_leaves_the_persons_edits_alone(claude, box, with_uv):
    succeeds(claude.cli("plugin", "disable", "dw@donewell"))
    box.replace("sums.py", "a + b", "a - b")

    def by_its_path(arguments):  # the host keeps a folder with a quote in its name off PATH
        return lambda request: shell(re.search('`(".*/bin/dw")`', text_of(request))[1] + arguments)

    script = [by_its_path(" init"), by_its_path(" init --yes"), say("Set up.")]
    with claude.interactive(script) as (terminal, model):
        succeeds(claude.cli("plugin", "enable", "dw@donewell"))
        terminal.submit("/reload-plugins")
        terminal.wait_for("Reloaded")
        terminal.submit("/dw:setup")
        terminal.wait_for("Set up.")
        terminal.submit("Thanks")
        terminal.wait_for(lambda: model.saw("Thanks"))
    assert "make test" in box.read(".dev-workflows.toml")
    assert not model.saw("Donewell: this change has")


def test_a_failed_or_killed_build_is_never_used_and_the_next_one_works(claude):
    made = 'for folder; do :; done; mkdir -p "$folder/bin"; cp /bin/false "$folder/bin/python"'
    program(claude.bin / "uv", f"{made}; echo 'no route to the index' >&2; exit 1")
    (failed,) = claude.ask("go", [shell("dw --version")]).model.results()
    assert "no route to the index" in failed
    assert "was not built" in failed

    program(claude.bin / "uv", f'{made}; kill -9 "${{folder##*-}}" "$PPID"')  # the two shells of this build
    run = claude.ask("go", [shell("dw --version"), shell("echo works")])
    assert run.model.results()[1] == "works"
    (interrupted,) = environments(claude)

    (claude.bin / "uv").unlink()
    (claude.bin / "uv").symlink_to(shutil.which("uv"))
    assert f"dw {__version__}" in claude.ask("go", [shell("dw --version")]).model.results()[0]
    assert not interrupted.exists()
    assert guard_is_on(claude)


def test_an_update_takes_effect_without_a_new_build(claude, published, with_uv):
    claude.ask("go", [shell("dw --version")])
    release(published, claude, "9.0.0")
    assert guard_is_on(claude)
    assert claude.ask("go", [shell("dw --version")]).model.results() == ["dw 9.0.0"]
    assert len(environments(claude)) == 1


def test_an_update_with_other_dependencies_asks_for_set_up_again(claude, published, with_uv):
    claude.ask("go", [shell("dw --version")])
    published.replace(".claude-plugin/requirements.txt", "# ", "# other")
    release(published, claude, "9.0.0")
    run = claude.ask("go", [shell("dw --version"), say("Built.")])
    assert NOTICE in run.hook_outputs("SessionStart")[0]
    assert BUILDING in run.model.results()[0]
    assert guard_is_on(claude)


def test_install_refuses_a_second_copy_and_uninstall_removes_this_one(claude, with_uv):
    claude.ask("go", [shell("dw --version")])
    assert "already installed from its marketplace" in claude.run([*DW, "install", "claude"]).stderr
    succeeds(claude.run([next(claude.config.glob("plugins/cache/*/*/*/bin/dw")), "uninstall", "claude"]))
    assert not [path for path in claude.config.rglob("*") if "donewell" in path.name]
    assert "donewell" not in (claude.config / "settings.json").read_text()
    assert "donewell" not in claude.cli("plugin", "list").stdout


def test_a_team_pins_a_tag_in_its_projects_settings(claude, box, published):
    succeeds(claude.cli("plugin", "marketplace", "remove", "donewell"))
    published.git("tag", "pinned")
    published.replace(".claude-plugin/plugin.json", __version__, "9.0.0").commit()
    address = f"http://127.0.0.1:{GIT_PORT}/donewell.git#pinned"
    succeeds(claude.cli("plugin", "marketplace", "add", address, "--scope", "project"))
    succeeds(claude.cli("plugin", "install", "dw@donewell", "--scope", "project"))
    shared = json.loads(box.read(".claude/settings.json"))
    assert shared["extraKnownMarketplaces"]["donewell"]["source"]["ref"] == "pinned"
    assert shared["enabledPlugins"] == {"dw@donewell": True}
    assert f"Version: {__version__}" in claude.cli("plugin", "list").stdout
