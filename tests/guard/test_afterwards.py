"""A script's writes are played by the test itself, between the hooks that a host would call."""

import json
import time
from datetime import UTC, datetime

import pytest

from donewell.flow.lanes.watch import MOST_REFUSALS
from donewell.hosts import load_host
from donewell.hosts.package import write_package
from donewell.selftest.rigs.model import call, delegate, say, shell
from support.claude import Claude
from support.guarded import payload_for, run_hook, use_tool


def start(box, role="dw:frontend"):
    return run_hook("role-start", payload_for(box, role))


def stop(box, role="dw:frontend", **fields):
    return run_hook("role-stop", payload_for(box, role, **fields))


def run_script(box, files, role="dw:frontend"):
    assert use_tool(box, "Bash", role, {"tool_use_id": "call-1"}, command="node generate.js")[0] == "allow"
    box.write(files)


def test_work_inside_the_lane_ends_quietly(shop):
    assert "src/ui/" in start(shop)["hookSpecificOutput"]["additionalContext"]
    run_script(shop, {"src/ui/new.ts": "a"})
    assert stop(shop) is None


def test_stray_changes_are_named_and_undone_with_a_copy_kept(shop):
    start(shop)
    run_script(
        shop, {"src/main.py": "stray", "new [1].txt": "stray", "LICENSE": None, "src/ui/new.ts": "fine"}
    )
    reply = stop(shop)
    assert reply["decision"] == "block" and "src/ui" not in reply["reason"]
    assert all(
        row in reply["reason"] for row in ("src/main.py: changed", "[1].txt: created", "LICENSE: deleted")
    )
    assert use_tool(shop, "Bash", "dw:frontend", command="dw guard undo agent-1")[0] == "allow"
    ref = shop.dw_json("guard", "undo", "agent-1")["recovery"]
    assert (shop.read("src/main.py"), shop.read("src/ui/new.ts")) == ("unsaved\n", "fine")
    assert shop.git("show", f"{ref}:new [1].txt") == "stray"
    assert stop(shop) is None


def test_a_role_that_will_not_undo_is_reported_to_the_person(shop):
    start(shop)
    run_script(shop, {"README.md": "stray"})
    assert [stop(shop)["decision"] for _ in range(MOST_REFUSALS)] == ["block"] * MOST_REFUSALS
    assert "did not undo" in stop(shop)["systemMessage"]
    assert shop.read("README.md") == "stray"


def test_an_edit_while_no_script_ran_is_only_shown(shop):
    start(shop)
    run_script(shop, {})
    use_tool(shop, "Bash", "dw:frontend", command="cat README.md")
    time.sleep(0.02)
    shop.write({"README.md": "the person's"})
    reply = stop(shop)
    assert list(reply) == ["systemMessage"] and "README.md" in reply["systemMessage"]


def test_an_edit_after_the_script_returned_is_only_shown(shop, tmp_path):
    start(shop)
    run_script(shop, {})
    result = {"content": [{"type": "tool_result", "tool_use_id": "call-1"}]}
    transcript = tmp_path / "agent.jsonl"
    transcript.write_text(json.dumps({"timestamp": datetime.now(UTC).isoformat(), "message": result}))
    time.sleep(0.02)
    shop.write({"README.md": "the person's"})
    assert list(stop(shop, agent_transcript_path=str(transcript))) == ["systemMessage"]


def test_another_agents_write_is_not_blamed_on_the_role(shop):
    start(shop)
    use_tool(shop, "Write", "dw:backend", {"agent_id": "agent-2"}, file_path="src/api/app.js", content="a")
    run_script(shop, {"src/api/app.js": "a"})
    assert "decision" not in (stop(shop) or {})


def test_a_dependency_added_by_a_script_is_caught(shop):
    start(shop, "backend")
    run_script(shop, {"requirements.txt": "flask\nhttpx\nrich\n"}, "backend")
    assert "approved rich" in stop(shop, "backend")["reason"]


def test_other_subagents_are_not_watched(shop):
    assert start(shop, "Explore") is None
    shop.write({"README.md": "a"})
    assert stop(shop, "Explore") is None and stop(shop, "", agent_id="compaction") is None


@pytest.mark.hosts
def test_claude_code_holds_a_subagent_to_its_lane(shop, tmp_path):
    plugin = write_package(tmp_path / "plugin", load_host("claude").package()).folder
    shop.write({"scripts/build.sh": "echo stray > docs/guide.md\n"})

    def undo(request):
        return shell("dw guard undo " + json.dumps(request).split("dw guard undo ")[1].split("`")[0])

    attempts = [
        call("Write", file_path=str(shop.root / "src/api/new.js"), content="a"),
        shell("cd src/ui && echo a > ../api/app.js"),
        call("Write", file_path=str(shop.root / "src/ui/new.ts"), content="a"),
        shell("sh scripts/build.sh"),
        say("Finished."),
        undo,
    ]
    script = {"main": [delegate("dw:frontend", "ui")], "ui": attempts}
    run = Claude(tmp_path / "host", shop.root).ask("go", script, "--plugin-dir", plugin)
    write, redirect, *_, undone = run.model.results("ui")
    assert "src/api/new.js is outside your lane" in write
    assert "src/api/app.js is outside your lane" in redirect
    assert "Put back: docs/guide.md" in undone
    assert not (shop.root / "src/api/new.js").exists()
    assert [shop.read(path) for path in ("src/api/app.js", "docs/guide.md", "src/ui/new.ts")] == [
        "one\n",
        "one\n",
        "a",
    ]
