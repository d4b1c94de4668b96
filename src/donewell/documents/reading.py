"""Turns a Markdown file or a page into a Document."""

import os
import re
from typing import Any

from msgspec.structs import replace

from donewell.documents.front import read_front
from donewell.documents.grammar import DECISIONS, read_approaches, read_criteria, read_units
from donewell.documents.model import Document, find_section
from donewell.documents.outline import Outline
from donewell.documents.paths import FOLDERS, is_page, kind_by_folder, kind_by_name, on_disk, present_form
from donewell.documents.text import tidy_lines
from donewell.project.errors import DwError
from donewell.project.repo import Repo

MAX_MARKDOWN_BYTES = 1_000_000
MAX_PAGE_BYTES = 10_000_000
_TELLTALE_FIELDS = {"plan_schema": "plan", "triage_level": "brainstorm", "symptom": "solution"}


def read_document(repo: Repo | None, path: str) -> Document:
    """A path that ends in `.md` still finds the document once it has become a page, and the reverse."""
    found = present_form(repo, path)
    if not found or not os.path.isfile(on_disk(repo, found)):
        raise DwError(f"there is no file {path}. Give the path of a Markdown or HTML document.")
    return parse_document(found, read_text(repo, found))


def read_text(repo: Repo | None, path: str) -> str:
    limit = MAX_PAGE_BYTES if is_page(path) else MAX_MARKDOWN_BYTES
    with open(on_disk(repo, path), "rb") as file:
        content = file.read(limit + 1)
    _refuse_past(limit, len(content), path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DwError(f"{path}:{line} is not UTF-8 text. Save the file as UTF-8.") from None


def parse_document(path: str, text: str) -> Document:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DwError(f"{path}:{line} has a NUL character. Remove it, or save the file as UTF-8.")
    if not is_page(path):
        return parse_markdown(path, text)
    from donewell.documents.html.source import read_page

    _refuse_past(MAX_PAGE_BYTES, len(text), path)
    markdown, file_lines, faults = read_page(path, text)
    document = parse_markdown(path, markdown)
    return replace(document, file_lines=file_lines, faults=[*document.faults, *faults])


def _refuse_past(limit: int, size: int, path: str) -> None:
    if size > limit:
        raise DwError(f"{path} is too large: the limit is {limit:,} bytes. Split it into smaller documents.")


def parse_markdown(path: str, text: str) -> Document:
    _refuse_past(MAX_MARKDOWN_BYTES, len(text), path)
    lines = tidy_lines(text)
    front = read_front(lines)
    outline = Outline(lines, front.end)
    units = read_units(outline)
    criteria, struck_criteria = read_criteria(outline, units)
    kind = kind_by_folder(path) or _kind_by_fields(front.values) or kind_by_name(path)
    kind = kind or ("plan" if units else "brainstorm" if read_approaches(outline.sections) else "note")
    decisions = find_section(outline.sections, *DECISIONS)
    heading = next((section.title for section in outline.sections if section.level == 1), "")
    title = front.values.get("title")
    output = front.lines.get("output")  # the format is no part of what a person approves
    return Document(
        path=path,
        kind=kind,
        title=title if title and isinstance(title, str) else heading,
        front=front.values,
        sections=outline.sections,
        units=units,
        criteria=criteria,
        struck_criteria=struck_criteria,
        approaches=read_approaches(outline.sections) if kind == "brainstorm" else [],
        decisions=[block.text for block in decisions.entries] if decisions else [],
        digest=_digest(lines[: output - 1] + lines[output:] if output else lines),
        text=text,
        front_lines=front.lines,
        front_end=front.end,
        blocks=outline.blocks,
        fences=outline.fences,
        faults=front.faults + outline.faults,
    )


def _kind_by_fields(front: dict[str, Any]) -> str | None:
    if (declared := str(front.get("kind")).lower()) in FOLDERS:
        return declared
    return next((kind for field, kind in _TELLTALE_FIELDS.items() if field in front), None)


def _digest(lines: list[str]) -> str:
    """Blind to what an editor changes unasked: line ends, and blank lines at either end."""
    import hashlib

    text = "\n".join(lines).strip("\n")
    text = re.sub(r"\A---\n---(?:\n+|\Z)", "", text)  # front matter that held only `output:`
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
