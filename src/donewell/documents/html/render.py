"""Draws a document as a page. Its headings, cards and ids come from the model, so the two cannot differ."""

import datetime
import os
from collections import Counter
from typing import NamedTuple

from markupsafe import Markup

from donewell.documents.html.prose import Prose
from donewell.documents.html.shell import Link, chip, lines, page
from donewell.documents.html.source import SLOT, with_source
from donewell.documents.model import Document, Section, Unit
from donewell.documents.paths import stem
from donewell.documents.text import shortened, squeezed, words

_MOST_OPEN_CARDS = 8  # more units than this start folded, as a list to scan
_LONG_FACT = 40
_VERSIONS = ("donewell", "plan_schema")
_FACT = Markup('<div class="{}"><dt>{}</dt><dd class="{}">{}</dd></div>')
_FRAME_IDS = ("content", "header", "markdown-1")
_HEADER = Markup("""<section id="header">
<p class="eyebrow chrome">{kind}</p>
<h1{chrome}>{title}</h1>
{facts}
</section>""")
_CARD = Markup("""<article id="{id}" class="card{struck}"><details{open}>
<summary><h{level}>{heading}</h{level}><span class="note chrome">{note}</span></summary>
{body}</details></article>""")
_SECTION = Markup("""<section id="{id}"{card}>
<h{level}>{heading}</h{level}>
{body}</section>""")
_FOOTER = Markup("""<p>Composed {today} by Donewell from {name}.</p>
<details><summary>Markdown source</summary>
<p>To change this page, run <code>dw render FILE --edit</code>, edit the Markdown, and render it again.</p>
{slot}
</details>""")


class _Node(NamedTuple):
    section: Section
    children: list["_Node"]


def render_page(document: Document) -> str:
    return with_source(_Page(document).render(), document.text)


class _Page:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.units = {unit.line: unit for unit in document.units}
        self.approaches = {approach.line for approach in document.approaches}
        self.folded = len(document.live_units) > _MOST_OPEN_CARDS
        starts = [section.line for section in document.sections]
        end = document.text.count("\n") + 2
        self.next_heading = dict(zip([document.front_end, *starts], [*starts, end], strict=True))
        has_title = bool(starts) and document.sections[0].level == 1
        self.title_section = document.sections[0] if has_title else None
        self.sections = document.sections[1:] if has_title else document.sections

        names = {section.line: section.title for section in self.sections}
        keyed = {unit.line: unit.id for unit in document.units}
        keyed |= {c.line: c.id for c in (*document.criteria, *document.struck_criteria)}
        self.ids = _unique_ids(keyed | {line: name for line, name in names.items() if line not in keyed})
        anchors = {
            squeezed(name): self.ids[line] for line, name in reversed([*keyed.items(), *names.items()])
        }
        self.prose = Prose(document, anchors, {line: self.ids[line] for line in keyed if line not in names})

    def render(self) -> str:
        document, tree = self.document, _tree(self.sections)
        name = os.fsencode(os.path.basename(stem(document.path))).decode(errors="replace")
        title = self.title_section.title if self.title_section else document.title or name
        header = _HEADER.format(
            kind=document.kind,
            chrome="" if self.title_section else Markup(' class="chrome"'),
            title=self.prose.inline(title),
            facts=self._facts(title),
        )
        openings = [document.front_end, *([self.title_section.line] if self.title_section else [])]
        body = lines([header, *map(self._text_after, openings), *map(self._section, tree)])
        footer = _FOOTER.format(today=datetime.date.today(), name=f"{name}.md", slot=Markup(SLOT))
        return page(self._plain(title), body, [self._link(node) for node in tree], footer)

    def _facts(self, title: str) -> Markup:
        rows = []
        for key, value in self.document.front.items():
            if key == "output" or (key == "title" and value == title and self.title_section):
                continue
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
            size = "version" if key in _VERSIONS else "long" if len(text) > _LONG_FACT else "short"
            rows.append(
                _FACT.format(size, key.replace("_", " "), "verbatim" if "\n" in text else "line", text)
            )
        return Markup('<dl class="facts">\n{}\n</dl>').format(lines(rows)) if rows else Markup()

    def _text_after(self, line: int) -> Markup:
        return self.prose.between(line, self.next_heading[line])

    def _section(self, node: _Node) -> Markup:
        section = node.section
        level = max(section.level, 2)
        if unit := self.units.get(section.line):
            return self._card(unit, node, level)
        return _SECTION.format(
            id=self.ids[section.line],
            card=Markup(' class="card"') if section.line in self.approaches else "",
            level=level,
            heading=self.prose.inline(section.title),
            body=self._text_after(section.line) + lines(map(self._section, node.children)),
        )

    def _card(self, unit: Unit, node: _Node, level: int) -> Markup:
        heading = chip(unit.id) + " " + self.prose.inline(unit.title)
        stop = self.next_heading[unit.line]
        text = self.prose.between(unit.line, min(unit.end + 1, stop))
        card = _CARD.format(
            id=self.ids[unit.line],
            struck=" struck" if unit.struck else "",
            open="" if unit.struck or self.folded else " open",
            level=level,
            heading=Markup("<del>{}</del>").format(heading) if unit.struck else heading,
            note="struck" if unit.struck else shortened(", ".join(unit.criteria), 40),
            body=text
            + lines(self._section(child) for child in node.children if child.section.line <= unit.end),
        )
        later = (self._section(child) for child in node.children if child.section.line > unit.end)
        return card + self.prose.between(unit.end, stop) + lines(later)

    def _link(self, node: _Node) -> Link:
        """Below the top level, only units, approaches and what holds them are listed."""
        line, unit = node.section.line, self.units.get(node.section.line)
        label = shortened(self._plain(f"{unit.id} {unit.title}" if unit else node.section.title), 48)
        links = [(child.section.line, self._link(child)) for child in node.children]
        listed = [link for at, link in links if link.children or at in self.units or at in self.approaches]
        shown = Markup("<del>{}</del>").format(label) if unit and unit.struck else label or "Untitled"
        return Link(self.ids[line], shown, listed)

    def _plain(self, title: str) -> str:
        return self.prose.inline(title).striptags()


def _tree(sections: list[Section]) -> list[_Node]:
    top: list[_Node] = []
    for section in sections:
        siblings = top
        while siblings and siblings[-1].section.level < section.level:
            siblings = siblings[-1].children
        siblings.append(_Node(section, []))
    return top


def _unique_ids(names: dict[int, str]) -> dict[int, str]:
    """An id for each line. The first to ask for a name gets it, and no name holds an underscore."""
    used = Counter(_FRAME_IDS)
    ids = {}
    for line, name in names.items():
        slug = words(name).replace(" ", "-") or "section"
        used[slug] += 1
        ids[line] = slug if used[slug] == 1 else f"{slug}_{used[slug]}"
    return ids
