"""Looks for each risk in the lines that a change wrote."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from donewell.gate.tiers import Signal
from donewell.gate.tiers.code import Line
from donewell.gate.tiers.edits import Edit
from donewell.gate.tiers.risks import RISKS, Risk

_LOOKS_ONLY = ("style", "markup")
_IMPORT = re.compile(
    r"""^\s*(?:from|import|use)\s+([\w.]+)(?=$|[:,;]| import| as)"""
    r"""|\b(?:from|import|require\()\s*['"]([^'"]+)['"]"""
    r"""|^\t(?:\w+ )?"([\w./-]+)"$"""
)
_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|[^\w\s]|\s")
_LONGEST_LINE = 2000


class _View(NamedTuple):
    """A line in each of the forms that a risk has a pattern for."""

    number: int
    names: str
    code: str
    strings: list[str]
    imports: list[str]


def triggers_in(edits: list[Edit]) -> Iterator[Signal]:
    """The first place at which each risk shows."""
    sources = [edit for edit in edits if edit.is_source and edit.file.language not in _LOOKS_ONLY]
    views = [(edit, _views(edit, edit.added), _views(edit, edit.removed)) for edit in sources]
    for risk in RISKS if sources else ():
        if where := next(_places(risk, views), None):
            yield risk.signal(where)


def _places(risk: Risk, views: list[tuple[Edit, list[_View], list[_View]]]) -> Iterator[str]:
    for edit, added, _ in views:
        yield from (f"at {edit.file.path}:{number}" for number in _lines_showing(risk, added))
    for edit, added, removed in views:
        if risk.counts_when_removed and next(_lines_showing(risk, removed), None):
            yield f"code removed from {edit.file.path}"
        if risk.paths and (added or removed) and re.search(rf"(^|/)({risk.paths})[/._]", edit.file.path):
            yield f"in {edit.file.path}"


def _lines_showing(risk: Risk, views: list[_View]) -> Iterator[int]:
    if not views:
        return
    names = risk.names and re.compile(rf"\b(?:{risk.names})\b").search
    code = risk.code and re.compile(risk.code).search
    strings = risk.strings and re.compile(risk.strings).search
    imports = risk.imports and re.compile(risk.imports).fullmatch
    for view in views:
        if (
            (names and names(view.names))
            or (code and code(view.code))
            or (strings and any(map(strings, view.strings)))
            or (imports and any(map(imports, view.imports)))
        ):
            yield view.number


def _views(edit: Edit, lines: list[Line]) -> list[_View]:
    return [_view(line, edit.file.language) for line in lines]


def _view(line: Line, language: str | None) -> _View:
    code, text = line.code[:_LONGEST_LINE], line.text[:_LONGEST_LINE]
    if language == "sql":
        return _View(line.number, "", "", [text.upper(), "SELECT * FROM"], [])
    imports = [name for match in _IMPORT.findall(text) for name in match if name] if code.strip() else []
    names = " ".join(_WORD.findall(code)).lower()
    return _View(line.number, names, code, line.strings, imports)
