"""Writes a tree of HTML as Markdown."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import count, groupby
from typing import NamedTuple

from donewell.documents.html.tree import Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CODE = ("code", "kbd", "samp", "tt")
_INLINE = {*_MARKS, *_CODE, "a", "abbr", "br", "cite", "img", "input", "label", "mark", "q", "small", "span"}
_INLINE |= {"sub", "sup", "time", "u", "var", "wbr"}
_STRUCTURE = re.compile(r"(?=#{1,6}(?:\s|U\d)|```|~~~|<svg)")
_KEPT_BLANK = "\0"  # which no page may hold
_ID = re.compile(r"(?:U|AC-?)\d+")
# HTML parsers lower the case of names, and SVG needs it back.
_SVG_NAMES = """viewBox preserveAspectRatio markerWidth markerHeight markerUnits refX refY clipPath
linearGradient radialGradient gradientUnits gradientTransform"""
_SVG_CASE = {name.lower(): name for name in _SVG_NAMES.split()}


class Row(NamedTuple):
    line: int  # in the page
    text: str


def one_line(text: str) -> str:
    return " ".join(text.split())


def inline(nodes: Sequence[Element | str]) -> str:
    return one_line("".join(map(_span, nodes))).replace(_KEPT_BLANK, " ")


def blocks(parent: Element) -> list[Row]:
    """What is inside an element, with a blank row after each block."""
    rows: list[Row] = []
    for is_text, run in groupby(parent.children, _is_inline):
        nodes = list(run)
        if not is_text:
            rows += [row for node in nodes if isinstance(node, Element) for row in _block(node)]
        elif text := inline(nodes):
            rows += _paragraph(parent.line, "\\" + text if _STRUCTURE.match(text) else text)
    return _labels_joined(rows)


def _is_inline(node: Element | str) -> bool:
    return isinstance(node, str) or (node.tag in _INLINE and all(map(_is_inline, node.elements)))


def _span(node: Element | str) -> str:
    if isinstance(node, str):
        return node.replace("<!--", "&lt;!--")
    if node.tag in _CODE:
        return _code_span(node.text)
    if node.tag == "img":
        return f"![{node.attributes.get('alt', '')}](<{node.attributes.get('src', '')}>)"
    text = "".join(map(_span, node.children))
    if node.tag == "a" and (target := node.attributes.get("href")):
        return f"[{text.strip()}](<{target}>)"
    if (mark := _MARKS.get(node.tag)) and text.strip():
        return text.replace(text.strip(), f"{mark}{text.strip()}{mark}", 1)
    stands_apart = (
        node.tag == "br" or node.tag not in _INLINE or (node.classes and _ID.fullmatch(text.strip()))
    )
    return f" {text} " if stands_apart else text


def _code_span(text: str) -> str:
    # A blank inside a command may matter, so only a line break and its indent are folded.
    text = " ".join(line.strip() for line in text.strip().split("\n")).replace(" ", _KEPT_BLANK)
    runs = set(re.findall("`+", text))
    mark = next("`" * length for length in count(1) if "`" * length not in runs)
    return f"{mark} {text} {mark}" if "`" in text else f"`{text}`" if text else ""


def _block(element: Element) -> list[Row]:
    tag, line = element.tag, element.line
    if tag in HEADINGS:
        return _paragraph(line, f"{'#' * int(tag[1])} {inline(element.children)}")
    if tag in ("dt", "summary") and not element.first(*HEADINGS):
        return _paragraph(line, f"**{inline(element.children).strip('*: ')}:**")
    if tag in ("ul", "ol"):
        return [*_items(element), Row(line, "")]
    if tag == "pre":
        language = re.search(
            r"language-(\S+)", " ".join(c for e in (element, *element.all()) for c in e.classes)
        )
        return _fence(line, language[1] if language else "", element.text.strip("\n"))
    if tag == "table":
        return [*_table(element), Row(line, "")]
    if tag == "blockquote":
        return [*(Row(row.line, f"> {row.text}") for row in blocks(element)[:-1]), Row(line, "")]
    if tag == "hr":
        return _paragraph(line, "---")
    if tag == "svg":
        return _fence(line, "svg", _xml(element))
    return (_figure(element) if tag == "figure" else []) or blocks(element)


def _paragraph(line: int, text: str) -> list[Row]:
    return [Row(line, text), Row(line, "")]


def _labels_joined(rows: list[Row]) -> list[Row]:
    """A term and a one-line definition become `**Term:** definition`."""
    joined: list[Row] = []
    for row in rows:
        after_label = (
            len(joined) > 1 and re.fullmatch(r"\*\*[^*]+:\*\*", joined[-2].text) and not joined[-1].text
        )
        if after_label and row.text and not re.match(r"[-#>|] |#|\d+\. |```|\*\*[^*]+:\*\*", row.text):
            joined[-2:] = [Row(joined[-2].line, f"{joined[-2].text} {row.text}")]
        else:
            joined.append(row)
    return joined


def _items(listing: Element) -> Iterator[Row]:
    for number, item in enumerate(listing.elements, 1):
        marker = f"{number}. " if listing.tag == "ol" else "- "
        for index, row in enumerate(blocks(item)[:-1]):
            yield Row(row.line, (" " * len(marker) if index else marker) + row.text)


def _table(table: Element) -> Iterator[Row]:
    for index, row in enumerate(_table_rows(table)):
        cells = [inline(cell.children).replace("|", "\\|") for cell in row.elements]
        yield Row(row.line, f"| {' | '.join(cells)} |")
        if index == 0:
            yield Row(row.line, "|" + "---|" * len(cells))


def _table_rows(table: Element) -> list[Element]:
    return [row for part in table.elements for row in ([part] if part.tag == "tr" else part.elements)]


def _fence(line: int, info: str, text: str) -> list[Row]:
    mark = "`" + max(re.findall("``+", text), default="``")
    body = [Row(line + offset, row) for offset, row in enumerate(text.split("\n"))]
    return [Row(line, mark + info.replace("`", "")), *body, *_paragraph(body[-1].line, mark)]


def _figure(figure: Element) -> list[Row]:
    from donewell.documents.html.wireframe import CAPTION, SHAPES

    caption = one_line(below.text) if (below := figure.first("figcaption")) else ""
    if drawing := figure.first("svg"):
        return _fence(figure.line, f"svg {caption}", _xml(drawing))
    rows = [row for row in figure.all("div") if row.classes == ["row"]]
    if "wireframe" not in figure.classes or not rows:
        return []

    def typed(box: Element) -> str:
        start, end = SHAPES.get("".join(box.classes), ("", ""))
        width = re.search(r"flex-grow: ([2-9])", box.attributes.get("style", ""))
        return f"{start}{one_line(box.text)}{end}" + (f" *{width[1]}" if width else "")

    text = "\n".join(" | ".join(map(typed, row.elements)) for row in rows)
    return _fence(figure.line, f"wireframe {caption.removesuffix(CAPTION).rstrip(' —')}", text)


def _xml(node: Element | str) -> str:
    if isinstance(node, str):
        return escape(one_line(node))
    tag = _SVG_CASE.get(node.tag, node.tag)
    attributes = (
        f' {_SVG_CASE.get(key, key)}="{escape(one_line(value))}"' for key, value in node.attributes.items()
    )
    return f"<{tag}{''.join(attributes)}>{''.join(map(_xml, node.children))}</{tag}>"
