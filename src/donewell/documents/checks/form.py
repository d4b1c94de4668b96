"""What holds for every kind: it can be read, its ids are unique, and it is still what was approved."""

import os
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Criterion, Unit
from donewell.documents.paths import is_page, on_disk, stem
from donewell.project.findings import Finding, listing


def check(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    yield from subject.unreadable()
    if not document.text.strip():
        yield subject.block("empty", 1, "The document is empty.", "Write it, or delete the file.")
    yield from _formats(subject)
    yield from _drawings(subject)
    if document.kind == "plan":
        yield from _repeated_ids(subject, [(unit, unit.struck) for unit in document.units])
    if document.kind in ("plan", "requirement", "requirements"):
        struck = [(criterion, True) for criterion in document.struck_criteria]
        yield from _repeated_ids(subject, [*struck, *((criterion, False) for criterion in document.criteria)])
    if subject.approved_digest not in (None, document.digest):
        yield subject.block(
            "edited-after-approval",
            1,
            f"This {document.kind} was edited after a person approved it.",
            "Undo the edit, or have the person approve the new version.",
        )


def _repeated_ids(subject: Subject, parts: list[tuple[Unit | Criterion, bool]]) -> Iterator[Finding]:
    first_is_struck: dict[str, bool] = {}
    for part, struck in sorted(parts, key=lambda pair: pair[0].line):
        if part.id not in first_is_struck:
            first_is_struck[part.id] = struck
        elif struck or first_is_struck[part.id]:
            message = f"{part.id} is used again, although it was struck."
            yield subject.block("reused-id", part.line, message, "Take the next free number.")
        else:
            yield subject.block(
                "duplicate-id", part.line, f"{part.id} is defined twice.", "Take the next free number."
            )


def _formats(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    other = stem(document.path) + (".md" if is_page(document.path) else ".html")
    if os.path.exists(on_disk(subject.repo, other)):
        message = f"This document also exists as {os.path.basename(other)}."
        level = subject.block if subject.strict else subject.notice
        yield level("two-formats", 1, message, "Keep the format that it had first, and delete the other.")
    elif document.field("output").lower() == "html" and not is_page(document.path):
        line = document.front_lines["output"]
        yield subject.notice(
            "not-rendered", line, "This is the draft of a page.", "When it passes, run `dw render` on it."
        )


def _drawings(subject: Subject) -> Iterator[Finding]:
    for fence in subject.document.fences:
        if fence.language == "wireframe" and subject.document.kind != "brainstorm":
            message = "A wireframe is only directional, so it belongs in a brainstorm."
            yield subject.block(
                "wireframe", fence.line, message, "Move it there, or state what it shows as criteria."
            )
        elif fence.language == "svg":
            from donewell.documents.html.svg import clean_svg

            if not (drawing := clean_svg(fence.text, "")):
                message = "This drawing is not well-formed SVG, so a page shows it as text."
                yield subject.notice(
                    "drawing", fence.line, message, "Close every tag, and write `&` as `&amp;`."
                )
            elif drawing.left_out:
                message = f"A page leaves these out of this drawing: {listing(drawing.left_out)}."
                yield subject.notice("drawing", fence.line, message, "Draw with shapes, text and markers.")
