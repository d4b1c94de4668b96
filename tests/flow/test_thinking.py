"""Brainstorm, spec and plan, as steps of a feature and as commands used alone."""

import pytest

from support.builds import review
from support.drafts import VERIFY, fill_in, filled, study
from support.projects import append, calculator, fire, fix_halve, levels

ASK = "Let halve keep the remainder"


def begin(box, *options):
    calculator(box, test="true")
    return box.dw_json("start", *options, ASK)


def to_design(box, *options):
    begin(box, *(options or ("--tier", "2")))
    box.dw("ask", "Floats or fractions?")
    box.person("answer", "Whichever is simpler")
    box.dw("done")
    return fill_in(box)


def to_change(box):
    to_design(box)
    box.person("approve")
    [plan] = fill_in(box)["documents"]
    box.person("approve")
    return plan


def test_a_feature_goes_from_a_question_to_its_first_unit_with_its_documents_committed(box):
    design = to_design(box)
    assert (design["step"], design["dialog"]["options"]) == (
        "design",
        ["A1: True division", "A2: Fractions", "Not yet"],
    )
    fire(box, "question", tool_response={"answers": {design["dialog"]["question"]: "A2: Fractions"}})
    planning = study(box)
    assert ("'Fractions'" in planning["brief"], "Their tests: tests/test_calc.py" in planning["brief"]) == (
        True,
        True,
    )
    assert "approach: Fractions" in box.read(planning["documents"][0]).replace('"', "")
    assert fill_in(box)["step"] == "approval"
    box.person("approve")
    assert box.dw_json("next")["role"] == "test-writer"
    folders = [path.rpartition("/")[0] for path in box.git("show", "--format=", "--name-only").split("\n")]
    assert folders == ["docs/brainstorms", "docs/plans"]


def test_the_first_move_is_a_question(box):
    assert begin(box, "--tier", "2")["step"] == "clarify"
    refused = box.dw_json("done")
    assert (refused["exit"], refused["step"], "first move is a question" in refused["remark"]) == (
        1,
        "clarify",
        True,
    )
    assert not (box.root / "docs").exists()


@pytest.mark.parametrize("path", ["calc.py", "docs/specs/001-x/requirements.md", "docs/plans/x.md"])
def test_no_code_and_no_spec_before_the_design_is_approved(box, path):
    to_design(box)
    write = {"tool_name": "Write", "tool_input": {"file_path": str(box.root / path), "content": "A = 1\n"}}
    assert fire(box, "pre-tool", **write)["hookSpecificOutput"]["permissionDecision"] == "deny"
    box.write({path: "A = 1\n"})
    assert box.person("approve").returncode == 2
    refused = box.dw_json("done")
    assert (refused["exit"], f"{path} changed before the person approved the design" in refused["brief"]) == (
        1,
        True,
    )


def test_an_unfilled_scaffold_is_refused_until_the_person_is_asked(box):
    begin(box, "--only", "plan")
    assert [box.dw_json("done")["step"] for _ in range(3)] == ["plan", "plan", "stuck"]


def test_an_open_violation_of_the_conventions_blocks(box):
    box.write({"AGENTS.md": "- Never use floats for amounts.\n"})
    [plan] = begin(box, "--only", "plan")["documents"]
    fill_in(box)
    text = box.read(plan).partition("## Convention Compliance")[0] + "## Convention Compliance\n\n"
    assert (
        "VIOLATION" in box.write({plan: f"{text}- C1: VIOLATION, it returns 1.5\n"}).dw_json("done")["brief"]
    )
    step = box.write({plan: f"{text}- C1: JUSTIFIED, these are no amounts\n"}).dw_json("done")
    assert (step["step"], "these are no amounts" in step["brief"]) == ("approval", True)


def test_from_tier_two_a_reviewer_checks_the_authors_word_on_the_conventions(box):
    box.write({"AGENTS.md": "- Never use floats for amounts.\n"})
    begin(box, "--only", "plan", "--tier", "2")
    [plan] = study(box)["documents"]
    text = filled(box.read(plan)).replace("- C1: Halving", "- C1: ALIGNED. Halving")
    assert box.write({plan: text.encode()}).dw_json("done")["lenses"] == ["conventions"]
    step = review(box, "## Must Address\n- `Convention Compliance` (confidence: 100) It returns a float.")
    assert (step["step"], "It returns a float" in step["brief"]) == ("plan", True)


def test_a_plan_waits_for_each_researcher_whose_lens_has_work(box):
    box.write({"docs/solutions/maths/halves.md": "# Halves\n"})
    step = begin(box, "--only", "plan", "--tier", "3")
    assert (step["role"], step["lenses"]) == (
        "researcher",
        ["repo", "learnings", "spec-flow", "outside-research"],
    )
    assert "calc.py" in box.dw("brief", "researcher").stdout
    box.dw("reply", "researcher", "--lens", "repo", input="It is in calc.py:1.")
    box.dw("ask", "Negative numbers too?")
    box.person("answer", "Yes")
    refused = box.dw_json("done")
    assert (refused["step"], "`Lens: learnings`" in refused["remark"], "repo" in refused["remark"]) == (
        "study",
        True,
        False,
    )
    step = study(box)
    assert (step["step"], "The person answered: Yes" in step["brief"]) == ("plan", True)


def test_a_plans_brief_speaks_of_pages_only_where_there_are_some_and_is_not_repeated_after_an_answer(box):
    assert "dw browse" not in begin(box, "--only", "plan")["brief"]
    box.person("abandon")
    box.commit({"ui/index.html": "<p>Sums</p>"})
    assert "dw browse" in box.dw_json("start", "--only", "plan", ASK)["brief"]
    question = box.dw_json("ask", "Negative numbers too?")["dialog"]["question"]
    said = fire(box, "question", tool_response={"answers": {question: "Yes"}})["hookSpecificOutput"]
    assert ("answered: Yes" in said["additionalContext"], "Fill in" in said["additionalContext"]) == (
        True,
        False,
    )


def weak_plan(box):
    [plan] = begin(box, "--only", "plan")["documents"]
    text = filled(box.read(plan)).replace(VERIFY, "grep -q odd calc.py")
    return box.write({plan: text.encode()}).dw_json("done")


@pytest.mark.parametrize(
    ("answer", "lenses"),
    [
        ("Run these reviewers", ["test-coverage"]),
        ("Skip the review", []),
        ("Error handling, and security-audit", ["error-handling", "security-audit"]),
    ],
)
def test_a_weak_plan_made_alone_shows_its_ledger_and_asks_before_any_review(box, answer, lenses):
    step = weak_plan(box)
    assert (step["actor"], "the check of U1 runs no code" in step["brief"]) == ("person", True)
    fire(box, "question", tool_response={"answers": {step["dialog"]["question"]: answer}})
    assert box.dw_json("next")["lenses"] == lenses
    assert (review(box) if lenses else box.dw_json("next"))["step"] == "approval"


def test_an_answer_that_is_not_just_reviewers_names_leaves_the_question_open(box):
    weak_plan(box)
    assert "names no reviewer" in box.person("answer", "not security").stderr
    assert box.dw_json("next")["step"] == "question"


def test_an_approved_plan_is_frozen_until_the_person_reopens_it(box):
    plan = to_change(box)
    append(fix_halve(box), plan, "\nAlso rewrite everything.\n")
    assert [found["path"] for found in levels(box.dw_json("gate"), "block")] == [plan]
    box.person("reopen", "plan")
    assert box.dw_json("done")["step"] == "approval"
    box.person("approve")
    assert box.dw_json("done")["step"] == "red"
    assert box.write({plan: None}).dw_json("gate")["verdict"] == "fail"


def test_tier_three_adds_a_spec_with_an_adr_under_the_plans_one_approval(box):
    to_design(box, "--tier", "3")
    box.person("approve", "1")
    assert fill_in(box)["step"] == "study"
    approval = fill_in(box)
    assert "the spec and the plan" in approval["dialog"]["question"]
    assert len(approval["documents"]) == 6
    box.person("approve")
    assert box.dw_json("next")["step"] == "red"


def test_a_risky_plan_is_reviewed_once_before_it_is_put_to_the_person(box):
    begin(box, "--only", "plan", "--tier", "3")
    [plan] = study(box)["documents"]
    box.write({plan: filled(box.read(plan)).encode()}).dw("done")
    box.person("approve")
    step = box.dw_json("next")
    assert (step["step"], "security-audit" in step["lenses"]) == ("plan-review", True)
    assert box.person("approve").returncode == 2
    step = review(box, "## Must Address\n- `U1` (confidence: 75) Text is not refused.\n- `U9` No such unit.")
    assert (step["step"], "Text is not refused" in step["brief"], "U9" in step["brief"]) == (
        "plan",
        True,
        False,
    )
    step = box.dw_json("done")
    assert (step["step"], "Text is not refused" in step["brief"]) == ("approval", True)


def test_free_text_in_the_dialog_sends_the_document_back(box):
    question = to_design(box)["dialog"]["question"]
    fire(box, "question", tool_response={"answers": {question: "What about Decimal?"}})
    step = box.dw_json("next")
    assert (step["step"], "What about Decimal?" in step["brief"]) == ("brainstorm", True)


def test_the_fast_track_needs_no_question_and_chains_on_to_a_plan(box):
    begin(box, "--only", "brainstorm")
    box.dw("done")
    assert fill_in(box)["dialog"]["options"] == ["A1: True division", "Not yet"]
    box.person("approve")
    assert "detail_level: minimal" in box.read(fill_in(box)["documents"][0]).replace('"', "")
    box.person("approve")
    assert (box.dw_json("next")["actor"], box.git("rev-list", "--count", "HEAD")) == ("none", "1")


def test_a_fast_track_that_escalates_owes_a_question_and_more_approaches(box):
    begin(box, "--only", "brainstorm")
    box.dw("done")
    box.dw("tier", "2")
    assert "first move is a question" in fill_in(box)["remark"]
    box.dw("ask", "Floats?")
    box.person("answer", "Yes")
    assert "triage_level: standard" in box.dw_json("done")["brief"]


def test_a_later_spec_or_plan_carries_an_approved_design_forward(box):
    to_design(box, "--only", "brainstorm", "--tier", "2")
    box.person("approve", "2")
    for only in ("plan", "spec"):
        step = box.dw_json("start", "--only", only, "--tier", "2", ASK)
        step = study(box) if only == "plan" else step
        assert (step["step"], "'Fractions'" in step["brief"]) == (only, True)
        box.person("abandon")
    assert not list(box.root.glob("docs/plans/*"))


def test_a_teammates_brainstorm_feeds_a_plan_but_is_no_approval_for_a_spec(box):
    [design] = to_design(box, "--only", "brainstorm", "--tier", "2")["documents"]
    box.person("abandon")
    step = box.dw_json("start", "--only", "plan", ASK)
    assert f"builds on {design}, which nobody has approved" in step["brief"]
    assert "- AC1: Halving three gives" in box.read(step["documents"][0])
    box.person("abandon")
    step = box.dw_json("start", "--only", "spec", "--tier", "2", ASK)
    assert (step["step"], design in step["brief"]) == ("clarify", True)


@pytest.mark.parametrize(("ask", "is_linked"), [(ASK, True), ("Print a greeting", False)])
def test_a_later_plan_on_the_same_subject_takes_its_criteria_from_an_approved_spec(box, ask, is_linked):
    folder = begin(box, "--only", "spec")["documents"][0].rpartition("/")[0]
    fill_in(box)
    box.person("approve")
    step = box.dw_json("start", "--only", "plan", ask)
    assert (folder in step["brief"], folder in box.read(step["documents"][0])) == (is_linked, is_linked)
    assert fill_in(box)["step"] == "approval"


def test_a_spec_without_a_design_starts_with_a_question(box):
    assert begin(box, "--only", "spec", "--tier", "2")["step"] == "clarify"


def test_thinking_needs_no_config_and_can_end_in_a_page(box):
    box.commit({"calc.py": "", "tests/test_calc.py": ""}).dw("start", "--only", "plan", f"{ASK} output:html")
    [page] = fill_in(box)["documents"]
    box.person("approve")
    assert [path.name for path in box.root.glob("docs/plans/*")] == [page.rpartition("/")[2]]
    assert (page.endswith(".html"), box.dw("check", page).returncode) == (True, 0)


def test_lowering_the_tier_drops_the_ceremony_and_raising_it_early_brings_it(box):
    assert begin(box)["step"] == "change"
    assert box.dw_json("tier", "2")["step"] == "clarify"
    box.person("tier", "1")
    assert fix_halve(box).dw_json("tier", "2")["step"] == "change"


def test_the_gate_notices_odd_commits_and_another_branch(box):
    to_change(box)
    box.git("switch", "-c", "other")
    fix_halve(box).commit(message="wip").commit(message="feat(calc): U7 more")
    found = {item["rule"] for item in levels(box.dw_json("gate"), "notice")}
    assert found == {"commit/subject", "commit/unit", "branch/other"}
