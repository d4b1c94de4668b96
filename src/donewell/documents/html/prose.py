"""Renders the Markdown between two headings. Raw HTML stays text, and nothing is fetched."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from donewell.documents.html.shell import chip
from donewell.documents.html.wireframe import wireframe
from donewell.documents.model import Document
from donewell.documents.outline import Outline
from donewell.documents.text import DASHES, squeezed, tidy_lines

_EMBEDDED_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,", re.IGNORECASE)
_SAFE_LINK = re.compile(r"https?://|mailto:|(?!//)[^:/?#]*(?:[/?#]|$)", re.IGNORECASE)
_CRITERION_ID = re.compile(rf"(?:\[[ xX]\] )?AC-?\d+ ?(?:[:.)]|[{DASHES}]+)? ?", re.IGNORECASE)
_SEPARATOR = re.compile(rf"^ ?(?::|[{DASHES}]+ )")
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Prose:
    """`anchors` maps a squeezed name to its id in the page, and `criterion_ids` a line to its id."""

    def __init__(self, document: Document, anchors: dict[str, str], criterion_ids: dict[int, str]) -> None:
        self._anchors = anchors
        self._criterion_ids = criterion_ids
        self._criteria = {c.line: c.id for c in (*document.criteria, *document.struck_criteria)}
        self._blocks = {block.line: block for block in document.blocks}
        self._drawings = 0
        self._markdown = self._parser()
        self._lines = Outline(tidy_lines(document.text), document.front_end).lines
        self._bare_svg = {f.line: f for f in document.fences if self._lines[f.line - 1].startswith("<svg")}
        self._environment: dict[str, Any] = {}
        if "]: " in document.text:  # a link may be defined in a later section
            self._markdown.parse("\n".join(self._lines[document.front_end :]), self._environment)

    def inline(self, text: str) -> Markup:
        return Markup(self._markdown.renderInline(text, self._environment))

    def between(self, after: int, before: int) -> Markup:
        """The lines between these two, neither included."""
        if not (rows := self._rows(after + 1, min(before, len(self._lines) + 1))):
            return Markup()
        tokens = self._markdown.parse("\n".join(text for _, text in rows), self._environment)
        for index, token in enumerate(tokens):
            if token.type == "inline" and token.map:
                self._dress(rows[token.map[0]][0], tokens[max(index - 2, 0) : index], token.children or [])
        return Markup(self._markdown.renderer.render(tokens, self._markdown.options, self._environment))

    def _rows(self, line: int, stop: int) -> list[tuple[int, str]]:
        """Numbered lines, adjusted where the model reads them otherwise than CommonMark would."""
        rows: list[tuple[int, str]] = []
        while line < stop:
            if drawing := self._bare_svg.get(line):
                rows += [(line, text) for text in ("~~~~~~svg", *drawing.text.split("\n"), "~~~~~~")]
                line = drawing.end + 1
                continue
            text, block = self._lines[line - 1], self._blocks.get(line)
            if block and not block.listed and (block.label or line in self._criteria) and "|" not in text[:1]:
                rows.append((line, text[: len(text) - len(text.lstrip("> "))]))  # it starts a paragraph
            rows.append((line, text))
            line += 1
        return rows

    def _dress(self, line: int, openers: list[Token], children: list[Token]) -> None:
        """Mark up a criterion's id, a label such as `Verify:`, or a checkbox."""
        texts = [child for child in children if child.type == "text" and child.content]
        if not texts:
            return
        first, block = texts[0], self._blocks.get(line)
        holder = openers[0] if openers[0].type in ("list_item_open", "tr_open") else openers[-1]
        if line in self._criterion_ids and (found := _CRITERION_ID.match(first.content)):
            holder.attrs |= {"id": self._criterion_ids.pop(line), "class": "criterion"}
            if found.end() == len(first.content) and len(texts) > 1:  # as in `**AC1**: text`
                texts[1].content = _SEPARATOR.sub("", texts[1].content)
            _as_html(first, chip(self._criteria[line]) + " " + first.content[found.end() :])
        elif block and block.label:
            holder.attrs["class"] = block.label
            label, colon, rest = first.content.partition(":")
            if colon and first is children[0]:
                _as_html(first, Markup("<strong>{}:</strong>{}").format(label, rest))
        elif holder.type == "list_item_open" and (box := _CHECKBOXES.get(first.content[:4])):
            first.content = box + first.content[4:]

    def _parser(self) -> MarkdownIt:
        markdown = MarkdownIt("js-default", {"html": False})
        markdown.validateLink = _is_safe  # type: ignore[method-assign]
        markdown.renderer.rules.update(  # type: ignore[attr-defined]
            fence=self._fence,
            image=self._image,
            link_open=self._link,
            table_open=lambda *_: '<div class="scroll" tabindex="0"><table>\n',
            table_close=lambda *_: "</table></div>\n",
        )
        return markdown

    def _fence(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        text = tokens[index].content.removesuffix("\n")
        language, caption = tokens[index].info.strip().partition(" ")[::2]
        if language.lower() == "wireframe":
            return str(wireframe(text, caption.strip()))
        if language.lower() == "svg" and (figure := self._drawing(text, caption.strip())):
            return str(figure)
        code = Markup('<pre tabindex="0"><code class="language-{}">{}</code></pre>\n')
        return str(code.format(language, text))

    def _drawing(self, text: str, caption: str) -> Markup | None:
        from donewell.documents.html.svg import clean_svg

        self._drawings += 1
        if not (drawing := clean_svg(text, f"drawing_{self._drawings}_", caption)):
            return None
        below = Markup("<figcaption>{}</figcaption>").format(caption) if caption else ""
        return Markup('<figure class="drawing"><div>{}</div>{}</figure>\n').format(
            Markup(drawing.markup), below
        )

    def _image(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        source, alternative = str(tokens[index].attrs["src"]), tokens[index].content
        if _EMBEDDED_IMAGE.match(source):
            return str(Markup('<img src="{}" alt="{}">').format(source, alternative))
        # To load it would tell its server who reads the page.
        return str(Markup('<a href="{}">{}</a>').format(source, alternative or source))

    def _link(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        target = str(tokens[index].attrs["href"])
        if target.startswith("#"):
            name = squeezed(self._markdown.normalizeLinkText(target))
            target = f"#{self._anchors.get(name, target[1:])}"
        elif not re.match(r"https?:|mailto:|data:", target, re.IGNORECASE):
            target = re.sub(r":\d[\d-]*$", "", target)  # a browser cannot open `file.py:12`
        return str(Markup('<a href="{}">').format(target))


def _is_safe(url: str) -> bool:
    """The web, mail, a path or an embedded picture. markdown-it has already encoded blanks and controls."""
    is_cited_line = re.fullmatch(r"[^:]*\.\w+:\d[\d-]*", url) and not url.startswith("//")
    return bool(_SAFE_LINK.match(url) or is_cited_line or _EMBEDDED_IMAGE.match(url))


def _as_html(token: Token, markup: Markup) -> None:
    token.type, token.content = "html_inline", str(markup)
