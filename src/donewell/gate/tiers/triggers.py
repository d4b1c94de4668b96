"""Looks for each risk in the lines that a change wrote."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from donewell.gate.tiers import Signal
from donewell.gate.tiers.code import Line
from donewell.gate.tiers.edits import Edit
from donewell.gate.tiers.risks import RISKS, Risk

_LOOKS_ONLY = ("style", "markup")
_IMPORT = re.compile(
    r"""\s*(?:from|import|use) ([\w.]+)(?=$|[:;]|, *[\w.]+$| import| as)|\t(?:\w+ )?"([\w./-]+)"$"""
    r"""|(?:import .*?|(?:export .*?|\}) from |(?:const|let|var) [^=]*= require\()['"]([^'"]+)['"]\)?;?$"""
)
_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|[^\w\s]|\s")
_LONGEST_LINE = 2000


class _View(NamedTuple):
    """A line in each of the forms that a risk has a pattern for."""

    number: int
    names: str
    code: str
    text: str
    strings: list[str]
    imports: str


def triggers_in(edits: list[Edit]) -> Iterator[Signal]:
    """The first place at which each risk shows."""
    sources = [edit for edit in edits if edit.is_source and edit.file.language not in _LOOKS_ONLY]
    views = [(edit, *_views(edit)) for edit in sources]
    for risk in RISKS if sources else ():
        if where := next(_places(risk, views), None):
            yield risk.signal(where)


def _places(risk: Risk, views: list[tuple[Edit, list[_View], list[_View]]]) -> Iterator[str]:
    for edit, added, _ in views:
        yield from (f"at {edit.file.path}:{number}" for number in _lines_showing(risk, added))
    for edit, _, removed in views:
        if risk.counts_when_removed and next(_lines_showing(risk, removed), None):
            yield f"code removed from {edit.file.path}"
        if (
            risk.paths
            and (edit.added or edit.removed)
            and re.search(rf"(^|/)({risk.paths})[/._]", edit.file.path)
        ):
            yield f"in {edit.file.path}"


def _lines_showing(risk: Risk, views: list[_View]) -> Iterator[int]:
    return (view.number for view in views if _shows(risk, view))


def _shows(risk: Risk, view: _View) -> bool:
    return (
        _has(view.names, risk.names, r"\b(?:{})\b")
        or _has(view.code, risk.code)
        or _has(view.text, risk.text)
        or _has(view.imports, risk.imports, r"^(?:{})(?:[./]|$)")
        or any(_string_has(string, risk.strings) for string in view.strings)
    )


def _has(text: str, pattern: str, frame: str = "{}") -> bool:
    return bool(text and pattern and _compiled(pattern, frame).search(text))


_string_has = lru_cache(maxsize=64)(_has)  # a long string is on many lines


@cache
def _compiled(pattern: str, frame: str) -> re.Pattern[str]:
    """Compiling all the patterns takes longer than searching a small change."""
    return re.compile(frame.format(pattern))


def _views(edit: Edit) -> tuple[list[_View], list[_View]]:
    """The added lines and the removed ones. Rewording an import does not make it new."""
    added, removed = (
        [_view(line, edit.file.language) for line in lines] for lines in (edit.added, edit.removed)
    )
    kept = {view.imports for view in added} & {view.imports for view in removed} - {""}
    return [view for view in added if view.imports not in kept], [
        view for view in removed if not view.imports
    ]


def _view(line: Line, language: str | None) -> _View:
    code, text = line.code[:_LONGEST_LINE], line.text[:_LONGEST_LINE]
    if language == "sql":
        return _View(line.number, "", "", "", [text.upper()], "")
    if imported := _IMPORT.match(text) if code.strip() else None:
        package = imported[imported.lastindex or 0].removeprefix("node:")
        return _View(line.number, "", code, "", [], package)
    return _View(
        line.number,
        " ".join(_WORD.findall(code)).lower(),
        code,
        text if code.strip() else "",
        line.strings,
        "",
    )
