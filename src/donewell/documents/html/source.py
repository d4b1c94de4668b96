"""The Markdown that a page carries, and whether it is still what the page shows.

A page ends with its Markdown, so reading it is exact and quick. Two hashes tell whether that text, or the
page around it, was edited since. They catch honest edits, and are no signature.
"""

import hashlib
import re
from html import escape, unescape
from typing import NamedTuple

from donewell.documents.model import Fault
from donewell.project.errors import DwError

SLOT = "<!-- markdown -->"
_OPENING = re.compile(r'<pre\s+id="markdown-1"\s+data-hashes="(\w+) (\w+)"\s*>\n?')  # 1: the format's version
_DRAW_AGAIN = "Run `dw render` on it."


class Reading(NamedTuple):
    markdown: str
    file_lines: list[int]  # where each line of the Markdown is in the page
    faults: tuple[Fault, ...] = ()


class _Carried(NamedTuple):
    markdown: str
    line: int
    page_edited: bool
    markdown_edited: bool

    def reading(self, *faults: Fault) -> Reading:
        lines = range(self.line, self.line + self.markdown.count("\n") + 1)
        return Reading(self.markdown, list(lines), faults)


def with_source(page: str, markdown: str) -> str:
    """Put the Markdown into the page's SLOT."""
    before, _, after = page.partition(SLOT)
    opening = f'<pre id="markdown-1" data-hashes="{_hash(before + after)} {_hash(markdown)}">\n'
    return f"{before}{opening}{escape(markdown, quote=False)}</pre>{after}"


def is_as_drawn(page: str) -> bool:
    """Whether the page holds nothing that its Markdown could not draw again."""
    carried = _carried(page.replace("\r\n", "\n"))
    return bool(carried and not carried.page_edited)


def read_page(path: str, page: str) -> Reading:
    carried = _carried(page)
    if carried and not carried.page_edited and not carried.markdown_edited:
        return carried.reading()
    from donewell.documents.html.shown import read_shown
    from donewell.documents.html.tree import Tree

    tree = Tree(page)
    shown = Reading(*read_shown(tree.root))
    if not carried:
        return shown
    reading = _after_edit(path, carried, shown)
    for line in tree.script_lines[:1]:
        message = f"A script was added to this page, at its line {line}."
        reading = reading._replace(faults=(*reading.faults, Fault(1, message, _DRAW_AGAIN)))
    return reading


def _after_edit(path: str, carried: _Carried, shown: Reading) -> Reading:
    # A formatter changes nothing that shows, and a search and replace changes both alike.
    if _would_show(path, carried.markdown).split() == shown.markdown.split():
        return carried.reading()
    if not carried.markdown_edited:
        return shown
    if carried.page_edited:
        raise DwError(
            f"{path} and the Markdown at its line {carried.line} were both edited, and now differ. "
            "Make the same edit in both, or delete that `<pre>` element to keep what the page shows."
        )
    message = "The page's Markdown was edited, and the page still shows the old text."
    return carried.reading(Fault(1, message, _DRAW_AGAIN))


def _carried(page: str) -> _Carried | None:
    opening = _OPENING.search(page)
    if not opening or (end := page.find("</pre", opening.end())) < 0:
        return None
    markdown = unescape(page[opening.end() : end])
    around = page[: opening.start()] + page[end + len("</pre>") :]
    line = page.count("\n", 0, opening.end()) + 1
    return _Carried(markdown, line, _hash(around) != opening[1], _hash(markdown) != opening[2])


def _would_show(path: str, markdown: str) -> str:
    from donewell.documents.html.render import render_page
    from donewell.documents.html.shown import read_shown
    from donewell.documents.html.tree import Tree
    from donewell.documents.reading import parse_markdown

    return read_shown(Tree(render_page(parse_markdown(path, markdown))).root)[0]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
