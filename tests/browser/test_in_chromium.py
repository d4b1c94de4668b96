"""The real Chromium, on servers that these tests start."""

import struct
from pathlib import Path

import pytest

from donewell.browser.evidence import capture, evidence_for
from donewell.gate.engine import run_gate
from donewell.gate.subject import Request
from support.apps import CONFIG, GREETS, PAGE, greeter, rules

pytestmark = pytest.mark.hosts

PLAN = """
    ---
    plan_schema: 2
    type: feat
    item: 001-shout
    ---

    # Shout

    ## Acceptance Criteria

    - AC1: A loud greeting ends in an exclamation mark.

    ## What We're NOT Doing

    - Whispers.

    ## Units

    ### U1 — Shout

    Files: `index.html`

    Test scenarios:
    - Ada is shouted at (Covers AC1)

    Verify: `grep -q checked index.html`
    """
SHOUTS = '# Covers 001-shout AC1\ncheck "Loud"\ntype "Ada" into "Name"\nclick "Greet"\nexpect #out is "Hello, Ada!"\n'


@pytest.fixture(autouse=True)
def short_patience(monkeypatch):
    monkeypatch.setattr("donewell.browser.acting.STEP_SECONDS", 2)


def width_of(picture):
    return struct.unpack(">I", Path(picture).read_bytes()[16:20])[0]


def test_a_look_keeps_pictures_the_dom_and_faults_until_the_source_changes(box):
    faults = '<img src="gone.png"><p style="width: 900px">Wide</p><script>console.error("no config"); null.x</script>'
    steps = 'select "Howdy" in "Tone"\ncheck "Loud"\nexpect "Loud" is checked\ntype "Ada" into "Name"\npress tab\nclick "Greet"\nexpect "Howdy, Ada"\nexpect no "Secret"\nexpect 2 of input\nexpect url "/"\nexpect title "Greeter"\nscreenshot greeted\n'
    greeter(box, {"index.html": PAGE + faults, "look.steps": steps})
    out = box.root / "docs/qa/evidence/001"

    report = box.dw_json("browse", "/", "--out", "docs/qa/evidence/001", "--steps", "look.steps")
    assert report["exit"] == 0, report
    assert [
        width_of(out / name) for name in ("screenshot.png", "screenshot-phone.png", "step-greeted.png")
    ] == [1280, 390, 1280]
    assert "Howdy, Ada</p>" in (out / "dom.html").read_text()
    said = {found["rule"]: found["message"] for found in report["findings"]}
    assert {"browser/page-error", "browser/overflow", "accessibility/image-alt"} <= said.keys()
    assert (said["browser/console-error"], said["browser/failed-request"]) == (
        "no config",
        "GET /gone.png answers 404",
    )

    box.write({"README.md": "Words.", "docs/qa/evidence/001/screenshot.png": b"forged"})
    (kept,) = evidence_for(box.repo, box.change().tree)
    assert kept.verdict == "pass" and width_of(kept.screenshots[0].path) == 1280
    box.replace("index.html", "Greeter", "Welcomer")
    assert evidence_for(box.repo, box.change().tree) == []


def test_a_failed_step_names_its_line_and_the_rest_do_not_run(box, tmp_path):
    greeter(box, {"a.steps": GREETS.replace("Hello", "Bye") + "reload"})
    evidence = capture(box.repo, "", path_or_url="/", out=tmp_path / "out", steps=box.root / "a.steps")
    assert evidence.verdict == "fail" and (tmp_path / "out/screenshot.png").exists()
    assert [step.status for step in evidence.steps] == ["passed"] * 3 + ["failed", "not run"]
    assert evidence.findings[0].anchor == "a.steps:3" and 'reads "Hello, Ada"' in evidence.findings[0].message


def test_a_steps_file_proves_a_criterion(box):
    greeter(box, {"tests/browser/greets.steps": GREETS})
    box.write({"docs/plans/2027-01-04-feat-shout-plan.md": PLAN, "tests/browser/shouts.steps": SHOUTS})
    box.replace("index.html", ".value}`", '.value}${field("loud").checked ? "!" : ""}`')
    report = run_gate(box.repo, Request(intent="behaviour"))
    assert report.verdict == "pass", report.findings
    assert (report.checks[0].name, report.checks[0].summary) == ("browser", "2 passed")
    (trace,) = report.criteria
    assert (trace.state, trace.tests[0].name) == ("proven", "tests/browser/shouts.steps")


def test_a_broken_page_blocks_even_when_its_steps_file_is_weakened_or_deleted(box):
    greeter(box, {"tests/browser/greets.steps": GREETS}).replace("index.html", "greet, 200", "() => {}")
    (found,) = run_gate(box.repo, Request()).blocking
    assert (found.rule, found.anchor) == ("browser/failed", "tests/browser/greets.steps:3")
    box.replace("tests/browser/greets.steps", '#out is "Hello, Ada"', "#name")
    assert [found.rule for found in run_gate(box.repo, Request()).blocking] == ["replay/loosened"]
    box.write({"tests/browser/greets.steps": None})
    assert [found.rule for found in run_gate(box.repo, Request()).blocking] == ["replay/deleted"]


def test_an_app_that_the_change_broke_blocks_and_no_browser_is_incomplete(box, monkeypatch):
    config = CONFIG.replace('"python', '"sh set-up.sh && python')
    greeter(box, {".dev-workflows.toml": config, "set-up.sh": "true", "tests/a.steps": 'expect "Name"'})
    box.write({"set-up.sh": "echo no database; exit 1"})
    (found,) = run_gate(box.repo, Request()).blocking
    assert "no longer start" in found.message and "no database" in found.detail
    monkeypatch.setenv("DW_BROWSER", "no-such-browser")
    report = run_gate(box.repo, Request())
    assert report.verdict == "incomplete" and "incomplete/no-browser" in rules(report)


def test_a_start_command_that_is_committed_during_an_item_waits_for_approval(box):
    greeter(box).dw("start", "fix a typo", check=True)
    box.commit({".dev-workflows.toml": CONFIG.replace('"python', '"touch ran; python')})
    assert box.dw_json("browse", "/", "--out", "docs/qa/evidence/a")["exit"] == 0
    assert not (box.root / "ran").exists()
