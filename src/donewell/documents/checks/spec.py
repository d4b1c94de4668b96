"""The files of a spec: each has its parts, and together they agree."""

import os
import re
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.grammar import EXCLUSIONS
from donewell.documents.reading import read_document
from donewell.documents.specs import requirement_number, requirement_paths
from donewell.documents.text import numbered, without_code
from donewell.project.findings import Finding, listing

_PARTS = {
    "requirements": {"Problem": "who needs what, and why"},
    "technical": {"Design": "the parts, and how they work together"},
    "testing": {"Coverage": "the test that proves each criterion"},
    "adr": {
        "Context": "what forces a choice",
        "Decision": "what was chosen",
        "Alternatives": "what was rejected, and why",
        "Consequences": "what gets easier, and what harder",
    },
}
_OPINION = re.compile(
    r"\b(user.friendly|intuitive(ly)?|reasonabl[ey]|appropriate(ly)?|properly|gracefully"
    r"|as needed|if possible|works? (well|correctly)"
    r"|(is|be|are|feels?) (fast|easy|robust|scalable|efficient)\b(?!-))\b",
    re.IGNORECASE,
)


def check(subject: Subject) -> Iterator[Finding]:
    kind = subject.document.kind
    if kind == "requirement":
        yield from _requirement(subject)
    if not subject.strict:
        return
    for title, holding in _PARTS.get(kind, {}).items():
        yield from subject.require(title, holding)
    if kind == "requirements":
        yield from subject.require("What We're NOT Doing", "what is left out", *EXCLUSIONS)
        yield from _index(subject)
    elif kind == "testing":
        yield from _tested(subject)


def _siblings(subject: Subject) -> list[str]:
    return requirement_paths(subject.repo, os.path.dirname(subject.document.path))


def _requirement(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    if not document.criteria:
        remedy = "List them under `## Acceptance Criteria` as `- AC1: ...`, each one true or false."
        yield subject.block("no-criteria", 1, "The requirement has no acceptance criteria.", remedy)
    number = requirement_number(document.path)
    siblings = [
        path for path in _siblings(subject) if os.path.splitext(path)[0] != os.path.splitext(document.path)[0]
    ]
    if twin := next((path for path in siblings if requirement_number(path) == number), None):
        yield subject.block("duplicate-id", 1, f"FR{number} is also {twin}.", "Take the next free number.")
    others = [read_document(subject.repo, path) for path in siblings]
    taken = {c.id: other.path for other in others for c in (*other.criteria, *other.struck_criteria)}
    for criterion in document.criteria:
        if criterion.id in taken:
            free = max(int(name[2:]) for name in (*taken, *(own.id for own in document.criteria))) + 1
            message = f"{criterion.id} is also defined in {taken[criterion.id]}."
            yield subject.block(
                "duplicate-id", criterion.line, message, f"Ids are shared by the spec: AC{free} is free."
            )
        if (opinion := _OPINION.search(without_code(criterion.text))) and not re.search(
            r"\d", criterion.text
        ):
            message = f'{criterion.id} says "{opinion[0]}", which a test cannot find true or false.'
            yield subject.notice("vague-criterion", criterion.line, message, "Name what can be observed.")


def _index(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    home = document.section("Functional requirements")
    line = home.line if home else 1
    named = set(numbered("FR", home.text if home else document.text))
    files = {requirement_number(path) for path in _siblings(subject)}
    for number in sorted((named - files) if named | files else {1}):
        yield subject.block(
            "requirements", line, f"FR{number} has no file.", "Run `dw new requirement TITLE --spec FOLDER`."
        )
    for number in sorted(files - named):
        yield subject.block(
            "requirements", line, f"FR{number} is not listed.", "Link it under `## Functional Requirements`."
        )


def _tested(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    named = {f"AC{number}" for number in numbered("AC", document.text)}
    criteria = [c.id for path in _siblings(subject) for c in read_document(subject.repo, path).criteria]
    if untested := [name for name in criteria if name not in named]:
        home = document.section("Coverage")
        message = f"No test is named for {listing(untested, 20)}."
        yield subject.block(
            "uncovered-criterion", home.line if home else 1, message, "Add a line for each under Coverage."
        )
