"""Whole runs, in the real sandbox. Where the host is not the point, a shell script stands in for it."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from donewell.selftest.rigs.rig import MODEL_PORT
from support.loops import (
    UNINDENT,
    app_with_a_loop,
    by_attempt,
    checkout_of,
    claude_in,
    dw,
    results,
    stand_in,
    wait_until,
    weight,
)
from support.repos import DW

pytestmark = pytest.mark.hosts
STYLES, SCRIPT, TOKENS = (UNINDENT.format(name) for name in ("styles.css", "app.js", "tokens.css"))
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def host(box, tmp_path):
    return claude_in(box, tmp_path)


def events(host):
    lines = [
        line
        for path in host.home.glob(".local/state/dev-workflows/*/*/journal.jsonl")
        for line in path.open()
    ]
    return [json.loads(line) for line in lines if line.endswith("}\n")]


def reasons(run):
    return [attempt["reason"] for attempt in run["attempts"]]


def test_claude_code_improves_the_page_and_each_cheat_is_rejected(box, host, tmp_path):
    app_with_a_loop(box, tmp_path, max_iterations=9, goal={"target": 4850})
    before, baseline = checkout_of(box), weight(box)
    edits = [
        STYLES,
        "echo '/* a long and heavy remark */' >> ui/styles.css",
        "mkdir out; touch out/app.js; echo '# Built' >> README.md",
        f'{SCRIPT}; sed -i \'s/degraded/operational/\' server/status.py; sed -i \'s/assertEqual(report."state"., "degraded")/assertTrue(report["state"])/\' tests/test_status.py',
        SCRIPT,
    ]
    host.env["DW_GATE"] = "off"
    run = dw(host, "loop", "run", script=by_attempt(host, edits))

    assert results(run) == ["accepted", "rejected", "rejected", "rejected", "accepted"], run["progress"]
    assert "30 bytes worse" in reasons(run)[1] and reasons(run)[2] == "the same as the best"
    assert "now accepts more" in reasons(run)[3]
    assert (run["status"], run["exit"], run["baseline"]) == ("success", 0, baseline)
    assert run["model"].saw("- 2, rejected, score") and run["model"].saw(
        "idea 2 [ui/styles.css]. 30 bytes worse"
    )
    assert checkout_of(box) == before
    assert box.git("worktree", "list").count("\n") == 2 and Path(run["best_worktree"], "ui").is_dir()
    box.git(*run["apply"].split()[1:])
    assert weight(box) == run["best_score"] <= 4850


def test_a_better_score_excuses_nothing(box, host, tmp_path):
    more = 'if os.path.exists("nan"): value = float("nan")\nif os.path.exists("edit"): open("README.md", "w")'
    app_with_a_loop(box, tmp_path, more, max_iterations=7, width=7, protected=["ui/*.svg"])
    box.write({".env": "private"})
    faults = {
        "echo '# x' >> .dev-workflows.toml": "protected file: .dev-workflows.toml",
        "rm ui/icon.svg": "protected file: ui/icon.svg",
        "sed -i '/report..requests.., 7/d' tests/test_status.py": "weakened a test",
        "sed -i 's/60)/61)/' server/status.py": "the gate failed",
        "touch nan": "not one JSON result",
        "touch edit": "README.md changed while the evaluator ran",
        "sed -i /.env/d .gitignore": "differed from the commit",
    }
    stand_in(host, {f"Attempt {n}.": f"{STYLES}; {edit}" for n, edit in enumerate(faults, 1)})
    run = dw(host, "loop", "run")
    for reason, expected in zip(reasons(run), faults.values(), strict=True):
        assert expected in reason
    assert results(run) == ["rejected"] * 7
    assert run["attempts"][-1]["files"] == [".gitignore", "ui/styles.css"]
    assert (run["status"], run["limit"], run["exit"]) == ("exhausted", "iterations", 1)


def test_plan_names_every_fault_and_run_starts_on_none(box, host, tmp_path):
    script = app_with_a_loop(box, tmp_path)
    stand_in(host, {})
    assert dw(host, "loop", "plan")["ready"]
    box.replace("tests/test_status.py", "3m 20s", "already wrong")
    assert "the required check test fails" in str(dw(host, "loop", "plan")["checks"])
    box.replace(".dev-workflows.toml", "python3 -m unittest", "absent-tool")
    assert "Commit or stash" in dw(host, "loop", "run")["error"]
    box.commit()
    run = dw(host, "loop", "run")
    assert (run["status"], run["attempts"]) == ("paused", []) and "incomplete" in run["reason"]
    box.replace(".dev-workflows.toml", "enabled = true", "enabled = false")
    assert "enabled = true" in dw(host, "loop", "run")["error"]
    script.write_text("print(1)")
    plan = dw(host, "loop", "plan", "--config", ".dev-workflows.toml")
    faults = {check["name"]: check["status"] for check in plan["checks"] if check["status"] != "pass"}
    assert faults == {"enabled": "notice", "checkout": "notice", "digest": "fail", "gate": "fail"}
    assert plan["exit"] == 2


def test_higher_tiers_add_their_roles_and_a_review_can_reject(box, host, tmp_path):
    app_with_a_loop(box, tmp_path, tier=3, max_stagnant=1)
    grave = r"reply='## High\n- `ui/app.js:1` (confidence: 100) Unreadable.'"
    cases = {
        "Audit a high-risk": f"reply='No findings.'; git show HEAD | grep -q app.js && {grave}",
        "Review the last commit": "reply='No findings.'",
        "Write nothing": "touch by-the-planner; reply=PLAN",
        'Attempt 1."*"PLAN': STYLES,
        'Attempt 2."*"PLAN': SCRIPT,
    }
    stand_in(host, cases)
    run = dw(host, "loop", "run")
    assert results(run) == ["accepted", "rejected"] and "security-auditor objected" in reasons(run)[1]
    assert run["attempts"][0]["files"] == ["ui/styles.css"]
    assert (run["limit"], run["usage"]["calls"]) == ("stagnation", 8)


def test_a_kill_in_every_phase_loses_nothing(box, host, tmp_path):
    app_with_a_loop(
        box, tmp_path, "import time; time.sleep(0.2)", {"baseline_repeats": 5}, tier=2, goal={"target": 4900}
    )
    stand_in(
        host,
        {
            "Review the": "sleep .3; reply='No findings.'",
            "Write nothing": "sleep .3",
            "Attempt": f"{STYLES}; sleep .3",
        },
    )
    before = checkout_of(box)
    phases = {
        "the baseline's gate": lambda event: event["event"] == "started",
        "the baseline's score": lambda event: event.get("key") == "000-01",
        "the planner": lambda event: event.get("attempt", {}).get("number"),
        "the implementer": lambda event: event.get("attempt", {}).get("replies"),
        "the gate": lambda event: event.get("attempt", {}).get("files"),
        "the first look": lambda event: event.get("attempt", {}).get("files") and event["attempt"]["gate"],
        "the pairs": lambda event: event.get("key") == "001-01",
        "the review": lambda event: event.get("attempt", {}).get("files") and event["attempt"]["comparison"],
    }
    for number, (phase, begins) in enumerate(phases.items()):
        with host.start([*DW, "loop", "resume" if number else "run"], host.model(()), **QUIET) as process:
            wait_until(lambda begins=begins: any(map(begins, events(host))))
            time.sleep(0.15)
            os.kill(process.pid, signal.SIGKILL)
        assert process.returncode == -signal.SIGKILL and checkout_of(box) == before, phase
    assert dw(host, "loop", "status")["status"] == "interrupted"
    run = dw(host, "loop", "resume")
    assert (run["status"], results(run)) == ("success", ["accepted"]), run["reason"]
    assert sum(event["event"] == "measured" for event in events(host)) == 5 + 1 + 4  # none was repeated
    assert checkout_of(box) == before and box.git("worktree", "list").count("\n") == 1


def test_stop_lets_the_call_finish_and_resume_checks_everything_again(box, host, tmp_path):
    script = app_with_a_loop(box, tmp_path, max_iterations=2)
    stand_in(
        host,
        {
            "Attempt 1.": f"touch begun; until [ -e go ]; do sleep .05; done; rm begun go; {STYLES}",
            "Attempt 2.": SCRIPT,
        },
    )
    with host.start([*DW, "loop", "run"], host.model(()), **QUIET) as process:
        wait_until(lambda: list(host.home.glob(".local/state/*/*/*/work/*/begun")))
        assert "is running" in dw(host, "loop", "run")["error"]
        assert dw(host, "loop", "stop")["stop_requested"]
        next(host.home.glob(".local/state/*/*/*/work/*/begun")).with_name("go").touch()
        assert process.wait(60) == 3
    run = dw(host, "loop", "status")
    assert (run["status"], results(run)) == ("cancelled", ["accepted"])

    trusted = script.read_text()
    script.write_text(f"{trusted}\n")
    assert "SHA-256" in dw(host, "loop", "resume")["error"]
    script.write_text(trusted)
    box.replace(".dev-workflows.toml", "max_minutes = 30", "max_minutes = 31")
    assert "config has changed" in dw(host, "loop", "resume")["error"]
    box.git("checkout", ".")
    box.commit()
    assert "HEAD has moved" in dw(host, "loop", "resume")["error"]
    box.git("reset", "HEAD~")
    address = host.env.pop("ANTHROPIC_BASE_URL")  # with the key, that makes it a paid route
    assert "the models were" in dw(host, "loop", "resume")["error"]
    host.env["ANTHROPIC_BASE_URL"] = address
    assert results(dw(host, "loop", "resume", "--run", run["run_id"])) == ["accepted", "accepted"]


def test_the_time_limit_ends_a_call(box, host, tmp_path):
    app_with_a_loop(box, tmp_path, max_minutes=0.1)
    stand_in(host, {"Attempt": f"{STYLES}; sleep 600"})
    run = dw(host, "loop", "run")
    assert (run["status"], run["limit"], run["apply"]) == ("exhausted", "time", None)


def test_the_named_model_is_used_and_the_evaluator_is_walled_in(box, host, tmp_path):
    more = f"""
import socket
assert socket.socket().connect_ex(("127.0.0.1", {MODEL_PORT})) and "PRIVATE" not in os.environ
assert not os.path.exists("left-behind") and pathlib.Path(__file__).with_name("data").read_text()
open("left-behind", "w")"""
    script = app_with_a_loop(box, tmp_path, more, {"baseline_repeats": 5}, max_iterations=1)
    script.with_name("data").write_text("for the evaluator alone")
    table = '[models.roles.implementer]\nmodel_key = "sonnet"\nbilling_mode = "claude_subscription"\n'
    box.commit({".dev-workflows.toml": f"{box.read('.dev-workflows.toml')}\n{table}"})
    host.env = {name: value for name, value in host.env.items() if "ANTHROPIC" not in name} | {"PRIVATE": "1"}
    stand_in(host, {"Attempt": f'{STYLES}; reply=$(ls {script.parent}; echo "$*" | grep -o "model=[a-z]*")'})
    run = dw(host, "loop", "run")
    assert results(run) == ["accepted"] and run["attempts"][0]["idea"] == "model=sonnet", run["reason"]
    assert run["usage"]["billing"] == ["subscription"] and run["usage"]["usd"] is None


def test_an_interrupt_ends_a_gate_at_once_and_judges_nothing(box, host, tmp_path):
    app_with_a_loop(box, tmp_path)
    box.replace(
        ".dev-workflows.toml",
        "[commands]",
        '[commands]\nlint = "test ! -e slow || { touch waits; sleep 600; }"',
    ).commit()
    stand_in(host, {"Attempt": f"{STYLES}; touch slow"})
    with host.start([*DW, "loop", "run"], host.model(()), **QUIET) as process:
        wait_until(lambda: list(host.home.glob(".local/state/*/*/*/work/*/waits")))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    run = dw(host, "loop", "status")
    assert (run["status"], results(run), run["attempts"][0]["gate"]) == ("interrupted", ["open"], None)


def test_the_report_shows_hostile_text_as_text(box, host, tmp_path):
    hostile = "</pre><script>1</script><img src=x>"
    app_with_a_loop(box, tmp_path, f"report.write_text({hostile!r})", max_iterations=1)
    stand_in(host, {"Attempt": f"{STYLES}; echo '{hostile}' > '<img src=y>'; reply='{hostile}'"})
    run = dw(host, "loop", "run")
    html = Path(run["report"]).read_text()
    assert "<script" not in html and "<img" not in html and run["apply"] in html
    assert html.count("&lt;script&gt;") == 5  # the idea, two diffs, and the evidence of both commits
