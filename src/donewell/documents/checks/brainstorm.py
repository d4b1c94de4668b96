"""A brainstorm offers a real choice: approaches with their costs, and three designs for a new interface."""

from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.grammar import DECISIONS, EXCLUSIONS
from donewell.documents.model import subsections
from donewell.documents.text import words
from donewell.project.findings import Finding

_APPROACHES = {"fast-track": (1,), "standard": (2, 3), "full": (2, 3)}
_DESIGNS = ("Deepest module", "Common case", "Information hiding")


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.strict:
        return
    document = subject.document
    depth = document.field("triage_level").lower()
    if depth not in _APPROACHES:
        remedy = f"Set `triage_level:` to one of {', '.join(_APPROACHES)}."
        yield subject.block(
            "depth", document.front_lines.get("triage_level", 1), "The depth is unknown.", remedy
        )
        return
    yield from subject.require("What We're Building", "the problem, for whom, and what changes for them")
    yield from subject.require("Key Decisions", "each decision with its reason", *DECISIONS)
    yield from _approaches(subject, depth)
    if depth != "fast-track":
        yield from subject.require("What We're NOT Doing", "what is left out", *EXCLUSIONS)
    yield from _designs(subject, depth)
    if questions := document.section("Open questions"):
        for block in questions.entries:
            if block.text.endswith("?"):
                remedy = "Ask it, and record the answer under Key Decisions."
                yield subject.block(
                    "open-question", block.line, f"A question is still open: {block.text}", remedy
                )


def _approaches(subject: Subject, depth: str) -> Iterator[Finding]:
    approaches, home = subject.document.approaches, subject.document.section("Approaches")
    if len({words(approach.title) for approach in approaches}) not in _APPROACHES[depth]:
        wanted = "one approach" if depth == "fast-track" else "two or three distinct approaches"
        remedy = "Give each a `###` heading under `## Approaches`. A real choice needs the standard depth."
        yield subject.block(
            "approaches", home.line if home else 1, f"A {depth} brainstorm has {wanted}.", remedy
        )
    for approach in approaches if depth != "fast-track" else ():
        for label, spelling in (("tradeoffs", "Trade-offs:"), ("risk", "Main risk:")):
            if not subject.section_at[approach.line].labelled(label):
                message = f'"{approach.title}" has no `{spelling}`.'
                yield subject.block(
                    "approaches", approach.line, message, f"Add a line that starts with `{spelling}`."
                )


def _designs(subject: Subject, depth: str) -> Iterator[Finding]:
    document = subject.document
    declared, home = document.field("new_interface").lower(), document.section("Interface designs")
    if declared not in ("yes", "true") and not home:
        if depth != "fast-track" and declared not in ("no", "false") and not declared.startswith("[todo"):
            message = "The brainstorm does not say whether it proposes a new module or interface."
            line = document.front_lines.get("new_interface", 1)
            yield subject.block("designs", line, message, "Set `new_interface:` to yes or no.")
        return
    written = [words(s.title) for s in subsections(document.sections, home) if s.text.strip()] if home else []
    for design in _DESIGNS:
        if not any(words(design) in title for title in written):
            yield subject.block(
                "designs",
                home.line if home else document.front_lines["new_interface"],
                f'A new interface is designed three ways, and "{design}" is missing.',
                f"Under `## Interface Designs`, add `### {design}`: its signatures, a call, and its cost.",
            )
