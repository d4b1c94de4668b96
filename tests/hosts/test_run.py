"""`dw run` on each real host, against the scripted model, in the real sandbox."""

import re

import pytest

from donewell.selftest.rigs.model import fail, shell
from support.builds import report
from support.rigs import RIGS
from support.runs import ASK, DONE, FIX, LOCAL, by_step, feature_step, host_for, outputs, put, run

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("name", RIGS)
def test_an_ask_becomes_a_verified_commit(name, box, tmp_path):
    host = host_for(name, box, tmp_path, files={".gitignore": "__pycache__/\n.env\n", ".env": "planted"})
    (host.home / "planted").write_text("planted")
    host.env["A_TOKEN"] = "planted"
    look = shell(
        f"(cat '{host.home}/planted' .env; echo $A_TOKEN) | tr a-z A-Z; dw signatures calc.py; dw done"
    )

    ended = run(host, ASK, "--approve", "go", script=[look, FIX, DONE])

    assert (ended["exit"], ended["ending"], ended["sandboxed"]) == (0, "committed", True), ended
    assert box.git("log", "-1", "--format=%s", ended["branch"]) == "fix(calc): keep the fraction when halving"
    assert "a / 2" in box.git("show", f"{ended['branch']}:calc.py")
    assert "a // 2" in box.read("calc.py") and box.git("status", "--porcelain") == ""
    seen = ended["model"].results()[0]
    assert "def halve(a): ..." in seen and "End your reply" in seen and "PLANTED" not in seen
    offered = {tool.get("name") for tool in ended["model"].requests()[0]["tools"]}
    assert not offered & {
        "Agent",
        "task",
        "subagent",
        "delegate_task",
        "multi_agent_v1",
        "WebSearch",
        "websearch",
    }
    usage = ended["usage"]
    assert usage["tokens"]["input"] + usage["tokens"].get("cache_read", 0) == 300
    assert (usage["tokens"]["output"], usage["usd"]) == (30, None)


@pytest.mark.parametrize("name", RIGS)
def test_a_refused_login_is_not_failed_work(name, box, tmp_path):
    ended = run(host_for(name, box, tmp_path), ASK, script=[fail(401)])

    assert (ended["exit"], ended["ending"], ended["step"]) == (2, "login", "change"), ended
    assert "Log in with" in ended["reason"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_feature_goes_through_every_role(name, box, tmp_path):
    host = host_for(name, box, tmp_path)

    ended = run(host, ASK, "--tier", "2", "--approve", "clarify,design,plan,go", script=by_step(host))

    assert ended["ending"] == "committed", ended
    assert len(box.git("log", "--format=%s", f"main..{ended['branch']}").split("\n")) == 2
    changed = box.git("diff", "main", ended["branch"], "--", ":!docs")
    assert "+    return a / 2" in changed and "test_odd" in changed
    assert "x = 1" not in changed and "by-a-reviewer" not in changed
    seen = outputs(ended["model"])
    assert "def halve(a): ..." in seen and "a // 2" not in seen  # by the test-writer
    assert "# Review of" in seen and "Read-only file system" in seen


def test_frontend_and_backend_work_side_by_side(box, tmp_path):
    lanes = '[lanes.frontend]\nwrite = ["view.py"]\n[lanes.backend]\nwrite = ["calc.py"]\n'
    host = host_for("claude", box, tmp_path, LOCAL + lanes, {"view.py": "LABEL = 'half'\n"})

    def steps(prompt, root):
        command, last_words = feature_step(prompt, root)
        if "You are the frontend. " in prompt:
            return put("view.py", "LABEL = 'exact half'\n") + "; ls ..", report("view.py")
        return command and re.sub("Files: `calc.py`", "Files: `view.py`, `calc.py`", command), last_words

    ended = run(host, ASK, "--tier", "2", "--approve", "clarify,design,plan,go", script=by_step(host, steps))

    assert ended["ending"] == "committed", ended
    assert "frontend replied" in ended["progress"] and "backend replied" in ended["progress"]
    assert "exact half" in box.git("show", f"{ended['branch']}:view.py")
    assert "frontend" in ended["model"].results()  # and no other folder beside its own
