"""The frame and the look of every page: one file, no script, and nothing fetched.

Build HTML with `Markup("<p>{}</p>").format(text)`. Whatever is not Markup is escaped on the way in.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

_STYLE = Path(__file__).with_name("page.css")
# A second line of defence: the browser itself refuses scripts and requests.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_PAGE = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
{nav}
<main id="content">
{body}
<footer>{footer}</footer>
</main>
</body>
</html>
""")
_NAV = Markup("""<a class="skip chrome" href="#content">Skip to the content</a>
<nav aria-label="Contents">
{}
</nav>""")


class Link(NamedTuple):
    anchor: str  # the id of an element in the body
    label: str
    children: Sequence["Link"] = ()


def page(title: str, body: str, nav: Sequence[Link] = (), footer: str = "", css: str = "") -> str:
    """`body` brings its own `<h1>`. `css` is ours, and follows the common style."""
    style = Markup(_STYLE.read_text(encoding="utf-8") + css)
    contents = _NAV.format(_links(nav)) if nav else ""
    filled = _PAGE.format(
        policy=Markup(_POLICY), title=title, style=style, nav=contents, body=body, footer=footer
    )
    return str(filled)


def lines(parts: Iterable[str]) -> Markup:
    return Markup("\n").join(parts)


def chip(text: str) -> Markup:
    """A small badge, for an id or a state."""
    return Markup('<span class="id-chip">{}</span>').format(text)


def _links(links: Sequence[Link]) -> Markup:
    item = Markup('<li><a href="#{}">{}</a>{}</li>')
    items = (item.format(link.anchor, link.label, _links(link.children)) for link in links)
    return Markup("<ul>\n{}\n</ul>").format(lines(items)) if links else Markup()
