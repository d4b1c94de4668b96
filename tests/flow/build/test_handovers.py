"""Each role's step is judged by the tree and the tests, whatever the role says."""

from support.builds import (
    ONE_UNIT,
    PLAN,
    PLAN_PATH,
    approved,
    code_of,
    green,
    hand_over,
    polish,
    red,
    report,
    spec_of,
    verdicts,
)
from support.guarded import use_tool
from support.projects import LINT, append

TESTS = "tests/test_calc.py"


def refusal(box, step):
    """Why the step was refused, as the next subagent reads it. The files and the budget are then reset."""
    assert step["exit"] == 1
    if step["step"] == "stuck":
        box.person("answer", "Try again", check=True)
    told = box.dw("brief").stdout
    box.dw("restore", ".")
    return told


def test_red_must_fail_because_the_behaviour_is_missing(box):
    approved(box, ONE_UNIT, test="pytest", lint=LINT)
    assert "has not reported" in box.dw_json("done")["remark"]
    slips = {
        "assert calc.double(3) == 6": "passes without the change",
        "assert False": "fails whatever the code does",
        "assert triple(3) == calc.add(4, 5)": "NameError",
        "assert calc.tripple(3) == 9": "did you mean triple?",
        "import os\n    assert calc.triple(3) == 9": "`os` imported but unused",
        "__import__('pytest').skip()": "does not run",
    }
    for check, reason in slips.items():
        assert reason in refusal(box, red(box, check=check))
    append(box, TESTS, spec_of("U1").replace("# Covers 001-more-sums AC1", ""))
    assert "No test is marked for AC1" in refusal(box, hand_over(box, "test-writer", report(TESTS)))
    append(append(box, "calc.py", code_of("U1")), TESTS, spec_of("U1"))
    outside = refusal(box, hand_over(box, "test-writer", report(TESTS, "calc.py")))
    assert "calc.py is outside the test-writer's lane" in outside
    assert red(box)["step"] == "green"


def test_green_cannot_touch_the_tests_or_fake_the_code(box):
    approved(box, ONE_UNIT)
    red(box)
    box.replace(TESTS, "calc.triple(3) == 9", "calc")
    assert "frozen" in refusal(box, hand_over(box, "implementer", report(TESTS)))
    box.replace(TESTS, "calc.triple(3) == 9", "calc").commit(message="test: tidy")
    box.dw("done")
    assert "frozen" in refusal(box, hand_over(box, "implementer", report(TESTS)))
    box.replace("pytest.ini", "addopts =", "addopts = -k 'not triple'")
    assert "frozen" in refusal(box, hand_over(box, "implementer", report("pytest.ini")))
    assert "did not change" in refusal(box, hand_over(box, "implementer", report("calc.py")))
    append(box, "calc.py", code_of("U1"))
    assert "does not list it" in refusal(box, hand_over(box, "implementer", report()))
    assert "did not end with its report" in refusal(box, hand_over(box, "implementer", "All tests pass."))
    assert "test_triple" in refusal(box, green(box, body="a * 2"))
    assert "special" in refusal(box, green(box, body="9 if a == 3 else 0"))
    assert "test_add" in refusal(box, green(box.replace("calc.py", "a + b", "a - b")))
    assert green(box)["step"] == "refactor"
    box.replace("calc.py", "a * 3", "a * 4")
    assert "test_triple" in refusal(box, hand_over(box, "implementer", report("calc.py")))


def test_a_role_has_two_attempts_and_only_it_may_write(box):
    approved(box, ONE_UNIT)
    write = {"file_path": TESTS, "content": ""}
    assert use_tool(box, "Write", "dw:test-writer", **write)[0] == "allow"
    assert "This step is the test-writer's" in use_tool(box, "Write", **write)[1]
    assert use_tool(box, "Write", "dw:implementer", file_path="calc.py", content="")[0] == "deny"
    assert use_tool(box, "Bash", command="echo ok | dw reply test-writer")[0] == "deny"
    for command in ("cat calc.py", "grep -rn def .", "git show HEAD:calc.py", "git log -p", "head *.py"):
        assert "dw signatures" in use_tool(box, "Bash", "dw:test-writer", command=command)[1], command
    for command in (
        f"cat {TESTS} README.md",
        "grep -rn def tests",
        "grep -rl add .",
        "pytest",
        "git diff tests",
    ):
        assert use_tool(box, "Bash", "dw:test-writer", command=command)[0] == "allow", command
    assert "a + b" not in box.dw("brief").stdout and "def add(a, b): ..." in box.dw("brief").stdout
    assert [hand_over(box, "test-writer", "Done.")["step"] for _ in range(2)] == ["red", "stuck"]


def test_the_audit_sends_a_unit_back_once_and_then_asks(box):
    approved(box, ONE_UNIT)
    red(box)
    green(box)
    hand_over(box, "implementer", report())
    assert "no verdict" in hand_over(box, "reviewer", "Looks fine to me.")["brief"]
    assert hand_over(box, "reviewer", verdicts("U1", "MISSING"))["step"] == "red"
    assert "AC1 is missing" in box.dw("brief").stdout
    hand_over(append(box, TESTS, "    assert calc.triple(0) == 0\n"), "test-writer", report(TESTS))
    hand_over(box, "implementer", report())
    hand_over(box, "implementer", report())
    asked = hand_over(box, "reviewer", verdicts("U1", "MISSING"))
    assert asked["dialog"]["options"][:2] == ["Try once more", "Go on without it"]
    box.person("approve", "2")
    box.dw("done")
    assert "Deviation (U1): Left out, as the person chose: AC1 is missing" in box.git("log", "-1")


def test_a_wrong_test_goes_back_to_its_writer_if_the_person_agrees(box):
    approved(box, ONE_UNIT)
    red(box, check="assert calc.triple(3) == 10")
    append(box, "calc.py", code_of("U1"))
    asked = hand_over(box, "implementer", report("calc.py", question="The test expects 10, and AC1 says 9."))
    assert (asked["actor"], asked["dialog"]["options"][0]) == ("person", "Have the tests rewritten")
    box.person("approve")
    box.dw("restore", "calc.py")
    assert hand_over(box.replace(TESTS, "== 10", "== 9"), "test-writer", report(TESTS))["step"] == "green"


def test_deviations_wait_for_the_person_and_become_trailers(box):
    approved(box, ONE_UNIT)
    red(box)
    question = "Expected: one module.\nFound: two.\nWhy: the sums are shared."
    assert hand_over(box, "implementer", report(question=question))["step"] == "question"
    box.person("approve")
    box.write({"helpers.py": "THREE = 3\n"})
    append(box, "calc.py", code_of("U1"))
    assert (
        "Found: helpers.py changed too"
        in hand_over(box, "implementer", report("calc.py", "helpers.py"))["brief"]
    )
    box.person("approve", "1")
    assert box.dw_json("done")["step"] == "refactor"
    assert "notes.txt" in hand_over(box.write({"notes.txt": "mine"}), "implementer", report())["brief"]
    box.person("approve", "2")
    box.dw("done")
    assert "junk.txt" in hand_over(box.write({"junk.txt": "x"}), "reviewer", verdicts("U1"))["brief"]
    box.dw("restore", "junk.txt")
    hand_over(box, "reviewer", verdicts("U1"))
    assert box.git("log", "-1", "--format=%b").splitlines()[:2] == [
        "Deviation (U1): Expected: one module. Found: two. Why: the sums are shared.",
        "Deviation (U1): also changed helpers.py, which the plan does not name",
    ]
    assert box.git("status", "--porcelain") == "?? notes.txt"


def test_one_agent_may_do_a_mechanical_unit_under_the_same_proofs(box):
    assert approved(box, ONE_UNIT.replace("    Verify:", "    Agents: one\n\n    Verify:"))["step"] == "unit"
    assert "ran no test" in append(box, "calc.py", code_of("U1")).dw_json("done")["brief"]
    assert "Finished U1" in append(box, TESTS, spec_of("U1")).dw_json("done")["remark"]
    assert box.dw_json("status", "--plan", PLAN_PATH)["criteria"][0]["state"] == "proven"


def test_only_the_end_of_a_phase_replays_the_whole_suite(box):
    plan = PLAN.replace("    Verify:", "    Agents: one\n\n    Verify:").replace("### U", "#### U")
    approved(
        box,
        plan.replace("#### U1", "### Phase 1: Two\n\n    #### U1").replace(
            "#### U3", "### Phase 2: One\n\n    #### U3"
        ),
    )
    box.replace("calc.py", "a + b", "a - b").replace(TESTS, "add(2, 3) == 5", "add(2, 3) < 6")
    steps = [
        append(append(box, "calc.py", code_of(unit)), TESTS, spec_of(unit)).dw_json("done")
        for unit in ("U1", "U2")
    ]
    assert [(step["exit"], "test_add" in step["brief"]) for step in steps] == [(0, False), (1, True)]


def test_tier_three_needs_the_whole_table(box):
    plan = ONE_UNIT.replace("type: feat", "type: feat\n    detail_level: comprehensive")
    approved(
        box,
        plan.replace(
            "    ## What", "    - AC2: It is quick.\n    - AC3: It reads well (manual).\n\n    ## What"
        ),
    )
    red(box)
    green(box)
    polish(box)
    gate = box.dw_json("done")["gate"]
    assert [trace["state"] for trace in gate["criteria"]] == ["proven", "unverified", "needs-person"]
    assert [found["rule"] for found in gate["findings"] if found["level"] == "block"] == [
        "criteria/unverified"
    ]


def test_a_role_is_told_where_the_projects_tools_are(box):
    box.write({"node_modules/.bin/lint": "", ".git/info/exclude": "node_modules\n"})
    approved(box)
    assert "node_modules/.bin first on PATH" in box.dw("brief").stdout
