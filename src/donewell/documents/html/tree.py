"""Parses HTML into a tree of what it shows, with the line of each element."""

from collections.abc import Iterator
from html.parser import HTMLParser

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_NOT_CONTENT = {"head", "script", "style", "template", "noscript", "nav", "button"}
# An end tag may be left out. tag: the open tags that it ends.
_ENDS = {
    "li": {"li", "p"},
    "dt": {"dt", "dd", "p"},
    "dd": {"dt", "dd", "p"},
    "tr": {"tr", "td", "th", "p"},
    "td": {"td", "th", "p"},
    "th": {"td", "th", "p"},
    "p": {"p"},
    "body": {"head"},
}
_ACTIVE = {"script", "iframe", "frame", "object", "embed"}
_DEEPEST = 100  # what lies deeper keeps its text, and loses its tags


class Element:
    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag = tag
        self.attributes = attributes
        self.line = line
        self.classes = attributes.get("class", "").split()
        self.children: list[Element | str] = []

    @property
    def text(self) -> str:
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    @property
    def elements(self) -> list["Element"]:
        return [child for child in self.children if isinstance(child, Element)]

    def all(self, *tags: str) -> Iterator["Element"]:
        """The elements inside with one of these tags, or every one, in order."""
        pending = self.elements[::-1]
        while pending:
            element = pending.pop()
            if not tags or element.tag in tags:
                yield element
            pending += element.elements[::-1]

    def first(self, *tags: str) -> "Element | None":
        return next(self.all(*tags), None)

    def empty(self) -> None:
        """Leave it out of whatever reads the tree next."""
        self.tag, self.children = "span", []


class Tree(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.root = Element("html", {}, 1)
        self.script_lines: list[int] = []  # where something could run, shown or not
        self.open = [self.root]
        # Without close(), an unfinished tag is dropped, as in a browser. With it, older Pythons can hang.
        self.feed(text + "\n")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _ACTIVE or any(_can_run(name, value or "") for name, value in attrs):
            self.script_lines.append(self.getpos()[0])
        while self.open[-1].tag in _ENDS.get(tag, ()):
            self.open.pop()
        if len(self.open) > _DEEPEST:
            return
        element = Element(tag, {name: value or "" for name, value in attrs}, self.getpos()[0])
        # The class `chrome` marks what the renderer adds to a document's own words.
        if tag not in _NOT_CONTENT and "hidden" not in element.attributes and "chrome" not in element.classes:
            self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag == tag:
                del self.open[depth:]
                return

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """Browsers take `<![...>` as a comment, where older Pythons raise."""
        return self.parse_bogus_comment(i)


def _can_run(attribute: str, value: str) -> bool:
    is_address = attribute.endswith(("href", "src", "action"))
    return attribute.startswith("on") or (
        is_address and "".join(value.lower().split()).startswith("javascript:")
    )
