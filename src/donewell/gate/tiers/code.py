"""Splits a file into code, strings and comments, so that a rule can say which it means.

This is a scanner and no parser: it is quick, and it serves languages that have no grammar here.
"""

import re
from typing import NamedTuple

from donewell.gate.syntax import inline_test_lines

DIRECTIVE = re.compile(r"^(?://go:|// \+build|/// <reference|#!).*")  # a compiler or a shell obeys these
_QUOTED = r""""(?:\\.|[^"\\\n]++)*+"?|'(?:\\.|[^'\\\n]++)*+'?"""
_TRIPLE_QUOTED = r"""\"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z)|'''(?:\\.|[^\\])*?(?:'''|\Z)"""
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_SLASHES = rf"//[^\n]*|{_BLOCK_COMMENT}"
_HASH = r"(?<!\S)#[^\n]*"
_SCRIPT = (_SLASHES, rf"{_QUOTED}|`(?:\\.|[^`\\]++)*+`?|/(?:(?<=[(,=:]/)|(?<=[(,=:&|] /))(?:\\.|[^/\\\n])++/")
# language: the patterns of a comment and of a string
_SYNTAX = {
    "python": (r"#[^\n]*", f"{_TRIPLE_QUOTED}|{_QUOTED}"),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT),
    "go": (_SLASHES, rf"{_QUOTED}|`[^`]*+`?"),
    "rust": (_SLASHES, r"""\br(?P<fence>#*)".*?(?:"(?P=fence)|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])'"""),
    "c-like": (_SLASHES, f"{_TRIPLE_QUOTED}|{_QUOTED}"),
    **dict.fromkeys(("shell", "ruby", "config"), (_HASH, _QUOTED)),
    "sql": (rf"--[^\n]*|{_BLOCK_COMMENT}", _QUOTED),
    "style": (_BLOCK_COMMENT, _QUOTED),
    "markup": (r"<!--.*?(?:-->|\Z)|\{#\s.*?(?:#\}|\Z)", _QUOTED),
}
_OPENS = r"""(?=[-#/<{"'`r])"""  # the first character of any of these: a quick way past all others
_LONGEST_STRING = 2000
_LAYOUT = b" \t\n\r\f'\"(),;\\"


class Line(NamedTuple):
    number: int
    text: str  # without comments and docstrings
    code: str  # with its strings emptied too
    strings: list[str]  # the whole of each string that touches the line
    gist: bytes  # its text, squeezed


def squeezed(text: str) -> bytes:
    """Without whatever a formatter may add or take away. Bytes drop characters ten times as fast."""
    return text.encode(errors="replace").translate(None, _LAYOUT)


class Scanned:
    """A file's lines. Comments, docstrings and inline tests leave theirs empty."""

    def __init__(self, language: str | None, source: str) -> None:
        text, code, self._strings = _scan(language, source)
        self.texts, self._codes = text.split("\n"), code.split("\n")
        for number in inline_test_lines(language, source):
            self.texts[number - 1] = ""

    def filled(self, numbers: range) -> list[Line]:
        """Those of these lines that hold more than layout."""
        return [
            Line(number, text, self._codes[number - 1], self._strings.get(number, []), gist)
            for number, text in enumerate(self.texts[numbers.start - 1 : numbers.stop - 1], numbers.start)
            if (gist := squeezed(text)).strip(b"{}[]")
        ]


def _scan(language: str | None, source: str) -> tuple[str, str, dict[int, list[str]]]:
    if language not in _SYNTAX:
        return source, source, {}
    comment, string = _SYNTAX[language]
    text, code = [], []
    strings: dict[int, list[str]] = {}
    position, line, depth = 0, 1, 0
    for match in re.finditer(f"{_OPENS}(?:(?P<comment>{comment})|{string})", source, re.DOTALL):
        found, is_comment = match[0], match.lastgroup == "comment"
        between, breaks = source[position : match.start()], "\n" * found.count("\n")
        line += between.count("\n")
        if language == "python":
            depth += sum(map(between.count, "([{")) - sum(map(between.count, ")]}"))
        if is_comment and DIRECTIVE.match(found):
            text += [between, found]
            code += [between]
        elif is_comment or (language == "python" and depth == 0 and _stands_alone(match)):
            between = between if is_comment else between.rstrip("rRuU")
            text += [between, breaks]
            code += [between, breaks]
        else:
            text += [between, found]
            code += [between, '""', breaks]
            content = found[:_LONGEST_STRING].strip("'\"`")
            for number in range(line, line + len(breaks) + 1):
                strings.setdefault(number, []).append(content)
        position, line = match.end(), line + len(breaks)
    return "".join([*text, source[position:]]), "".join([*code, source[position:]]), strings


def _stands_alone(string: re.Match[str]) -> bool:
    """Whether a Python string is a statement of its own, as a docstring is."""
    before = string.string[max(0, string.start() - 100) : string.start()]
    after = string.string[string.end() : string.end() + 100].lstrip(" ")
    head, _, indent = before.rpartition("\n")
    return not indent.rstrip("rRuU").strip() and not head.endswith("\\") and after[:1] in ("", "\n", "#")
