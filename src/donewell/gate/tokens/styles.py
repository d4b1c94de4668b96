"""Finds the style declarations in a stylesheet, a template or a component."""

import re
from collections.abc import Iterator
from typing import NamedTuple

STYLESHEETS = (".css", ".scss", ".sass", ".less", ".pcss")
TEMPLATES = (".html", ".htm", ".vue", ".svelte", ".astro", ".jinja", ".j2", ".erb", ".hbs", ".tmpl")
SCRIPTS = (".js", ".jsx", ".mjs", ".ts", ".tsx")

# Comments, and what only looks like a value: addresses, text, interpolations and a variable's fallback.
_NO_VALUE = re.compile(
    r"/\*.*?(?:\*/|\Z)|(?<![:\w])//[^\n]*|\burl\([^)\n]*\)?|\"[^\"\n]*\"|'[^'\n]*'|[#$]\{[^{}]*\}"
    r"|\bvar\((?:[^()]|\([^()]*\))*\)",
    re.DOTALL,
)
_STATEMENT = re.compile(r"([^{};]*)([{};]|\Z)")
_DECLARATION = re.compile(r"\s*([$@]?[\w-]+)\s*:(.*)", re.DOTALL)
_EMBEDDED_CSS = re.compile(
    r"<style\b[^<>]*>(.*?)(?:</style>|\Z)|\b(?:css|styled[.(][\w.)]{1,60}|createGlobalStyle)`([^`]*)`"
    r"|(?<![:\w-])style=\"([^\"{]*)\"",
    re.DOTALL,
)
_STYLE_OBJECT = re.compile(r"\b(?:style|sx)=\{\{((?:[^{}]|\{[^{}]*\})*)\}|:style=\"\{([^\"]*)\"")
_OBJECT_ENTRY = re.compile(r"""['"]?\b([a-zA-Z-]+)['"]?\s*:\s*(?:(['"])([^'"\n]*)\2|(\d+)\s*(?=[,\n]|$))""")
_ASSIGNMENT = re.compile(r"""\.style\.(\w+)\s*=\s*(['"])([^'"\n]*)\2""")
_UTILITY = re.compile(
    r"(?<![\w])(p[xytrblse]?|m[xytrblse]?|gap(?:-[xy])?|[a-z]+)(?:-[a-z]{1,2})?-\[([^\]\s]{1,60})\]"
)
_UTILITIES = {
    **dict.fromkeys(("bg", "from", "via", "to"), "background"),
    **dict.fromkeys(("border", "ring", "outline", "divide"), "border"),
    **dict.fromkeys(("fill", "stroke", "accent", "caret", "decoration"), "color"),
    "rounded": "border-radius",
}


class Declaration(NamedTuple):
    offset: int  # of the value
    name: str
    value: str
    within: tuple[str, ...] = ()  # the selectors and at-rules around it, the outermost first
    is_utility: bool = False  # a Tailwind class with a value of its own


def declarations(path: str, text: str) -> Iterator[Declaration]:
    if path.endswith(STYLESHEETS):
        yield from _of_css(text.replace("\n", ";") if path.endswith(".sass") else text, 0)
    else:
        text = re.sub(r"(?s)<!--.*?(?:-->|\Z)|(?m:^[ \t]*(?://|\*|/\*)[^\n]*$(?<![{;}]))", _blank, text)
        for found in _EMBEDDED_CSS.finditer(text):
            yield from _of_css(found[found.lastindex or 0], found.start(found.lastindex or 0))
        yield from _of_scripts(text)
    yield from _of_utilities(text)


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _of_css(text: str, offset: int) -> Iterator[Declaration]:
    within: list[str] = []
    for statement in _STATEMENT.finditer(_NO_VALUE.sub(_blank, text)):
        if statement[2] == "{":
            within.append(
                " ".join(re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text[slice(*statement.span(1))]).split())
            )
            continue
        if found := _DECLARATION.match(statement[1]):
            start = offset + statement.start() + found.start(2)
            yield Declaration(start, found[1], found[2], tuple(within[:10]))
        if statement[2] == "}" and within:
            within.pop()


def _of_scripts(text: str) -> Iterator[Declaration]:
    """Only what is plainly a style. A colour for a canvas or a chart cannot be a CSS variable."""
    for style in _STYLE_OBJECT.finditer(text):
        for entry in _OBJECT_ENTRY.finditer(text, *style.span(style.lastindex or 0)):
            if entry[3]:
                yield Declaration(entry.start(3), _hyphenated(entry[1]), _NO_VALUE.sub(_blank, entry[3]))
            elif entry[4] and style[0].startswith("style"):  # in `sx`, a number counts the theme's units
                yield Declaration(entry.start(4), _hyphenated(entry[1]), f"{entry[4]}px")
    for found in _ASSIGNMENT.finditer(text):
        yield Declaration(found.start(3), _hyphenated(found[1]), _NO_VALUE.sub(_blank, found[3]))


def _of_utilities(text: str) -> Iterator[Declaration]:
    for found in _UTILITY.finditer(text) if "-[" in text else ():
        word, value = found[1], _NO_VALUE.sub(_blank, found[2].replace("_", " "))
        name = "padding" if re.fullmatch("[pm][xytrblse]?|gap.*|space", word) else _UTILITIES.get(word)
        if word == "text":
            name = "font-size" if value[0] in ".0123456789" else "color"
        if name:
            yield Declaration(found.start(2), name, value, is_utility=True)


def _hyphenated(name: str) -> str:
    return re.sub("[A-Z]", lambda letter: f"-{letter[0].lower()}", name)
