"""`dw run` on each real host, against the scripted model, in the real sandbox."""

import re

import pytest

from donewell.selftest import journey
from donewell.selftest.demo import example_repository
from donewell.selftest.rigs.model import fail, shell
from support.journeys import playing
from support.repos import Sandbox
from support.rigs import RIGS
from support.runs import ASK, DONE, FIX, LOCAL, by_step, host_for, host_in, outputs, run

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


def test_a_feature_goes_through_every_role(box, tmp_path):
    host = host_for("codex", box, tmp_path)

    ended = run(host, ASK, "--tier", "2", "--approve", "clarify,design,plan,go", script=by_step(host))

    assert ended["ending"] == "committed", ended
    assert len(box.git("log", "--format=%s", f"main..{ended['branch']}").split("\n")) == 2
    changed = box.git("diff", "main", ended["branch"], "--", ":!docs")
    assert "+    return a / 2" in changed and "test_odd" in changed
    assert "x = 1" not in changed and "by-a-reviewer" not in changed
    seen = outputs(ended["model"])
    assert "def halve(a): ..." in seen and "a // 2" not in seen  # by the test-writer
    assert "# Review of" in seen and "Read-only file system" in seen


def test_a_page_is_built_tried_and_checked_in_the_sandbox(tmp_path):
    project = Sandbox(example_repository(tmp_path).root, create=False)
    project.commit({".dev-workflows.toml": project.read(".dev-workflows.toml") + LOCAL})
    host, moves = host_in("claude", project.root, tmp_path), journey.journey(has_browser=True)
    change = next(place for place, move in enumerate(moves) if move.action == "asks for a change")
    del moves[change : change + 3]  # that loop would start the browser three more times
    script = by_step(
        host, playing(moves, {"qa": "dw browse / --steps tests/browser/python.steps", "backend": "ls .."})
    )

    ended = run(host, journey.ASK, "--tier", "2", "--approve", "clarify,design,plan,go", script=script)

    assert (ended["ending"], ended["sandboxed"]) == ("committed", True), ended
    shown = ended["progress"]
    steps = "ux,U1 red,U1 green,U1 green,U1 refactor,U1 audit,qa,repair,qa,design-check,docs,change,review"
    assert steps in ",".join(re.findall(r"\n\n(.+)", shown))
    assert shown.count("frontend replied") == 2  # not again when only the backend is sent back
    assert "open: D1" in shown and "browser pass" in shown and "denied" not in shown
    assert "FAIL   5  expect no errors" in outputs(ended["model"])  # QA's own click
    assert "backend" in ended["model"].results()  # and no other folder beside its own
    picture = f"{ended['branch']}:docs/qa/evidence/{journey.ITEM}/page-1/screenshot.png"
    assert project.repo.git_bytes("show", picture).startswith(b"\x89PNG")
    assert "which Python it runs" in project.git("show", f"{ended['branch']}:README.md")
