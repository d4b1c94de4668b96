"""Finds what was left to fill in, and lets a document talk about to-do lists and templates."""

import re
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Block
from donewell.documents.text import shortened, without_code
from donewell.project.findings import Finding

_SCAFFOLD = re.compile(r"\[TODO:[^\[\]]*\]?")
_LEFT_OPEN = re.compile(
    r"\b(?:TBD|TBC)\b|\b(?:TODO|FIXME)(?=:|\W?$)|\?\?\?|\{\{[^{}]*\}\}|\[NEEDS CLARIFICATION"
    r"|(?i:\blorem ipsum|\bto be (?:determined|decided)\b)"
    r"|(?i:[<\[](?:placeholder|fill in|todo|insert )[^<>\[\]]*[>\]](?!\())"
)
_HINT = re.compile(
    r"tb|todo|fixme|\?\?\?|[{\[<…]|lorem|to be de|\.\.\."
)  # spares most blocks the slow search
# The whole of a block, or of what follows its id or label.
_UNWRITTEN = re.compile(
    r"(?:(?:AC|U)\d+\W{1,5})?(\[[a-z][^\[\]]{3,}\]|<[a-z][^<>:]* [^<>=]*>|tbd|todo|\.\.\.|…)", re.I
)
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')


def check(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    rules = document.section("Convention compliance")
    quoted_rules = {b.line for b in rules.blocks if re.match(r"C\d+ \(", b.text)} if rules else set()
    fields = [Block(line, document.field(key)) for key, line in document.front_lines.items() if key != "ask"]
    headings = [Block(section.line, section.title) for section in document.sections]
    for block in (*fields, *headings, *document.blocks):
        if block.line in quoted_rules or not _HINT.search(block.text.lower()):
            continue
        if left := _placeholder(block):
            message = f"A placeholder is left: {shortened(left, 60)}"
            line = subject.line_of(left[:20], block)
            yield subject.block("placeholder", line, message, "Write what belongs there, or remove it.")


def _placeholder(block: Block) -> str | None:
    prose = _QUOTED.sub('""', without_code(block.text))
    value = block.value.strip("`")
    # The scaffold puts these two inside backticks.
    in_code = block.label in ("verify", "files") and value.startswith("[")
    found = _SCAFFOLD.search(block.text if in_code else prose) or _LEFT_OPEN.search(prose)
    found = found or _UNWRITTEN.fullmatch(block.text) or _UNWRITTEN.fullmatch(value)
    return found[0] if found else None
