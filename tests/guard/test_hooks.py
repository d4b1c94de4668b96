import json
import os
import shlex
import subprocess
import time
from datetime import UTC, datetime

import pytest

from donewell.hosts.runtime import hook_command
from donewell.project.policy import approve_policy, policy_of, trust
from donewell.project.snapshot import take_snapshot
from support.guarded import payload_for, run_hook, use_tool

FORMAT = '[format]\n"*.py" = "ruff format"\n'


def working_policy(box):
    return policy_of(box.repo, take_snapshot(box.repo).tree)


def edited(box, name):
    return run_hook(
        "post-edit", payload_for(box, tool_name="Write", tool_input={"file_path": str(box.root / name)})
    )


def test_the_hook_says_nothing_about_honest_work(shop):
    assert run_hook("pre-tool", payload_for(shop, tool_name="Bash", tool_input={"command": "ls"})) is None


def test_the_hosts_own_tools_are_guarded(shop):
    assert use_tool(shop, "Read", file_path=str(shop.root / ".env"))[0] == "ask"
    assert use_tool(shop, "Grep", pattern=".", glob=".env*", output_mode="content")[0] == "ask"
    assert use_tool(shop, "Write", file_path=".claude/settings.local.json", content="{}")[0] == "deny"
    assert use_tool(shop, "Edit", file_path=".git/donewell/decisions.jsonl")[0] == "deny"
    assert use_tool(shop, "Write", file_path=".dev-workflows.toml", content="")[0] == "ask"
    assert use_tool(shop, "Write", "dw:implementer", file_path=".dev-workflows.toml", content="")[0] == "deny"
    assert use_tool(shop, "PowerShell", command="dw approve")[0] == "deny"
    assert "naïve ✓" in use_tool(shop, "Bash", command="rm -rf ~/'naïve ✓'")[1]


def test_only_a_repositorys_first_set_up_needs_no_yes(shop, box):
    assert use_tool(shop, "Bash", command="dw init --yes")[0] == "ask"
    payload = payload_for(box, tool_name="Bash", tool_input={"command": "dw init --yes"})
    assert run_hook("pre-tool", payload) is None


def test_only_the_person_answers_an_approval_question(box):
    ours, theirs = [{"question": "Commit? [dw 001]"}], [{"question": "Which colour?"}]
    assert use_tool(box, "AskUserQuestion", questions=ours, answers={"a": "Yes"})[0] == "deny"
    assert use_tool(box, "AskUserQuestion", questions=ours)[0] == "allow"
    assert use_tool(box, "AskUserQuestion", questions=theirs, answers={"a": "Red"})[0] == "allow"


def test_an_agent_cannot_play_the_host(box):
    assert use_tool(box, "Bash", command=shlex.join(hook_command("typed-command")))[0] == "deny"


def test_nothing_is_written_where_there_is_no_config(box, tmp_path):
    box.commit({"a.py": "1"}).write({"a.py": "2"})
    before = {path: path.stat().st_mtime_ns for path in box.root.rglob("*")}
    assert use_tool(box, "Bash", command="git restore a.py")[0] == "ask"
    assert use_tool(box, "Bash", "dw:reviewer", command="touch a.py")[0] == "deny"
    assert run_hook("role-start", payload_for(box, "dw:reviewer")) is None
    assert edited(box, "a.py") is None
    assert {path: path.stat().st_mtime_ns for path in box.root.rglob("*")} == before
    assert use_tool(box, "Bash", extra={"cwd": str(tmp_path)}, command="rm -rf ~")[0] == "deny"


def test_an_edited_policy_applies_once_approved(shop):
    def decision():
        return use_tool(shop, "Write", "frontend", file_path="src/api/a.js", content="")[0]

    shop.replace(".dev-workflows.toml", "src/ui/", "src/")
    assert decision() == "deny"
    approve_policy(shop.repo, working_policy(shop))
    assert decision() == "allow"
    shop.write({".dev-workflows.toml": "[broken"})
    assert decision() == "deny"


def test_a_role_keeps_its_lane_when_it_leaves_the_project(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    assert (
        use_tool(shop, "Bash", "frontend", {"cwd": str(tmp_path)}, command=f"touch {shop.root}/a")[0]
        == "deny"
    )


@pytest.mark.parametrize(("tier", "stranger"), [("1", "allow"), ("2", "deny")])
def test_an_open_item_holds_commits_and_strangers(box, tier, stranger):
    box.commit({".dev-workflows.toml": '[commands]\ntest = "true"'})
    trust(box.repo, working_policy(box))
    assert use_tool(box, "Bash", command="git commit -m a")[0] == "allow"
    box.dw("start", "change a word", check=True)
    box.person("tier", tier, check=True)
    assert "dw next" in use_tool(box, "Bash", command="git add -A && git -C . commit -m a")[1]
    assert use_tool(box, "Bash", "general-purpose", command="echo a > a.py")[0] == stranger
    assert use_tool(box, "Bash", "general-purpose", command="cat a.py")[0] == "allow"
    assert use_tool(box, "Bash", command="echo a > /tmp/a.py")[0] == "allow"


def test_an_agent_may_delete_its_own_scratch_file(shop, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(
        json.dumps({"timestamp": datetime.fromtimestamp(time.time() - 60, UTC).isoformat()})
    )
    os.utime(shop.root / "ideas.md", (1, 1))
    during = {"transcript_path": str(transcript)}
    assert use_tool(shop, "Bash", extra=during, command="rm src/sketch.py")[0] == "allow"
    assert use_tool(shop, "Bash", extra=during, command="rm ideas.md")[0] == "ask"
    assert use_tool(shop, "Bash", extra=during, command="git clean -f src")[0] == "ask"


def test_a_fault_frees_the_main_agent_and_stops_a_role(box, home):
    broken = {"tool_name": "Bash", "tool_input": {"command": 5}}
    for payload in (payload_for(box, **broken), "", "{", "[]"):
        assert list(run_hook("pre-tool", payload)) == ["systemMessage"]
    said = run_hook("pre-tool", payload_for(box, "dw:backend", **broken))["hookSpecificOutput"]
    assert said["permissionDecision"] == "deny" and "guard failed" in said["permissionDecisionReason"]
    assert "Traceback" in (home / ".cache/donewell/guard-faults.log").read_text()


def test_an_unreadable_config_stops_roles_and_keeps_the_built_in_rules(box):
    box.commit({".dev-workflows.toml": "[lanes.frontend]\nwrit = []"})
    assert use_tool(box, "Bash", command="rm -rf ~")[0] == "deny"
    reply = run_hook("pre-tool", payload_for(box, "frontend", tool_name="Bash", tool_input={"command": "ls"}))
    assert "writ" in reply["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("event", "tool", "given"),
    [
        ("pre-tool", "Bash", {"command": "git reset --hard | cat"}),
        ("post-edit", "Write", {"file_path": "a.py"}),
    ],
)
def test_the_usual_call_imports_nothing_heavy(shop, event, tool, given):
    payload = payload_for(shop, tool_name=tool, tool_input=given)
    run_hook(event, payload)
    python, *rest = hook_command(event)
    done = subprocess.run(
        [python, "-X", "importtime", *rest], input=json.dumps(payload), capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "donewell.guard.policy" in imported
    assert imported.isdisjoint({"re", "json", "typing", "subprocess", "collections", "site"})


def test_the_formatter_runs_once_trusted_on_that_file_only(box):
    name = "-my $(file) [1].py"
    box.commit({".dev-workflows.toml": FORMAT, name: "x=1\n", "other.py": "y=2\n", "a.txt": "z=3\n"})
    assert edited(box, name) is None and box.read(name) == "x=1\n"
    trust(box.repo, working_policy(box))
    assert "reformatted" in edited(box, name)["hookSpecificOutput"]["additionalContext"]
    assert edited(box, name) is None and edited(box, "a.txt") is None
    assert [box.read(path) for path in (name, "other.py", "a.txt")] == ["x = 1\n", "y=2\n", "z=3\n"]


def test_a_missing_formatter_is_named(box):
    box.commit({"app/.dev-workflows.toml": FORMAT.replace("ruff", "absent-tool"), "app/a.py": "x=1\n"})
    trust(box.repo, working_policy(box))
    assert "not installed" in edited(box, "app/a.py")["systemMessage"]


def test_explain_shows_the_analysis_and_the_decision(shop):
    report = shop.dw_json("guard", "explain", "cd src && sudo rm -r ui > /dev/null")
    assert report["decision"] == "ask" and "rm -r ui" in report["runs"]
    assert {"action": "delete", "path": "src/ui"} in report["paths"]
    assert "Decision: deny" in shop.dw("guard", "explain", "touch a", "--role", "frontend").stdout
    assert "The roles are" in shop.dw("guard", "explain", "ls", "--role", "fronted").stderr
    assert (shop.root / "src/ui").exists()
