"""Links to files and headings must lead somewhere. Addresses on the web are not fetched."""

import re
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Document
from donewell.documents.paths import SUFFIXES, follow
from donewell.documents.text import squeezed, without_code
from donewell.project.findings import Finding

_LINK = re.compile(
    r"\[[^\[\]]*\]\((<[^<>]*>|(?:[^\s()\[]|\([^\s()]*\))+)(?: \"[^\"]*\")?\)|^\[[^^\[\]]+\]: (\S+)$"
)
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+-]*:|//", re.IGNORECASE)
_REMEDY = "Correct the link, or remove it."


def check(subject: Subject) -> Iterator[Finding]:
    yield from _fields(subject)
    yield from _links(subject)


def _fields(subject: Subject) -> Iterator[Finding]:
    for field in ("origin", "spec"):
        target = subject.document.field(field)
        is_path = ("/" in target or target.endswith(SUFFIXES)) and not _ELSEWHERE.match(target)
        if is_path and not _exists(subject, target):
            report = subject.block if subject.strict or field == "spec" else subject.notice
            line = subject.document.front_lines[field]
            yield report("dead-link", line, f"`{field}: {target}` does not exist.", _REMEDY)


def _links(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    links = [
        (block, (link[1] or link[2]).strip("<>"))
        for block in document.blocks
        if "]" in block.text
        for link in _LINK.finditer(without_code(block.text))
    ]
    if not links:
        return
    from urllib.parse import unquote

    anchors = _anchors(document)
    planned = {path for unit in document.live_units for path in unit.files}
    for block, link in links:
        path, _, anchor = map(unquote, link.partition("#"))
        path = re.sub(r"(:\d[\d-]*|\?.*)$", "", path)
        if _ELSEWHERE.match(path) or re.sub(r"^(\.{0,2}/)+", "", path) in planned:
            continue
        if not (_exists(subject, path) if path else squeezed(anchor) in anchors):
            # Research is kept out of git, so another checkout may rightly lack it.
            report = subject.notice if "research/" in path else subject.block
            line = subject.line_of(link, block)
            yield report("dead-link", line, f"The link to `{link}` leads nowhere.", _REMEDY)


def _exists(subject: Subject, target: str) -> bool:
    return follow(subject.repo, subject.document.path, target) is not None


def _anchors(document: Document) -> set[str]:
    names = [section.title for section in document.sections] + [unit.id for unit in document.units]
    return {
        squeezed(name) for name in ("", "top", *names, *(criterion.id for criterion in document.criteria))
    }
