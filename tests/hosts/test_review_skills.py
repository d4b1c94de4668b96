"""`/dw:review` and `/dw:review-plan` in the real Claude Code, with a scripted agent."""

import json
import re
import shutil

import pytest

from donewell import kit
from donewell.project.snapshot import take_snapshot
from donewell.review.record import standing_review
from donewell.selftest.rigs.model import call, lane, say, shell, text_of
from support.projects import append, calculator
from support.repos import DW

pytestmark = pytest.mark.hosts

PLAN = "docs/plans/2027-01-01-feat-rates-plan.md"


@pytest.fixture
def claude(claude, box):
    (claude.bin / "pytest").symlink_to(shutil.which("pytest"))
    calculator(box).dw("init", "--yes", check=True)
    assert claude.run([*DW, "install", "claude"]).returncode == 0
    return claude


def start(name, lane_name=None):
    """Start a reviewer just as `dw review run` printed it."""

    def reply(request):
        printed = re.findall(rf"Agent (\S+), prompt:\n(Lens: {name}\n.*)", text_of(request["messages"]))
        agent, prompt = printed[-1]
        prompt += f"\n{lane(lane_name or name)}"
        return call("Agent", subagent_type=agent, description=name, prompt=prompt, run_in_background=False)

    return reply


def read_the_brief(request):
    return call("Read", file_path=re.search(r"Read (.*brief\.md)", text_of(request["messages"]))[1])


def test_review_goes_from_the_ledger_through_a_fix_to_a_second_round(claude, box):
    own = "---\nname: python-reviewer\ndescription: Reviews Python code\n---\nReview it.\n"
    box.commit({".claude/agents/python-reviewer.md": own}).git("switch", "-qc", "topic")
    append(box, "calc.py", "\n\ndef third(a):\n    return a // 3\n")
    append(
        box, "tests/test_calc.py", "\n\ndef test_third():\n    import calc\n    assert calc.third(6) == 2\n"
    )
    main = [
        shell("dw review"),
        shell("dw review run"),
        start("error-handling"),
        start("python-reviewer"),
        shell("dw review merge"),
        shell("dw review fix sure"),
        shell("sed -i 's|a // 3|a / 3|' calc.py"),
        shell("dw review check"),
        shell("dw review again && dw review run error-handling"),
        start("error-handling", "second"),
        shell("dw review merge"),
    ]
    script = {
        "main": main,
        "error-handling": [read_the_brief, say("## High\n- `calc.py:14` (confidence: 50) It floors.")],
        "python-reviewer": [say("## Consider\n* **calc.py:14** (Confidence: 50%) Use `/`.")],
        "second": [read_the_brief, say("No findings.")],
    }
    model = claude.ask("/dw:review", script).model
    ledger, _, _, _, merged, _, _, checked, _, _, again = model.results()
    assert "python-reviewer (your agent)" in ledger
    lens = kit.lens_text("error-handling").partition("\n")[0]
    assert model.saw(lens, "error-handling") and lens not in json.dumps(model.requests())
    assert "14 +    return a // 3" in model.results("error-handling")[0]
    assert "(confidence 75; error-handling, python-reviewer)" in merged
    assert "Applied:" in checked and "Gate: PASS" in checked
    assert "It floors." in model.results("second")[0] and "test_third" not in model.results("second")[0]
    assert "No findings from 1 reviewer." in again
    standing = standing_review(box.repo, take_snapshot(box.repo).identity, box.repo.tree_of("main"))
    assert (standing.open_blocking, standing.relayed) == ([], False)


def test_review_plan_needs_no_permission_and_anchors_its_findings(claude, box):
    box.commit({PLAN: "# Rates\n\n## Units\n\n### U1 — Convert\n\nFiles: `calc.py`\n\n### ~~U2 — Cache~~\n"})
    script = {
        "main": [
            shell("dw review plan"),
            shell("dw review run"),
            start("test-coverage"),
            shell("dw review merge"),
        ],
        "test-coverage": [read_the_brief, say("## Must Address\n- `U1` No scenario.\n- `U2` Stale.")],
    }
    model = claude.cli("-p", "/dw:review-plan", script=script).model
    assert "test-coverage: no test scenarios in U1" in model.results()[0]
    assert "This is a proposal" in model.results("test-coverage")[0]
    assert "1 finding (1 blocking) from 1 reviewer; 1 dropped (struck: 1)." in model.results()[-1]
