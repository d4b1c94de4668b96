"""Reads a page by what it shows: one that another tool wrote, or one of ours that was edited by hand."""

import re

from donewell.documents.front import yaml_value
from donewell.documents.html.tree import Element
from donewell.documents.html.unmarking import HEADINGS, Row, blocks, inline, one_line
from donewell.documents.text import DASHES, words

_UNIT_ID = re.compile(r"u\d+", re.IGNORECASE)
_CRITERION_ID = re.compile(r"ac-?\d+", re.IGNORECASE)
_AFTER_ID = rf"[*~]*\s*(?:[:.]|[{DASHES}]+ )?\s*"
_UNIT_TITLE = re.compile(rf"[*~]*(U\d+)\b{_AFTER_ID}(.*)", re.IGNORECASE)
_CRITERION_TEXT = re.compile(rf"[*~]*(AC-?\d+)\b{_AFTER_ID}(.*)", re.IGNORECASE)
_LABEL = re.compile(r"(verify|files?|test scenarios?|covers|code.shape decision):?", re.IGNORECASE)
_LISTS = ("tags", "files")


def read_shown(root: Element) -> tuple[str, list[int]]:
    """The page as Markdown, and for each of its lines the line of the page. This uses the tree up."""
    cards = [element for element in root.all() if _UNIT_ID.fullmatch(element.attributes.get("id", ""))]
    fields = _take_fields(root)
    # Plans in HTML are younger than schema 2, so one with a header, a unit and a footer need not name it.
    if fields and cards and root.first("footer"):
        fields.setdefault("plan_schema", (1, "2"))
    in_cards = {footer for card in cards for footer in card.all("footer")}
    for footer in set(root.all("footer")) - in_cards:
        footer.empty()
    for card in cards:
        _restate_unit(card)
    for element in root.all("li", "p", "div"):
        if _CRITERION_ID.fullmatch(element.attributes.get("id", "")):
            _restate_criterion(element)
    rows = [*_front_matter(fields), *blocks(root)] or [Row(1, "")]
    return "\n".join(row.text for row in rows), [row.line for row in rows]


def _take_fields(root: Element) -> dict[str, tuple[int, str]]:
    """The first list of terms, unless a section has begun by then."""
    header = root.first("dl", "article", *HEADINGS[1:])
    if not header or header.tag != "dl":
        return {}
    fields, key = {}, ""
    for part in header.all("dt", "dd"):
        if part.tag == "dt":
            key = words(part.text).replace(" ", "_")
        elif key:
            spans = [one_line(span.text) for span in part.all("span", "li")] if key in _LISTS else []
            value = part.text.strip() if "verbatim" in part.classes else one_line(part.text)
            fields[key] = (part.line, ", ".join(spans) or value)
    header.empty()
    for key in ("schema", "schema_version", "plan_schema"):
        if key in fields:
            line, value = fields.pop(key)
            fields["plan_schema"] = (line, value.rpartition(":")[2].strip())
    return fields


def _front_matter(fields: dict[str, tuple[int, str]]) -> list[Row]:
    rows = []
    for key, (line, text) in fields.items():
        value = [part.strip() for part in text.strip("[]").split(",")] if key in _LISTS else text
        rows.append(Row(line, f"{key}: {yaml_value(value)}"))
    return [Row(1, "---"), *rows, Row(1, "---"), Row(1, "")] if rows else []


def _restate_unit(card: Element) -> None:
    """Gather a card's chip, title and strike mark into one heading, as Markdown has them."""
    top = card if card.tag in HEADINGS else card.first("header", "summary", *HEADINGS)
    if not top:
        return
    heading = top if top.tag in HEADINGS else top.first(*HEADINGS) or top
    level = heading.tag if heading.tag in HEADINGS[1:] else "h3"
    whole, title = inline(top.children), inline(heading.children)
    struck = whole.startswith("~~") or title.startswith("~~") or "(superseded" in whole.lower()
    struck = struck or any(mark is not top and top in mark.all() for mark in card.all("del", "s"))
    visible = _UNIT_TITLE.match(whole)
    name = visible[1] if visible else card.attributes["id"]
    title = named[2] if (named := _UNIT_TITLE.match(title)) else title
    text = f"{name.upper()} — {title}"
    top.tag, top.children = level, [f"~~{text.replace('~~', '')}~~" if struck else text]
    for label in card.all(*HEADINGS):
        if _LABEL.fullmatch(one_line(label.text)):
            label.tag = "dt"


def _restate_criterion(element: Element) -> None:
    """A chip needs no colon after it, and Markdown does."""
    holder = element.first("p") or element
    nested = [child for child in holder.elements if child.tag in ("ul", "ol", "pre")]
    text = inline([child for child in holder.children if child not in nested])
    if found := _CRITERION_TEXT.match(text):
        struck = text.startswith("~~") or found[2].startswith("~~")
        text = f"~~{found[1]}: {found[2].replace('~~', '')}~~" if struck else f"{found[1]}: {found[2]}"
        holder.children = [text, *nested]
