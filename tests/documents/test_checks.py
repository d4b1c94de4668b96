"""Each check, by one edit to a document that passes."""

import pytest

from donewell.documents.checking import check_document
from donewell.documents.creating import DEPTHS, new_document
from donewell.documents.reading import parse_document, read_document
from donewell.project.decisions import DocumentApproved, record
from donewell.project.errors import DwError
from support.documents import BRAINSTORM, BRAINSTORM_PATH, PLAN, PLAN_PATH, edited, faults
from support.drafts import filled

PROSE = "Staff copy orders"
VERIFY = "Verify: `pytest tests/test_export.py`"
# old text, new text, the rule, and part of the line that it must point to
PLAN_FAULTS = [
    ("U3 — Offer", "U1 — Offer", "duplicate-id", "U1 — Offer"),
    ("U3 — Offer", "U2 — Offer", "reused-id", "U2 — Offer"),
    ("- AC2:", "- AC1: Again.\n- AC2:", "duplicate-id", "Again"),
    ("Excel file.~~", "Excel file.~~\n- ~~AC2: Dropped.~~", "reused-id", "Dropped"),
    ("(#phases)", "(#nowhere)", "dead-link", "#nowhere"),
    ("(#phases)", "(../gone.md)", "dead-link", "gone.md"),
    ("type: feat", "origin: docs/brainstorms/gone.md", "dead-link", "origin:"),
    *(
        (PROSE, left, "placeholder", left)
        for left in ("TBD", "[TODO: why]", "???", "{{name}}", "<insert reason>")
    ),
    (VERIFY, "Verify: `[TODO: a command]`", "placeholder", "Verify:"),
    (" (Covers AC2)", "", "uncovered-criterion", "- AC2:"),
    ("(Covers AC2)", "in `test_AC2 AC2`", "uncovered-criterion", "- AC2:"),
    ("(Covers AC2)", "(Covers AC2, AC7)", "unknown-criterion", "U1"),
    (VERIFY, "", "no-verify", "U1"),
    ("Phase gate: a", "#### Unit 4: More\n\nVerify: `more`\n\nPhase gate: a", "stray-verify", "more"),
    (VERIFY, "Verify: run the tests", "no-verify", "Verify:"),
    (VERIFY, "Verify: `pytest || true`", "weak-verify", "Verify:"),
    ("## What We're NOT Doing", "## Later", "missing-section", "---"),
    ("- Scheduled exports.", "", "missing-section", "NOT Doing"),
    ("**Code-shape decision:** callers depend on it being lazy.", "", "literal-code", "```python"),
    ("Nobody asked for them.", "```\ndef excel():\n```", "literal-code", "```"),
    ("every week\n---", "every week. Keep a log\n---", "unmapped-clause", "## The Ask"),
    ("excluded, the shop sends no mail yet", "excluded", "unmapped-clause", "email it"),
    ('CSV": AC1, AC2', 'CSV": AC3', "unmapped-clause", "Let staff"),
    ("plan_schema: 2\n", "", "plan-schema", "---"),
    ("plan_schema: 2", "plan_schema: 3", "plan-schema", "plan_schema"),
    ("Files: `shop/views.py`, `tests/test_views.py`", "", "unit-files", "U3"),
    ("`shop/views.py`", "`shop/*.py`", "unit-files", "U3"),
    ("Test scenarios:\n- With", "With", "unit-scenarios", "U3"),
    ("Phase gate: staff can download a file.", "", "phase", "Phase 2"),
    ("AGENTS.md.", "AGENTS.md.\n\n```text", "unreadable", "```text"),
    ("type: feat", "type: {feat", "unreadable", "type:"),
    ("Nobody asked for them.", "```wireframe\nA | B\n```", "wireframe", "wireframe"),
]
BRAINSTORM_FAULTS = [
    pytest.param(BRAINSTORM, "", "empty", "", id="empty"),
    ("### A2 — Build it in the background", "", "approaches", "## Approaches"),
    ("Main risk: a proxy", "A proxy", "approaches", "A1"),
    ("new_interface: no", "new_interface: maybe", "designs", "new_interface"),
    ("triage_level: standard", "triage_level: deep", "depth", "triage_level"),
    ("## Key", "## Open Questions\n\n- Which columns?\n\n## Key", "open-question", "Which columns"),
]


@pytest.mark.parametrize(("old", "new", "rule", "line"), PLAN_FAULTS)
def test_a_fault_in_a_plan_is_found_at_its_line(old, new, rule, line):
    [(found, at)] = faults(edited(PLAN, old, new))
    assert found == rule and line in at


@pytest.mark.parametrize(("old", "new", "rule", "line"), BRAINSTORM_FAULTS)
def test_a_fault_in_a_brainstorm_is_found_at_its_line(old, new, rule, line):
    [(found, at)] = faults(edited(BRAINSTORM, old, new), BRAINSTORM_PATH)
    assert found == rule and line in at


@pytest.mark.parametrize(
    "innocent",
    [
        "The TODO list and the `{{name}}` template",
        'The label reads "TBD" until then.',
        "[the new file](../../shop/export.py), [the web](https://example.invalid/x), [a unit](#u1) and `[a](b)`",
        "A list<Order> and items[0]",
        "```sh\npytest -q\n```\n",
        "```text\ndef rows():\n```\n",
    ],
)
def test_what_only_looks_like_a_fault_passes(innocent):
    assert faults(edited(PLAN, PROSE, innocent)) == []


def test_what_follows_a_unit_covers_nothing():
    text = edited(edited(PLAN, " (Covers AC1)", ""), "download a file.", "download a file, as AC1 says.")
    assert [rule for rule, _ in faults(text)] == ["uncovered-criterion"]


def test_the_ask_that_was_given_outranks_the_plans_copy():
    assert faults(PLAN, ask="Let staff export orders as CSV") == []
    assert faults(PLAN, ask="Let staff export invoices") == [("unmapped-clause", "## The Ask")]
    assert [rule for rule, _ in faults(PLAN, level="notice")] == ["excluded-clause"]


def test_a_struck_id_cannot_come_back_as_other_work(box):
    box.commit({PLAN_PATH: PLAN.encode()})
    without = edited(PLAN, "#### ~~U2 — Write Excel files~~", "")
    assert faults(without, repo=box.repo) == []
    assert [rule for rule, _ in faults(edited(without, "U3 —", "U2 —"), repo=box.repo)] == ["reused-id"]


def test_an_edit_after_approval_blocks_and_saving_the_file_again_does_not(box):
    record(box.repo, DocumentApproved(PLAN_PATH, parse_document(PLAN_PATH, PLAN).digest))
    assert faults("\ufeff" + PLAN.replace("\n", " \r\n") + "\n", repo=box.repo) == []
    assert faults(edited(PLAN, "not slow", "nothing"), repo=box.repo) == [("edited-after-approval", "---")]


def test_a_plan_carries_its_brainstorms_decisions(box):
    box.write({BRAINSTORM_PATH: BRAINSTORM.encode()})
    plan = edited(PLAN, "type: feat", f"origin: {BRAINSTORM_PATH}")
    assert faults(plan, repo=box.repo) == []
    assert faults(edited(plan, "Stream the", "Buffer the"), repo=box.repo) == [
        ("dropped-decision", "## Key Decisions")
    ]


@pytest.mark.parametrize(("kind", "depth"), [(kind, depth) for kind in DEPTHS for depth in DEPTHS[kind]])
def test_a_scaffold_fails_until_it_is_filled_in_and_is_never_overwritten(box, kind, depth):
    [path] = new_document(
        box.repo, kind, "Halve: odd numbers", ask="Keep the fraction", depth=depth, output="html"
    )
    assert {rule for rule, _ in faults(box.read(path), path, box.repo)} == {"placeholder"}
    assert faults(filled(box.read(path)), path, box.repo) == []
    with pytest.raises(DwError, match="already exists"):
        new_document(box.repo, kind, "Halve: odd numbers")


def test_a_new_interface_is_designed_three_ways(box):
    [path] = new_document(box.repo, "brainstorm", "Halve", interface=True)
    text = filled(box.read(path))
    assert faults(text, path) == []
    assert faults(edited(text, "Common case", "Other"), path) == [("designs", "## Interface Designs")]


def test_the_files_of_a_spec_agree_and_a_plan_covers_them_all(box):
    paths = new_document(box.repo, "spec", "Halve", requirements=["Odd", "Negative"])
    folder = "docs/specs/001-halve"
    paths += new_document(box.repo, "plan", "Halve", spec=folder)

    def messages():
        box.write({path: filled(box.read(path)).encode() for path in paths})
        return [f.message for path in paths for f in check_document(box.repo, read_document(box.repo, path))]

    assert messages() == ["No unit covers AC2."]
    box.replace(paths[-1], "Covers AC1", "Covers AC1-AC3")
    paths += new_document(box.repo, "requirement", "Zero", spec=folder)
    assert messages() == ["FR3 is not listed.", "No test is named for AC3."]
    box.replace(paths[-1], "AC3", "AC2")
    assert f"AC2 is also defined in {folder}/FR2.md." in messages()


def test_dw_check_gives_lines_units_and_exit_codes(box):
    box.write({PLAN_PATH: PLAN.encode(), "old-plan.md": "# Old\n\n- [ ] a step\n"})
    passed = box.dw_json("check", "export-plan.md", cwd="docs/plans")
    assert (passed["exit"], [unit["id"] for unit in passed["units"]]) == (0, ["U1", "U3"])
    old = box.dw("check", "old-plan.md")
    assert old.returncode == 1 and "old-plan.md:1: block" in old.stdout and "/dw:plan" in old.stdout
    assert box.dw("check", "missing.md").returncode == 2
