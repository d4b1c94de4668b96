"""A plan as a whole: its scope, its criteria, its phases and what it owes its brainstorm."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.grammar import DECISIONS, EXCLUSIONS, PHASE
from donewell.documents.model import Fence
from donewell.documents.paths import follow
from donewell.documents.reading import read_document
from donewell.documents.specs import linked_spec, plan_criteria
from donewell.documents.text import shortened, words
from donewell.project.findings import Finding

_NOT_CODE = {
    *("text", "txt", "plain", "plaintext", "pseudo", "pseudocode", "pseudo-code", "markdown", "md"),
    *("console", "output", "log", "csv", "gherkin", "mermaid", "svg", "wireframe"),
}
_SHELLS = {"sh", "bash", "shell", "zsh"}
_SCRIPT = re.compile(r"^\s*(?:#!|(?:fi|done|esac)$|\w+\(\) \{)", re.MULTILINE)
_PROGRAM = re.compile(
    r"^[ \t]*(?:(?:async |export |pub )*(?:def|function|func|fn) \w+\(.*[:{]$|class \w+.*[:{]$"
    r"|(?:const|let|var) \w+ = .*[;{]$|from [\w.]+ import |import .* from ['\"]|#include )",
    re.MULTILINE,
)


def check(subject: Subject) -> Iterator[Finding]:
    yield from subject.require(
        "What We're NOT Doing", "what a reader might expect and will not get", *EXCLUSIONS
    )
    yield from _coverage(subject)
    yield from _literal_code(subject)
    if subject.strict:
        yield from _phases(subject)
        yield from _carried_decisions(subject)


def _coverage(subject: Subject) -> Iterator[Finding]:
    plan = subject.document
    linked = {c.id: spec for spec in linked_spec(subject.repo, plan) for c in spec.criteria}
    lines = dict.fromkeys(linked, plan.front_lines.get("spec", 1)) | {c.id: c.line for c in plan.criteria}
    if not lines:
        remedy = (
            "List them under `## Acceptance Criteria` as `- AC1: ...`, or link a spec with `spec: FOLDER`."
        )
        yield subject.block("no-criteria", 1, "The plan has no acceptance criteria.", remedy)
    for criterion in plan.criteria:
        if criterion.id in linked:
            message = f"{criterion.id} is already defined in {linked[criterion.id].path}."
            yield subject.block("duplicate-id", criterion.line, message, "Take the next free number.")
    covered = {name for unit in plan.live_units for name in unit.criteria}
    manual = {each.id for each in plan_criteria(subject.repo, plan) if each.needs_a_person}
    for name, line in lines.items():
        if name not in covered | manual:
            remedy = f"End the test scenario that proves it with `(Covers {name})`, or add a unit for it."
            yield subject.block("uncovered-criterion", line, f"No unit covers {name}.", remedy)
    known = lines.keys() | {criterion.id for criterion in plan.struck_criteria}
    for unit in plan.live_units:
        for name in unit.criteria:
            if name not in known:
                message = f"{unit.id} covers {name}, which is not a criterion."
                yield subject.block(
                    "unknown-criterion", unit.line, message, f"Correct the id, or add {name}."
                )


def _literal_code(subject: Subject) -> Iterator[Finding]:
    """A label holds until the next heading."""
    plan = subject.document
    marks = {section.line: False for section in plan.sections}
    marks |= {b.line: True for b in plan.blocks if b.label == "shape" and b.value}
    lines = sorted(marks)
    commands = {b.line + gap for b in plan.blocks if b.label == "verify" and not b.value for gap in (1, 2)}
    for fence in plan.fences:
        before = bisect_right(lines, fence.line)
        if _is_code(fence) and fence.line not in commands and not (before and marks[lines[before - 1]]):
            opening = shortened(fence.text.strip().partition("\n")[0], 40)
            yield subject.block(
                "literal-code",
                fence.line,
                f"Literal code has no **Code-shape decision:** above it: {opening}",
                "State the decision in words or in a `text` fence. If the shape of the code is the decision, "
                "put `**Code-shape decision:** why` above it.",
            )


def _is_code(fence: Fence) -> bool:
    if fence.language in _SHELLS:
        return bool(_SCRIPT.search(fence.text))
    return fence.language not in _NOT_CODE if fence.language else bool(_PROGRAM.search(fence.text))


def _phases(subject: Subject) -> Iterator[Finding]:
    plan = subject.document
    if plan.field("detail_level").lower() != "comprehensive":
        return
    for unit in plan.live_units:
        if not unit.phase:
            message = f"{unit.id} is in no phase, and a comprehensive plan runs phase by phase."
            yield subject.block(
                "phase", unit.line, message, "Put it under a heading such as `### Phase 1: Title`."
            )
    for section in plan.sections:
        if PHASE.match(section.title) and not section.labelled("gate"):
            remedy = "End it with `Phase gate:` and what must hold before the next phase starts."
            yield subject.block("phase", section.line, f'"{section.title}" has no gate.', remedy)


def _carried_decisions(subject: Subject) -> Iterator[Finding]:
    plan = subject.document
    origin = follow(subject.repo, plan.path, plan.field("origin")) if plan.field("origin") else None
    if not origin or not origin.endswith((".md", ".html")):
        return
    home = plan.section(*DECISIONS)
    carried = words(home.text) if home else ""
    for decision in read_document(subject.repo, origin).decisions:
        if words(decision) not in carried:
            yield subject.block(
                "dropped-decision",
                home.line if home else plan.front_lines["origin"],
                f"The brainstorm decided this, and the plan does not carry it: {shortened(decision)}",
                "Copy it under `## Key Decisions`. To overrule it, ~~strike~~ it there and add the reason.",
            )
