"""Runs the checks that fit a document's kind."""

import importlib

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Document
from donewell.project.findings import Finding
from donewell.project.repo import Repo

# kind: modules of this package, each with a `check(subject: Subject) -> Iterable[Finding]`.
KIND_CHECKS = {
    "brainstorm": ["checks.brainstorm", "checks.conventions"],
    "plan": ["checks.plan", "checks.units", "checks.ledger", "checks.conventions"],
    "requirements": ["checks.spec"],
    "requirement": ["checks.spec"],
    "technical": ["checks.spec"],
    "testing": ["checks.spec"],
    "adr": ["checks.spec"],
    "defects": ["checks.defects"],
    "research": ["research_citations"],
    "solution": ["memory.checks"],
}
_EVERY_KIND = ["checks.form", "checks.links", "checks.placeholders"]


def check_document(
    repo: Repo | None, document: Document, *, ask: str | None = None, strict: bool = False
) -> list[Finding]:
    """`strict` holds the document to all that `dw new` asks, even if something else wrote it."""
    subject = Subject(repo, document, ask, strict=strict or "donewell" in document.front)
    if document.kind == "plan" and document.field("plan_schema") != "2":
        return [*subject.unreadable(), _unknown_schema(subject)]
    found = {
        (finding.line or 0, finding.id): finding
        for name in (*_EVERY_KIND, *KIND_CHECKS.get(document.kind, ()))
        for finding in importlib.import_module(f"donewell.documents.{name}").check(subject)
    }
    return sorted(found.values(), key=lambda finding: finding.line or 0)


def _unknown_schema(subject: Subject) -> Finding:
    schema = subject.document.field("plan_schema")
    return subject.block(
        "plan-schema",
        subject.document.front_lines.get("plan_schema", 1),
        f"This plan has `plan_schema: {schema}`, and only 2 can be run."
        if schema
        else "This plan has no `plan_schema: 2` in its front matter, so its units cannot be tracked.",
        "Plan it again with `/dw:plan`. If it already has `### U1 — Title` units, each with a `Verify:`, "
        "put `plan_schema: 2` between two `---` lines at its top.",
    )
