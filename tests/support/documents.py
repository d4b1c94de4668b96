"""Sample documents that pass `dw check`, and a way to check an edited one."""

from pathlib import Path

from donewell.documents.checking import check_document
from donewell.documents.reading import parse_document

SAMPLES = Path(__file__).parents[1] / "documents" / "samples"
PLAN_PATH = "docs/plans/export-plan.md"
BRAINSTORM_PATH = "docs/brainstorms/export-brainstorm.md"
PLAN = (SAMPLES / "export-plan.md").read_text(encoding="utf-8")
BRAINSTORM = (SAMPLES / "export-brainstorm.md").read_text(encoding="utf-8")
FOREIGN_PAGE = (SAMPLES / "foreign-plan.html").read_text(encoding="utf-8")


def edited(text, old, new):
    assert old in text, old
    return text.replace(old, new, 1)


def faults(text, path=PLAN_PATH, repo=None, level="block", **options):
    """Each finding of one level, as its rule and the text of the line that it points to."""
    lines = text.split("\n")
    findings = check_document(repo, parse_document(path, text), **options)
    return [(f.rule.removeprefix("document/"), lines[f.line - 1]) for f in findings if f.level == level]


def meaning(document):
    """What the steps take from a document, wherever in the file it stands."""
    units = [(u.id, u.title, u.verify, u.files, u.criteria, u.phase, u.struck) for u in document.units]
    criteria = [[(c.id, c.text) for c in some] for some in (document.criteria, document.struck_criteria)]
    approaches = [approach.title for approach in document.approaches]
    return document.kind, document.title, units, criteria, approaches, document.decisions
