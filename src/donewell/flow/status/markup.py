"""The small parts of the page. All text passes through `fill`, which keeps it text."""

from collections.abc import Iterable, Sequence
from typing import Literal

from markupsafe import Markup

from donewell.documents.html.shell import lines
from donewell.project.secrets import scrub
from donewell.project.secrets.personal import without_own_home
from donewell.project.terminal import legible

Tone = Literal["good", "bad", "wait", "busy", "none"]

_LONGEST_TEXT = 4_000
_MOST_ROWS = 100


def fill(template: str, *values: object) -> Markup:
    """The template is our own HTML. The page gets passed around, so text loses its secrets on the way in."""
    return Markup(template).format(*(each if isinstance(each, Markup) else _shown(each) for each in values))


def prose(text: str) -> Markup:
    """What stands between backticks is set as code."""
    pieces = _shown(text).split("`")
    if len(pieces) % 2 == 0:
        pieces[-2:] = ["`".join(pieces[-2:])]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(piece) if at % 2 and piece else piece for at, piece in enumerate(pieces))


def badge(text: str, tone: Tone) -> Markup:
    return fill('<span class="badge {}">{}</span>', tone, text)


def quiet(text: str) -> Markup:
    return fill('<p class="quiet">{}</p>', prose(text)) if text else Markup()


def row(mark: Markup, text: Markup, *notes: Markup) -> Markup:
    """A state, what it is about, and the details under that."""
    return fill("<li>{}<div><p>{}</p>{}</div></li>", mark, text, lines(filter(None, notes)))


def rows(entries: Sequence[Markup]) -> Markup:
    rest = len(entries) - _MOST_ROWS
    more = quiet(f"{rest:,} more are left out.") if rest > 0 else Markup()
    return fill('<ul class="rows">{}</ul>{}', lines(entries[:_MOST_ROWS]), more) if entries else Markup()


def folded(summary: str, body: Markup) -> Markup:
    return (
        fill('<details class="more"><summary>{}</summary>{}</details>', summary, body) if body else Markup()
    )


def verbatim(text: str) -> Markup:
    return fill('<pre class="said">{}</pre>', text.strip("\n")) if text.strip() else Markup()


def together(parts: Iterable[Markup]) -> Markup:
    return lines(filter(None, parts))


def _shown(value: object) -> str:
    text = without_own_home(scrub(str(value)[: 4 * _LONGEST_TEXT]))
    return legible(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")
