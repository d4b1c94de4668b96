import re

import pytest

from donewell.documents.checking import check_document
from donewell.documents.conventions import project_rules
from donewell.documents.creating import new_document
from donewell.documents.reading import parse_document
from donewell.project.decisions import DocumentApproved, record
from support.documents import PLAN, edited, faults
from support.drafts import filled

RULES = {
    "CLAUDE.md": "# Shop\n\nThis is a shop.\n\n- Use type hints.\n\n```\n- not a rule\n```\n\n@docs/style.md\n",
    "docs/style.md": "Never leave a TODO: file an issue.\n\n@../CLAUDE.md\n",
    "AGENTS.md": "- Use type hints.\n- Add no dependency.\n",
    "web/AGENTS.md": "- Style with CSS variables.\n",
}


@pytest.fixture(params=["plan", "brainstorm"])
def classed(box, request):
    """Returns a document of a project with three rules, in which the rules are classed as given."""
    [path] = new_document(box.write(RULES).repo, request.param, "Halve")
    return lambda rows: parse_document(path, filled(re.sub(r"- C1-C3: .*", rows, box.read(path))))


def found(box, document):
    return [
        (f.level, f.rule.removeprefix("document/convention-")) for f in check_document(box.repo, document)
    ]


def test_rules_come_once_each_from_both_files_their_includes_and_the_folders_in_play(box):
    rules = [(rule.path, rule.line) for rule in project_rules(box.write(RULES).repo, ["web/pages/a.css"])]
    assert rules == [("CLAUDE.md", 5), ("docs/style.md", 1), ("AGENTS.md", 2), ("web/AGENTS.md", 1)]


def test_each_way_to_class_a_rule(box, classed):
    expected = {
        "- C1, C2: ALIGNED\n- C3: NOT APPLICABLE": [],
        "- **C1-C2** — aligned\n- c3: Justified, the parser is too large to write": [("notice", "justified")],
        "| Rule | Class |\n|---|---|\n| C1 to C3 | N/A |": [],
        "- C1-C3: ALIGNED, no violation": [],
        "- C1, C2: ALIGNED": [("block", "unclassed")],
        "All is well.": [("block", "unclassed")],
        "- C1, C2: ALIGNED\n- C3: VIOLATION, adds pandas": [("block", "violation")],
        "- C1-C3: ALIGNED\n- C3: VIOLATION, not yet fixed": [("block", "violation")],
        "- C1, C2: ALIGNED\n- C3: JUSTIFIED": [("block", "reason")],
        "- C1, C2: ALIGNED\n- C3: DEBT, drop pandas next month": [("notice", "debt")],
    }
    assert {rows: found(box, classed(rows)) for rows in expected} == expected


def test_a_new_rule_must_be_classed_until_the_document_is_approved(box, classed):
    document = classed("- C1-C3: ALIGNED")
    box.replace("CLAUDE.md", "- Use type hints.", "- Log every export.\n- Use type hints.")
    [finding] = check_document(box.repo, document)
    assert finding.detail == "- C4 (CLAUDE.md:5) Log every export."
    record(box.repo, DocumentApproved(document.path, document.digest))
    assert found(box, document) == []


def test_an_open_violation_blocks_in_a_plan_from_elsewhere():
    plan = edited(PLAN, "donewell: 1\n", "") + "\n- Naming — VIOLATION: uses camelCase"
    assert [rule for rule, _ in faults(plan)] == ["convention-violation"]
    assert faults(plan + ", now fixed") == []
