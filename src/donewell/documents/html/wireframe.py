"""Grey boxes from a few lines of text: a line is a row, and `|` parts its boxes."""

import re

from markupsafe import Markup

from donewell.documents.html.shell import lines

CAPTION = "Wireframe: directional, not the spec."
# How each shape is typed. The first that fits wins.
SHAPES = {"title": ("#", ""), "button": ("[", "]"), "field": ("", "___"), "box": ("", "")}
_WIDTH = re.compile(r"\*([1-9])$")
_FIGURE = Markup('<figure class="wireframe"><div>\n{}\n</div><figcaption>{}</figcaption></figure>\n')


def wireframe(text: str, caption: str) -> Markup:
    rows = [row.strip().strip("|").split("|") for row in text.split("\n") if row.strip()]
    drawn = (Markup('<div class="row">{}</div>').format(lines(map(_box, row))) for row in rows)
    return _FIGURE.format(lines(drawn), f"{caption} — {CAPTION}" if caption else CAPTION)


def _box(text: str) -> Markup:
    width = _WIDTH.search(text.strip())
    text = _WIDTH.sub("", text.strip()).strip()
    shape = next(
        name for name, (start, end) in SHAPES.items() if text.startswith(start) and text.endswith(end)
    )
    start, end = SHAPES[shape]
    label = text.lstrip(start).rstrip(end).strip()
    return Markup('<div class="{}" style="flex-grow: {}">{}</div>').format(
        shape, width[1] if width else 1, label
    )
