"""Finds the place that a bullet points at, in a change or in a plan."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

from donewell.documents.model import Criterion, Document, Unit
from donewell.documents.text import DASHES, words
from donewell.project.change import Change, ChangedFile, lines_of
from donewell.review.remarks import CODE, PLAN, Fault, Ladder

_LINE = rf"(?: ?: ?L?|#L|,? \(?(?:at )?lines? )(\d{{1,9}})(?:(?:[{DASHES}:]|\.\.|, ?)L?\d+)*+\)?"
_CITATION = re.compile(
    rf"`([^`\n]{{1,300}}?)(?:{_LINE}`|`\*{{0,2}}{_LINE})"
    rf"|(?<![\w./\\@~+-])((?:[A-Z]:)?[\w./\\@~+-]{{1,300}}+){_LINE}"
    r"|[Ll]ines? (\d{1,9})(?:-\d+)? (?:of|in) `?([^`\s,:]{1,300})`?"
)
_KEY = re.compile(r"(?<![A-Za-z0-9])(U|AC)-?(\d{1,6})(?![A-Za-z0-9])", re.IGNORECASE)
_LEAD = re.compile(rf"\W{{0,3}}?(?:`([^`\n]++)`|\*\*([^*\n]++)\*\*)|([^\n]{{1,200}}?)(?::|  | [{DASHES}] |$)")
_DRESS = " *_[(|"
_CONTEXT = 3  # lines around an edit that a diff shows


class Place(NamedTuple):
    path: str
    line: int
    anchor: str
    off_diff: bool = False


class Reading(NamedTuple):
    place: Place | Fault
    text: str  # without the anchor that opened it
    opens_with_anchor: bool


class Anchors(Protocol):
    @property
    def ladder(self) -> Ladder: ...

    def locate(self, texts: list[str]) -> list[Reading]: ...


class _Citation(NamedTuple):
    path: str
    line: int
    rest: str | None  # what follows, if the citation opens the text


class CodeAnchors:
    """`path:line` resolves if the reviewed tree has that line, or the change removed it."""

    ladder = CODE

    def __init__(self, change: Change, folder: str = "") -> None:
        self.change = change
        self.folder = folder  # in which the reviewers worked, from the root

    def locate(self, texts: list[str]) -> list[Reading]:
        cited = [list(_citations(text)) for text in texts]
        spellings = {path: self._spellings(path) for path in {item.path for items in cited for item in items}}
        meant = {path for paths in spellings.values() for path in paths}
        files = self._changed_among(meant)
        lengths = self._lengths(meant, files)
        readings = []
        for text, items in zip(texts, cited, strict=True):
            rest = items[0].rest if items else None
            places = (
                _place(files.get(path), path, item.line)
                for item in (items if rest is None else items[:1])
                for path in [path for path in spellings[item.path] if path in lengths][:1]
                if 0 < item.line <= lengths[path]
            )
            if place := next(places, None):
                readings.append(Reading(place, rest or text, rest is not None))
            else:
                readings.append(Reading("not found" if items else "no anchor", text, rest is not None))
        return readings

    def _changed_among(self, paths: set[str]) -> dict[str, ChangedFile]:
        """A renamed file answers to both its names."""
        cited = [f for f in self.change.files if f.path in paths or (f.old and f.old.path in paths)]
        files = self.change.only(cited).files
        return {file.old.path: file for file in files if file.old} | {file.path: file for file in files}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for file in self.change.files:
            named.setdefault(posixpath.basename(file.path), []).append(file.path)
        return named

    def _spellings(self, written: str) -> list[str]:
        """The paths from the root that it may mean, the likeliest first."""
        root = self.change.repo.root.replace("\\", "/")
        path = posixpath.normpath(written.strip().replace("\\", "/")).removeprefix(f"{root}/")
        namesakes = self._by_name.get(posixpath.basename(path), [])
        shortened = [full for full in namesakes if full.endswith(f"/{path}")]
        lengthened = sorted((full for full in namesakes if path.endswith(f"/{full}")), key=len)
        paths = [
            path,
            posixpath.normpath(posixpath.join(self.folder, path)),
            *([path[2:]] if path.startswith(("a/", "b/")) else []),
            *(shortened if len(shortened) == 1 else []),
            *(lengthened[-1:] if path.startswith("/") else []),
        ]
        return [path for path in dict.fromkeys(paths) if not path.startswith(("/", ".."))]

    def _lengths(self, paths: set[str], changed: dict[str, ChangedFile]) -> dict[str, int]:
        """The last line that may be cited, of each path that is a file."""
        change, lengths = self.change, {}
        names = sorted(paths - changed.keys())
        for path, text in change.read(change.tree, self._files_among(names)).items():
            lengths[path] = max(1, len(lines_of(text)))
        for path in paths & changed.keys():
            lengths[path] = max(1, len(lines_of(changed[path].new_text)), *changed[path].removed_lines)
        return lengths

    def _files_among(self, names: list[str]) -> list[str]:
        if not names:
            return []
        asked = "".join(f"{self.change.tree}:{name}\n" for name in names).encode(errors="replace")
        kinds = self.change.repo.git("cat-file", "--batch-check=%(objecttype)", stdin=asked).split("\n")
        return [name for name, kind in zip(names, kinds, strict=False) if kind == "blob"]


def _place(file: ChangedFile | None, path: str, line: int) -> Place:
    if not file:
        return Place(path, line, f"{path}:{line}", off_diff=True)
    spans = (range(hunk.added.start - _CONTEXT, hunk.added.stop + _CONTEXT) for hunk in file.hunks)
    is_whole = not (file.old and file.new_text)
    touched = is_whole or any(line in span for span in spans) or line > len(lines_of(file.new_text))
    return Place(file.path, line, f"{file.path}:{line}", off_diff=not touched)


class PlanAnchors:
    """A heading, a live unit or a live criterion. A unit and the section around it are two places."""

    ladder = PLAN

    def __init__(self, plan: Document) -> None:
        self.plan = plan
        keyed: list[Unit | Criterion] = [*plan.units, *plan.struck_criteria, *plan.criteria]
        self._struck = {unit.line for unit in plan.units if unit.struck}
        self._struck |= {criterion.line for criterion in plan.struck_criteria}
        self._names = {section.line: section.title for section in plan.sections}
        self._names |= {item.line: item.id for item in keyed}
        self._keys = {item.id: item.line for item in sorted(keyed, key=lambda i: i.line not in self._struck)}
        self._titles: dict[str, int] = {}
        for section in sorted(plan.sections, key=lambda section: section.level):
            for title in (section.title, re.split(rf":| [{DASHES}] ", section.title)[0]):
                self._titles.setdefault(_plain(title), section.line)
        for unit in plan.units:
            self._titles.setdefault(_plain(unit.title), unit.line)

    def locate(self, texts: list[str]) -> list[Reading]:
        return [self._locate(text) for text in texts]

    def _locate(self, text: str) -> Reading:
        lead = _LEAD.match(text)
        named = (lead[1] or lead[2] or lead[3]) if lead else ""
        rest = _after(text, lead.end()) if lead else text
        is_dressed = bool(lead and not lead[3])
        line = self._line_of(named)
        is_anchor = bool(lead and lead[1])  # bold words may as well be the finding's title
        if not line and not is_anchor and (key := _KEY.search(text)):
            named, rest, line = key[0], text, self._line_of(key[0])
        opens = is_dressed or bool(line and rest != text) or bool(_KEY.match(text))
        if not line:
            return Reading("not found" if is_dressed or _KEY.search(named) else "no anchor", text, opens)
        if line in self._struck:
            return Reading("struck", text, opens)
        place = Place(self.plan.path, self.plan.file_line(line), self._names[line])
        return Reading(place, rest or text, opens)

    def _line_of(self, named: str) -> int | None:
        if line := self._titles.get(_plain(named)):
            return line
        if key := _KEY.search(named):
            return self._keys.get(f"{key[1].upper()}{int(key[2])}")
        cited = next(_citations(f"`{named}`"), None)
        if cited and posixpath.basename(cited.path) == posixpath.basename(self.plan.path):
            return self._around(cited.line)
        innermost = re.split(r" [>\u203a\u2192/] |#", named)[-1]
        return self._titles.get(_plain(re.sub(r"(?i)^(section|heading)\W+| section$", "", innermost)))

    def _around(self, file_line: int) -> int | None:
        """The criterion on a line of the file, or else the unit or the section that holds the line."""
        plan = self.plan
        if not 0 < file_line <= plan.file_line(len(lines_of(plan.text))):
            return None
        criteria = [item.line for item in (*plan.criteria, *plan.struck_criteria)]
        headings = [section.line for section in plan.sections if plan.file_line(section.line) <= file_line]
        on_it = [line for line in criteria if plan.file_line(line) == file_line]
        return next(iter(on_it or headings[-1:]), None)


def _plain(title: str) -> str:
    return words(title).lstrip("0123456789 ")


def _citations(text: str) -> Iterator[_Citation]:
    for found in _CITATION.finditer(text[:2000]):
        path = found[1] or found[4] or found[7]
        line = int(found[2] or found[3] or found[5] or found[6])
        is_bare_word = not found[1] and not re.search(r"[A-Za-z_][./\\]\w|^\.\w|file$", path)
        if not is_bare_word:
            opens = not text[: found.start()].strip(_DRESS)
            yield _Citation(path, line, _after(text, found.end()) if opens else None)


def _after(text: str, end: int) -> str:
    """What follows an anchor, without the dress that closed it or the mark that set it off."""
    rest = re.sub(r"^(?:\]\([^)\s]*+\)|[\])])?[*_]{0,2}(?: *+[(\[][ ,;]*+[)\]])?", "", text[end:])
    return re.sub(rf"^(?: *+[{DASHES}:,.;|\u2192]++(?=\s|$))*+", "", rest).strip(" \n|")
