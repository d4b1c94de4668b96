"""A unit's state is derived from its checks and its commits."""

import pytest

from support.builds import ONE_UNIT, PLAN, PLAN_PATH, code_of, planned, spec_of
from support.projects import append, levels
from support.repos import Sandbox

TESTS = "tests/test_calc.py"


def on_a_branch(box, plan=PLAN, **options):
    planned(box, plan, **options).git("switch", "-qc", "topic")
    return box.commit(message="docs: plan")


def commit_unit(box, unit, body=None):
    append(append(box, "calc.py", code_of(unit, body)), TESTS, spec_of(unit))
    return box.commit(message=f"feat(calc): {unit} add it")


def status(box, *flags):
    return {unit["id"]: unit for unit in box.dw_json("status", "--plan", PLAN_PATH, *flags)["units"]}


def done(box, *flags):
    return [name for name, unit in status(box, *flags).items() if unit["state"] == "done"]


def test_an_empty_commit_finishes_nothing_and_a_revert_undoes_a_unit(box):
    commit_unit(on_a_branch(box).commit(message="feat(calc): U2 add negate"), "U1")
    assert (done(box), status(box)["U2"]["commit"]) == ([], None)
    assert done(box, "--verify") == done(box) == ["U1"]
    box.git("revert", "--no-edit", "HEAD")
    assert done(box) == done(box, "--verify") == []


def test_a_unit_survives_a_squash_a_merge_and_a_fresh_clone(box, tmp_path):
    commit_unit(commit_unit(on_a_branch(box), "U1"), "U3")
    box.git("switch", "-q", "main")
    box.commit({"NOTES.md": "Meanwhile.\n"}).git("merge", "--squash", "topic")
    box.commit(message="feat: more sums").git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Sandbox(tmp_path / "clone", create=False)
    assert done(clone, "--verify") == ["U1", "U3"]
    clone.dw("execute")
    clone.person("approve")
    assert clone.dw_json("done")["unit"] == "U2"


def test_a_search_for_a_name_does_not_pass_on_a_stub(box):
    plan = ONE_UNIT.replace("pytest -k triple", "grep -q triple calc.py").replace(
        ", `tests/test_calc.py`", ""
    )
    append(on_a_branch(box, plan), TESTS, spec_of("U1").replace("# Covers 001-more-sums AC1", ""))
    append(box, "calc.py", code_of("U1", "None")).commit(message="feat(calc): U1 add triple")
    assert "test_triple does not pass" in status(box, "--verify")["U1"]["why"]
    assert done(box.replace("calc.py", "None", "a * 3"), "--verify") == ["U1"]


def test_a_verify_that_passed_before_needs_a_commit_and_the_gate(box):
    on_a_branch(box, ONE_UNIT.replace("pytest -k triple", "test -f calc.py"))
    assert "proves nothing" in status(box, "--verify")["U1"]["why"]
    box.replace("calc.py", "a + b", "a - b").commit(message="feat(calc): U1 add triple")
    assert "the gate does not pass" in status(box, "--verify")["U1"]["why"]
    assert done(box.replace("calc.py", "a - b", "b + a"), "--verify") == ["U1"]


@pytest.mark.parametrize(
    ("verify", "why"),
    [
        ("grep -q triple sums.py", "fails"),
        ("no-such-tool --check", "needs no-such-tool"),
        ("echo ok > calc.py", "It writes calc.py"),
        ("dw approve", "for a person only"),
    ],
)
def test_a_verify_that_cannot_pass_leaves_its_unit_pending(box, verify, why):
    unit = status(on_a_branch(box, ONE_UNIT.replace("pytest -k triple", verify)), "--verify")["U1"]
    assert (unit["state"], why in unit["why"], box.git("status", "--porcelain")) == ("pending", True, "")


@pytest.mark.parametrize("branched", ["before the plan", "after the plan", "never"])
def test_a_commit_counts_only_for_its_own_unit_of_its_own_plan(box, branched):
    plan = "---\nplan_schema: 2\n---\n" + "".join(f"\n### U{n} — Part\n" for n in (1, 2, 3, 4, 10))
    box.commit({"old": ""}, "feat(old): U3 of an earlier plan")
    if branched == "before the plan":
        box.git("switch", "-qc", "topic")
    box.commit({PLAN_PATH: plan})
    if branched == "after the plan":
        box.git("switch", "-qc", "topic")
    box.commit({"a": ""}, "feat(x): U10 ten").commit({"b": ""}, "feat(x): U2 two").commit({"b": None})
    box.commit({"c": ""}, "feat(x): U1 one\n\nPlan: docs/plans/other-plan.md")
    box.commit({"docs/plans/2027-02-01-feat-next-plan.md": plan}).commit(
        {"d": ""}, "feat(x): U4 the next one's"
    )
    assert [name for name, unit in status(box).items() if unit["commit"]] == ["U10"]


def test_the_gate_notices_when_a_criterion_loses_its_test(box):
    commit_unit(planned(box), "U1")
    box.replace(TESTS, "test_triple", "test_three_times")
    assert not levels(box.dw_json("gate"), "notice")
    box.replace(TESTS, spec_of("U1").replace("test_triple", "test_three_times"), "").replace(
        "calc.py", code_of("U1"), ""
    )
    assert "AC1 of 001-more-sums has lost its test" in box.dw("gate").stdout
    box.git("restore", ".")
    append(box.replace("calc.py", "a * 3", "a * 4").commit(), "README.md", "More.\n")
    assert "AC1 of 001-more-sums has a test that fails" in box.dw("gate").stdout


def test_a_clean_up_keeps_every_result_or_is_undone(box):
    append(append(planned(box), "calc.py", code_of("U1", "a + a + a")), TESTS, spec_of("U1"))
    assert "calc.py" in box.dw("simplify").stdout
    assert box.replace("calc.py", "a + a + a", "3 * a").dw("simplify", "--check").returncode == 0
    assert "test_triple" in box.replace("calc.py", "3 * a", "2 * a").dw("simplify", "--check").stdout
    assert "stay as they are" in box.replace(TESTS, "== 9", "== 6").dw("simplify", "--check").stdout
    box.dw("simplify", "--undo")
    assert "a + a + a" in box.read("calc.py") and "== 9" in box.read(TESTS)
