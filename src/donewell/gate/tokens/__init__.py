"""Notices colours and sizes that a change writes out, in a project that has design tokens for them."""

import bisect
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from donewell.gate.tokens.sources import NO_TOKENS_THERE, Token, is_apart, tokens_in
from donewell.gate.tokens.styles import SCRIPTS, STYLESHEETS, TEMPLATES, Declaration, declarations
from donewell.gate.tokens.values import COLOUR, LENGTH, Colour, colour_of, pixels_of
from donewell.project.change import Change, ChangedFile
from donewell.project.findings import Finding, counted, finding, listing
from donewell.project.folders import contains

_KINDS = {
    "colour": re.compile(r"(.*-)?color|background(-image)?|border(-[a-z-]+)?|outline|fill|stroke"),
    "space": re.compile(r"(margin|padding)(-[a-z-]+)?|((row|column|grid)-)?gap"),
    "font size": re.compile("font-size"),
    "radius": re.compile(r"border(-[a-z-]+)?-radius"),
}
_USES = {
    "color": "text|fg|foreground|ink",
    "background": "bg|background|surface|page",
    "border": "border|line",
}
_BLACK_AND_WHITE = (Colour(0, 0, 0), Colour(255, 255, 255))
_COMPUTED = re.compile(r"(?<![\w.-])(?!rgb|hsl|oklch|[\w-]*gradient)[\w.-]+\(")
_HAIRLINE_PIXELS = 2
_A_SCALE_HAS = 3  # with fewer values, a size that is none of them bypasses nothing
_CLOSE_COLOUR = 40
_MOST_LISTED = 10


class _Literal(NamedTuple):
    line: int
    written: str
    kind: str
    value: Colour | float
    declaration: Declaration

    @property
    def key(self) -> tuple[object, ...]:
        return self.declaration.name, self.value


def token_findings(change: Change) -> list[Finding]:
    files = [file for file in change.files if file.path.endswith((*STYLESHEETS, *TEMPLATES, *SCRIPTS))]
    written = _new_literals([file for file in files if not is_apart(file.path)])
    tokens = tokens_in(change) if written else []
    findings: dict[str, Finding] = {}
    for file, literals in written.items():
        at_hand = _at_hand(tokens, file)
        for literal in literals:
            if found := _judge(file.path, literal, at_hand):
                findings.setdefault(found.id, found)
    listed = list(findings.values())
    if rest := listed[_MOST_LISTED:]:
        places = listing(list(dict.fromkeys(found.path or "" for found in rest)))
        message = f"{counted(len(rest), 'more value')} in {places} bypass the design tokens"
        return [
            *listed[:_MOST_LISTED],
            finding("design-token/more", "notice", message, "Fix the listed ones first."),
        ]
    return listed


def _new_literals(files: list[ChangedFile]) -> dict[ChangedFile, list[_Literal]]:
    """What the change only moves or reformats does not count."""
    added = {file: _literals(file.path, file.new_text, file.added_lines) for file in files}
    if not any(added.values()):
        return {}
    removed = Counter(
        old.key for file in files for old in _literals(file.path, file.old_text, file.removed_lines)
    )
    new: dict[ChangedFile, list[_Literal]] = {}
    for file, literals in added.items():
        for literal in literals:
            removed[literal.key] -= 1
            if removed[literal.key] < 0:
                new.setdefault(file, []).append(literal)
    return new


def _literals(path: str, text: str, lines: set[int]) -> list[_Literal]:
    if not lines:
        return []
    line_ends = [found.start() for found in re.finditer("\n", text)]
    return [
        _Literal(line, found[0], kind, value, declaration)
        for declaration in declarations(path, text)
        for kind, found, value in _values(declaration)
        if (line := bisect.bisect_left(line_ends, declaration.offset + found.start()) + 1) in lines
    ]


def _values(declaration: Declaration) -> Iterator[tuple[str, re.Match[str], Colour | float]]:
    if declaration.name.startswith(("--", "$", "@")) or NO_TOKENS_THERE.search(" ".join(declaration.within)):
        return
    if _COMPUTED.search(declaration.value):  # in a sum or a mix, a value is only a correction
        return
    for kind in (kind for kind, names in _KINDS.items() if names.fullmatch(declaration.name.lower())):
        if kind == "colour":
            colours = ((found, colour_of(found[0])) for found in COLOUR.finditer(declaration.value))
            yield from ((kind, found, colour) for found, colour in colours if colour)
        else:
            sizes = ((found, pixels_of(found[0]) or 0) for found in LENGTH.finditer(declaration.value))
            yield from ((kind, found, pixels) for found, pixels in sizes if pixels > _HAIRLINE_PIXELS)


def _at_hand(tokens: list[Token], file: ChangedFile) -> list[Token]:
    """Those of the file's own package, and of any source that the file already draws on."""
    words = set(re.findall(r"var\(--[\w-]+|[$@][\w-]+", file.new_text))
    used = {token.path for token in tokens if token.name.removesuffix(")") in words}
    is_compiled = file.path.endswith((".scss", ".sass", ".less")) or re.search(
        r"lang=.(s[ac]|le)ss", file.new_text
    )
    return [
        token
        for token in tokens
        if contains(token.scope, file.path) or token.path in used
        if is_compiled or not token.name.startswith(("$", "@"))
    ]


def _judge(path: str, literal: _Literal, tokens: list[Token]) -> Finding | None:
    tokens = [token for token in tokens if token.kind == literal.kind]
    if not tokens:
        return None
    name = literal.declaration.name
    best = min(
        tokens, key=lambda each: (_distance(literal.value, each.value), -_suits(each, name), len(each.name))
    )
    if literal.value in _BLACK_AND_WHITE and _suits(best, name) < 0:
        return None  # many tokens are white by chance, and one for text would be wrong for a background
    distance = _distance(literal.value, best.value)
    if distance == 0:
        message, remedy = (
            f"`{literal.written}` is the value of a design token",
            f"Use `{best.name}`, from {best.path}.",
        )
    elif _may_be_its_own(literal.value, tokens):
        return None
    else:
        message = f"`{literal.written}` is no {literal.kind} of the design tokens"
        is_close = not isinstance(literal.value, Colour) or distance < _CLOSE_COLOUR
        nearest = f"Use the nearest, `{best.name}` ({best.written}), or add" if is_close else "Add"
        ((home, _),) = Counter(token.path for token in tokens).most_common(1)
        remedy = f"{nearest} a token to {best.path if is_close else home}."
    return finding("design-token", "notice", message, remedy, path=path, line=literal.line)


def _suits(token: Token, property_name: str) -> int:
    """1 when the token is named for this use, -1 when it is named for another, else 0."""
    uses = [use for use, words in _USES.items() if re.search(rf"\b({words})\b", token.name)]
    return 0 if not uses else 1 if property_name.partition("-")[0] in uses else -1


def _may_be_its_own(value: Colour | float, tokens: list[Token]) -> bool:
    if isinstance(value, Colour):
        return value.is_a_shade
    is_a_pill = value >= 99 and tokens[0].kind == "radius"
    return is_a_pill or len({token.value for token in tokens}) < _A_SCALE_HAS


def _distance(one: Colour | float, other: Colour | float) -> float:
    if isinstance(one, Colour) and isinstance(other, Colour):
        return one.distance(other)
    assert not isinstance(one, Colour) and not isinstance(other, Colour)
    return abs(one - other)
