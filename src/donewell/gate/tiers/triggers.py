"""Looks for each risk in the lines that a change wrote."""

import re
from collections.abc import Iterator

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

_Row = tuple[Edit, Line, str]  # the last is the package that the line imports, if any


class _Views:
    """Lines in each of the forms that a risk has a pattern for. A form is one text, searched in one go."""

    def __init__(self, rows: list[_Row]) -> None:
        self._rows = rows
        self._strings: dict[str, int] = {}  # with the first row that each is on
        codes, named, texts = [], [], []
        for index, (edit, line, package) in enumerate(rows):
            is_sql = edit.file.language == "sql"
            code, text = "" if is_sql else line.code[:_LONGEST_LINE], line.text[:_LONGEST_LINE]
            codes.append(code)
            named.append("" if package else code)
            texts.append(text if code.strip() and not package else "")
            for string in [text.upper()] if is_sql else [] if package else line.strings:
                self._strings.setdefault(string, index)
        self._names = " ".join(_WORD.findall("\n".join(named))).lower()
        self._code, self._text = "\n".join(codes), "\n".join(texts)
        self._imports = "\n".join(package for *_, package in rows)

    def first_showing(self, risk: Risk) -> _Row | None:
        found = [
            *_first_row(self._names, risk.names, r"\b(?:{})\b"),
            *_first_row(self._code, risk.code),
            *_first_row(self._text, risk.text),
            *_first_row(self._imports, risk.imports, r"^(?:{})(?:[./]|$)"),
        ]
        if risk.strings and self._strings:
            string = next(filter(re.compile(risk.strings).search, self._strings), None)
            found += [] if string is None else [self._strings[string]]
        return self._rows[min(found)] if found else None


def triggers_in(edits: list[Edit]) -> Iterator[Signal]:
    """The first place at which each risk shows."""
    sources = [edit for edit in edits if edit.is_source and edit.file.language not in _LOOKS_ONLY]
    rows = [_rows(edit) for edit in sources]
    added, removed = (_Views([row for sides in rows for row in sides[side]]) for side in (0, 1))
    for risk in RISKS if sources else ():
        if where := _place(risk, sources, added, removed):
            yield risk.signal(where)


def _place(risk: Risk, sources: list[Edit], added: _Views, removed: _Views) -> str | None:
    if row := added.first_showing(risk):
        return f"at {row[0].file.path}:{row[1].number}"
    if risk.counts_when_removed and (row := removed.first_showing(risk)):
        return f"code removed from {row[0].file.path}"
    paths = (edit.file.path for edit in sources if risk.paths and (edit.added or edit.removed))
    return next((f"in {path}" for path in paths if re.search(rf"(^|/)({risk.paths})[/._]", path)), None)


def _first_row(form: str, pattern: str, frame: str = "{}") -> list[int]:
    """One index or none. An empty form is not worth the time that its pattern takes to compile."""
    found = re.search(frame.format(pattern), form, re.MULTILINE) if pattern and form.strip() else None
    return [form.count("\n", 0, found.start())] if found else []


def _rows(edit: Edit) -> tuple[list[_Row], list[_Row]]:
    """The added lines and the removed ones. Rewording an import does not make it new."""
    added, removed = ([(edit, line, _package(line)) for line in side] for side in (edit.added, edit.removed))
    known = {package for *_, package in removed} - {""}
    return [row for row in added if row[2] not in known], [row for row in removed if not row[2]]


def _package(line: Line) -> str:
    imported = _IMPORT.match(line.text[:_LONGEST_LINE]) if line.code.strip() else None
    return imported[imported.lastindex or 0].removeprefix("node:") if imported else ""
