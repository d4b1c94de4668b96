"""`dw install claude` and `dw uninstall claude`, judged by what they leave on disk."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from donewell.hooks import tool_calls
from donewell.hosts import runtime
from donewell.hosts.claude import marketplace, plugin
from donewell.hosts.package import INVENTORY, remove_package, write_package
from donewell.project.errors import DwError
from donewell.project.store import user_folder
from support.repos import Sandbox

ROOT = Path(__file__).resolve().parents[2]
FOREIGN = {
    "model": "opus",
    "statusLine": {"type": "command", "command": "echo é"},
    "enabledPlugins": {"other@elsewhere": True},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def user(home):
    return Sandbox(home, create=False)


def test_the_files_at_the_root_are_what_the_generator_writes():
    for name, content in marketplace.generated_files(ROOT).items():
        assert (ROOT / name).read_bytes() == content, "run `make plugin`"


def test_the_host_shows_the_guard_every_tool_that_it_knows():
    (matcher,) = [hook.matcher for hook in plugin.HOOKS if hook.name == "pre-tool"]
    assert set(matcher.split("|")) == {*tool_calls._TOOLS, "Grep", "AskUserQuestion"} - {"Patch"}


@pytest.mark.parametrize(
    "existing",
    [
        {},
        {".claude/settings.json": json.dumps(FOREIGN), ".claude/skills/mine/SKILL.md": "Mine."},
        {".claude/settings.json": b"\xef\xbb\xbf{\r\n}\r\n"},
        {".claude/settings.json": ""},
    ],
)
def test_installing_twice_and_uninstalling_leaves_the_home_as_it_was(box, user, existing):
    before = contents(user.write(existing).root)
    assert box.dw("install", "claude").returncode == 0
    installed = contents(user.root)
    assert before.items() < installed.items()
    assert box.dw("install", "claude").returncode == 0
    assert contents(user.root) == installed
    assert box.dw("uninstall", "claude").returncode == 0
    assert contents(user.root) == before
    assert "is not installed" in box.dw("uninstall", "claude").stdout


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("settings", ['{"model": "opus",}', "[]", '{"enabledPlugins": 3}', b"\xff{"])
def test_a_settings_file_that_cannot_be_parsed_is_refused(box, user, command, settings):
    before = contents(user.write({".claude/settings.json": settings}).root)
    done = box.dw(command, "claude")
    assert done.returncode == 2
    assert "settings.json cannot be parsed" in done.stderr
    assert contents(user.root) == before


def test_the_hosts_own_config_folder_is_honoured(box, home, tmp_path):
    assert box.dw("install", "claude", env={"CLAUDE_CONFIG_DIR": str(tmp_path / "A B (x)")}).returncode == 0
    assert (tmp_path / "A B (x)/skills/dw/hooks/hooks.json").is_file()
    assert not (home / ".claude").exists()


def test_uninstall_removes_caches_and_its_own_key_but_nothing_of_a_repository(box, user):
    box.write({".dev-workflows.toml": "version = 1", ".git/donewell/journal": "kept"})
    box.dw("install", "claude")
    disabled = FOREIGN | {"enabledPlugins": FOREIGN["enabledPlugins"] | {"dw@skills-dir": False}}
    user.write({"dotfiles/claude.json": json.dumps(disabled), ".claude/plugins/data/dw-skills-dir/x": ""})
    user.write({user_folder("cache") / "entry": ""})
    settings = user.root / ".claude/settings.json"
    settings.symlink_to(user.root / "dotfiles/claude.json")
    settings.chmod(0o600)
    repository = contents(box.root)

    box.dw("uninstall", "claude")
    assert json.loads(settings.read_bytes()) == FOREIGN
    assert (settings.is_symlink(), settings.stat().st_mode & 0o777) == (True, 0o600)
    assert not [path for path in contents(user.root) if "dw" in path.name or "donewell" in path.name]
    assert contents(box.root) == repository


def test_install_says_when_the_hooks_would_not_run(box, user):
    user.write({".claude/settings.json": '{"disableAllHooks": true}'})
    assert 'Remove "disableAllHooks"' in box.dw("install", "claude").stdout


def test_a_skill_of_the_same_name_is_left_alone(box, user):
    before = contents(user.write({".claude/skills/dw/SKILL.md": "Mine."}).root)
    assert "a skill of yours" in box.dw("install", "claude").stderr
    assert contents(user.root) == before


def test_to_writes_the_kit_and_registers_nothing(box, home):
    before = contents(home)
    assert box.write({"out/notes.md": "Mine."}).dw("install", "claude", "--to", "out").returncode == 0
    assert box.read("out/notes.md") == "Mine."
    assert contents(box.root / "out/skills") == contents(runtime.KIT / "skills")
    assert contents(box.root / "out/agents") == contents(runtime.KIT / "roles")
    assert contents(home) == before


@pytest.mark.parametrize("foreign", ["out/hooks/hooks.json", "out/bin", "out"])
def test_to_never_overwrites_a_foreign_file(box, foreign):
    before = contents(box.write({foreign: "Mine."}).root)
    done = box.dw("install", "claude", "--to", "out")
    assert done.returncode == 2
    assert f"{box.root / foreign} is in the way" in done.stderr
    assert contents(box.root) == before


def test_an_upgrade_drops_old_files_and_an_edit_is_never_lost(tmp_path):
    folder = tmp_path / "plugin"
    write_package(folder, {"old/a.md": b"a", "b.md": b"b"})
    for edit in (b"first edit", b"second edit"):
        (folder / "b.md").write_bytes(edit)
        (kept,) = write_package(folder, {"b.md": b"new"}).kept
        assert (Path(kept).read_bytes(), (folder / "b.md").read_bytes()) == (edit, b"new")
    assert not (folder / "old").exists()
    assert [Path(path).name for path in remove_package(folder).kept] == ["b.md.edited-1", "b.md.edited-2"]


def test_an_inventory_cannot_reach_outside_its_folder(box):
    inventory = {"version": 1, "files": {"../mine.txt": ""}, "folders_made": 0}
    box.write({"mine.txt": "Mine.", f"out/{INVENTORY}": json.dumps(inventory)})
    with pytest.raises(DwError, match="is damaged"):
        write_package(box.root / "out", {"a.md": b"a"})
    assert box.read("mine.txt") == "Mine."


def test_the_agents_dw_needs_no_python_on_path_and_ignores_the_projects_modules(box):
    box.write({"argparse.py": "raise SystemExit(1)"})
    write_package(box.root / "out", plugin.package())
    environment = {"PATH": "", "PYTHONPATH": str(box.root)}
    done = subprocess.run(["out/bin/dw", "--version"], cwd=box.root, env=environment, capture_output=True)
    assert done.stdout.startswith(b"dw ")


def test_an_interpreter_that_works_only_in_the_persons_shell_is_refused(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    done = subprocess.run(
        [tmp_path / "bare/bin/python", "-m", "donewell", "install", "claude"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "cannot load Donewell without your shell's variables" in done.stderr


@pytest.mark.parametrize("hook", plugin.HOOKS, ids=lambda hook: hook.name)
def test_a_removed_installation_blocks_nothing_and_says_so_at_the_start(hook, monkeypatch, tmp_path):
    monkeypatch.setattr(runtime, "PACKAGE", tmp_path / "gone")
    done = subprocess.run(runtime.hook_command(hook.name), input="{}", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    if hook.name == "session-start":
        assert "moved or removed" in json.loads(done.stdout)["systemMessage"]
    else:
        assert not done.stdout
