"""What people do with git, and to the plan, in the middle of a build."""

import shlex

import pytest

from donewell.flow.items import open_item
from donewell.project.change import Change
from support import builds
from support.builds import ONE_UNIT, PLAN, PLAN_PATH, approved, code_of, planned, review, spec_of
from support.projects import append

SOLO = PLAN[: PLAN.index("    ### U3")].replace("    Verify:", "    Agents: one\n\n    Verify:")


def alone(box, unit):
    append(box, "tests/test_calc.py", spec_of(unit))
    return append(box, "calc.py", code_of(unit)).dw_json("done")


def follow_the_advice(box, said):
    command = next(part for part in said.split("`") if part.startswith("git "))
    box.git(*shlex.split(command)[1:])


def test_commits_that_were_taken_back_are_made_again_at_the_go(box):
    approved(box, SOLO)
    alone(box, "U1")
    alone(box, "U2")
    box.git("reset", "-q", "HEAD~2")
    box.git("branch", "-m", "renamed")
    box.dw("done")
    box.dw("done")
    assert review(box)["dialog"]["options"][0] == "Commit"
    assert "on the branch renamed" in box.person("approve").stdout
    assert box.git("status", "--short") == ""
    assert box.git("log", "-2", "--format=%s") == "feat(calc): U2 add negate\nfeat(calc): U1 add triple"


@pytest.mark.parametrize("is_plan_on_main", [False, True])
def test_a_visit_to_another_branch_undoes_no_unit(box, is_plan_on_main):
    planned(box, SOLO)
    if is_plan_on_main:
        box.commit()
    box.dw("execute")
    box.person("approve")
    box.dw("done")
    alone(box, "U1")
    box.person("pause")
    box.git("switch", "-q", "main")
    box.person("resume")
    away = box.dw("done")
    follow_the_advice(box, away.stdout + away.stderr)
    item = open_item(box.repo)
    assert (item.build.unit.id, Change(box.repo, item.build.handed, "HEAD").paths) == ("U2", [])


def test_a_unit_that_comes_back_is_done_again(box):
    approved(box, SOLO)
    alone(box, "U1")
    box.git("reset", "-q", "--hard", "HEAD^")
    assert box.dw_json("done")["unit"] == "U1"
    box.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert box.dw_json("done")["unit"] == "U2"
    assert alone(box, "U2")["step"] == "change"


def test_frozen_tests_survive_a_stash(box):
    approved(box, ONE_UNIT)
    builds.red(box)
    box.person("pause")
    box.git("stash")
    box.person("resume")
    box.git("stash", "pop")
    assert builds.green(box)["step"] == "refactor"


def test_a_deleted_plan_is_put_back_as_told(box):
    approved(box, SOLO)
    box.person("pause")
    box.write({PLAN_PATH: None}).person("resume")
    follow_the_advice(box, box.dw("done").stderr)
    assert alone(box, "U1")["unit"] == "U2"


@pytest.mark.parametrize(("old", "step"), [("Cubes", "green"), ("three times n", "red")])
def test_an_edited_plan_is_approved_anew_and_an_unchanged_unit_keeps_its_step(box, old, step):
    approved(box, ONE_UNIT)
    builds.red(box)
    box.replace(PLAN_PATH, old, f"{old}, in any case")
    assert "/dw:approve reopen plan" in builds.green(box)["brief"]
    box.person("reopen", "plan")
    box.dw("done")
    box.person("approve", check=True)
    now = box.dw_json("done")
    assert (now["unit"], now["step"]) == ("U1", step)


def test_no_role_is_blamed_for_what_the_person_amends(box):
    approved(box)
    builds.build(box)
    box.replace("calc.py", "a * 3", "3 * a").git("commit", "-qa", "--amend", "--no-edit")
    assert box.dw_json("done")["dialog"]["options"][0] == "That is my own edit"
    box.person("approve", check=True)
    assert builds.red(box, "U2")["step"] == "green"


def test_a_plan_that_is_executed_again_commits_what_its_abandoned_item_left(box):
    approved(box, SOLO)
    alone(box, "U1")
    append(append(box, "tests/test_calc.py", spec_of("U2")), "calc.py", code_of("U2")).person("abandon")
    box.dw("execute", check=True)
    assert box.dw_json("done")["step"] == "change"
    box.dw("done")
    review(box)
    box.person("approve", check=True)
    assert box.git("status", "--short") == ""


def test_the_tests_that_an_abandoned_item_left_serve_its_next_red_step(box):
    approved(box)
    assert "No test has changed" in builds.hand_over(box, "test-writer", builds.report())["brief"]
    builds.red(box)
    box.person("abandon", check=True)
    box.dw("execute", check=True)
    assert box.dw_json("done")["step"] == "red"
    assert builds.hand_over(box, "test-writer", builds.report())["step"] == "green"
