"""`dw doctor` finds each kind of fault, and names its fix."""

import json
import sys

import pytest

from donewell.hosts import load_host
from donewell.hosts.contract import InstalledHook
from donewell.selftest.doctor_hooks import fire_hooks
from support.projects import calculator, configure
from support.repos import Sandbox

HOOKS = ".claude/skills/dw/hooks/hooks.json"


@pytest.fixture
def user(home):
    load_host("claude").install()
    return Sandbox(home, create=False)


def problems(box, **options):
    report = box.dw_json("doctor", **options)
    found = [check for check in report["checks"] if check["status"] == "problem"]
    assert (report["verdict"], report["exit"]) == (("fail", 1) if found else ("pass", 0))
    return {check["name"]: f"{check['message']} {check['fix']}" for check in found}


def plugin_problems(box):
    diagnoses = load_host("claude").inspect(box.root).diagnoses
    return [f"{found.message} {found.fix}" for found in diagnoses if found.status == "problem"]


def test_a_sound_installation_passes_and_nothing_of_the_users_is_run_or_changed(box, user):
    calculator(box, test="touch ran").dw("init", "--yes")
    user.write({".gitconfig": "[commit]\ngpgsign = true\n"})
    before = set(user.root.rglob("*"))
    done = box.dw("doctor", env={"DW_AGENT_SESSION": "run-by-an-agent"})
    assert done.returncode == 0, done.stdout
    assert "blocked a broken change" in done.stdout
    assert not (box.root / "ran").exists()
    assert set(user.root.rglob("*")) == before


def test_hooks_that_do_nothing_or_are_missing_are_caught_one_by_one(box, user):
    table = json.loads(user.read(HOOKS))
    table["hooks"]["Stop"][0]["hooks"][0] = {"type": "command", "command": "true"}
    table["hooks"]["PreToolUse"][0]["matcher"] = "Read"
    del table["hooks"]["UserPromptExpansion"]
    user.write({HOOKS: json.dumps(table)})
    found = problems(box)
    assert "stale" in found["claude plugin"]
    assert "let a broken change through" in found["claude stop"]
    assert "no hook is listed for PreToolUse Bash" in found["claude pre-tool"]
    assert "dw install claude" in found["claude typed-command"]
    assert "claude question" not in found


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["/moved/python"], "/moved/python does not start"), (["sh", "-c", "echo hi"], "the host cannot read")],
)
def test_one_cause_for_all_hooks_is_said_once(command, cause):
    (found,) = fire_hooks([InstalledHook("SessionStart", "", command, {})], "Install it again.")
    assert cause in found.message
    assert (found.status, found.fix) == ("problem", "Install it again.")


OWN_COPY = {"type": "command", "command": sys.executable, "args": ["/x/donewell/hooks/entry.py", "stop"]}


@pytest.mark.parametrize("where", ["user", "settings.json", "settings.local.json"])
@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"disableAllHooks": True}, 'Remove "disableAllHooks"'),
        ({"enabledPlugins": {"dw@skills-dir": False}}, "claude plugin enable dw@skills-dir"),
        ({"env": {"DW_GATE": "off"}}, "Unset DW_GATE"),
        ({"hooks": {"Stop": [{"hooks": [OWN_COPY]}]}}, "doubled"),
    ],
)
def test_a_setting_that_switches_off_or_doubles_a_hook_is_named(box, user, where, settings, fix):
    path = user.root / ".claude/settings.json" if where == "user" else box.root / ".claude" / where
    box.write({path: json.dumps(settings)})
    (problem,) = plugin_problems(box)
    assert fix in problem
    assert str(path) in problem


def test_a_nearer_setting_overrides_the_users(box, user):
    user.write({".claude/settings.json": '{"disableAllHooks": true}'})
    box.write({".claude/settings.local.json": '{"disableAllHooks": false}'})
    assert plugin_problems(box) == []


def test_a_missing_config_then_missing_trust_and_a_missing_tool(box):
    assert "dw init" in problems(box)["config"]
    found = problems(calculator(box, test="pytest", lint="no-such-linter ."))
    assert found.keys() == {"trust", "check lint"}
    assert "`no-such-linter` is not installed" in found["check lint"]


def test_an_edited_or_mistyped_config(box):
    calculator(box).dw("init", "--yes")
    assert "dw approve" in problems(configure(box, test="pytest -x"))["config"]
    assert "commands" in problems(box.write({".dev-workflows.toml": "[comands]"}))["config"]


def test_broken_host_settings_and_a_missing_git_are_problems_not_crashes(box):
    box.write({".claude/settings.json": "{"})
    assert "cannot be parsed" in problems(box)["claude"]
    assert "Install git" in problems(box, env={"PATH": ""})["git"]


def test_outside_a_repository_and_with_no_host_there_are_only_notices(tmp_path):
    assert problems(Sandbox(tmp_path, create=False)) == {}
