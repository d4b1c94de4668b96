"""Changes part of a Markdown document, and leaves the rest as its author saved it."""

import os
from pathlib import Path

from donewell.documents.front import yaml_value
from donewell.documents.model import Document
from donewell.documents.paths import on_disk
from donewell.project.files import write_atomic
from donewell.project.repo import Repo


def with_fields(document: Document, fields: dict[str, str | list[str]]) -> str:
    """The document's text, with these entries set in its front matter."""
    lines, end = document.text.split("\n"), document.front_end
    if not end:
        lines, end = ["---", "---", "", *lines], 2
    entries = {key: f"{key}: {yaml_value(value)}" for key, value in fields.items()}
    starts = {line - 1: key for key, line in document.front_lines.items() if key in fields}
    front, replaced = [], False
    for index, line in enumerate(lines[: end - 1]):
        replaced = index in starts or (replaced and line[:1] in " \t-]")  # or it continues the entry above
        if index in starts:
            front.append(entries.pop(starts[index]))
        elif not replaced:
            front.append(line)
    return "\n".join([*front, *entries.values(), *lines[end - 1 :]])


def rewrite(repo: Repo, path: str, text: str) -> None:
    """The file keeps its line ends."""
    place = Path(os.path.realpath(on_disk(repo, path)))
    ending = "\r\n" if b"\r\n" in place.read_bytes() else "\n"
    write_atomic(place, text.replace("\n", ending).encode(errors="replace"))
