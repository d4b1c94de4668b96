"""Reads `docs/backlog.md` as people write it, and edits it without touching a byte of theirs.

SessionStart loads this to see whether anything is queued, so it needs no installed package.
"""

import os
import re
from collections.abc import Iterator

from donewell.flow.parallel.asks import key_of
from donewell.project.errors import DwError
from donewell.project.snapshot import BACKLOG

MAX_BYTES = 2_000_000
_NEW_FILE = "# Backlog\n\nThe top ask is next. Edit and reorder freely.\n"
_BULLET = re.compile(r"( {0,3})([-*+\u2022]|\d{1,9}[.)])(\s+)(?:\[([ \xa0xX]?)\](?:\s+|$))?")
_RULE = re.compile(r" {0,3}([-*_=])( *\1){2,}\s*$")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BLOCK_ENDS = {"```": "```", "~~~": "~~~", "<!--": "-->"}
_MARK = re.compile(r" ?\(item (\d{3,}-[a-z0-9-]+)\)")
_NOT_QUEUED = re.compile(
    r"\W*(done|completed?|finished|shipped|released|closed|archived?|dropped|rejected|cancell?ed|won.?t \w+"
    r"|icebox|someday|on hold|blocked|in[ -](progress|flight|review)|doing|notes?)\W*(\(.*\)|\d[\d /-]*)?$",
    re.IGNORECASE,
)
_QUEUED = re.compile(
    r"\W*(queued?|to[ -]?do|open|new|ready|next|backlog|planned|pending)?\W*$", re.IGNORECASE
)
_ASK_COLUMNS = ("ask", "feature", "title", "task", "description", "item")
_CELL = re.compile(r"\|((?:\\.|[^|\\\r\n])*)")


class Entry:
    def __init__(self, line: int, text: str, *, is_closed: bool, column: int | None = None) -> None:
        self.line = self.last_line = line  # from 0
        self.text = text
        self.column = column  # where the ask ends, in a table's row
        self.is_closed = is_closed or text.startswith("~~")  # by a person: ticked, struck out or moved

    @property
    def ask(self) -> str:
        return _MARK.sub("", self.text).strip()

    @property
    def item(self) -> str | None:
        return found[1] if (found := _MARK.search(self.text)) else None

    @property
    def is_waiting(self) -> bool:
        return not self.is_closed and not self.item


class BacklogFile:
    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise DwError(
                f"{BACKLOG} is larger than {MAX_BYTES:,} bytes. Move finished asks to another file."
            )
        if b"\0" in content:
            raise DwError(f"{BACKLOG} is not UTF-8 text. Save it as UTF-8, then try again.")
        self.content = content
        self._lines = content.splitlines(keepends=True)
        self._newline = b"\r\n" if b"\r\n" in content else b"\n"
        self._ends_in_the_queue = True
        self.entries = [entry for entry in self._read() if entry.ask]

    @classmethod
    def of(cls, root: str) -> "BacklogFile":
        return cls(_content(root))

    def marked(self, entry: Entry, item: str) -> bytes:
        """The content, with an item's name after the ask."""
        line = self._lines[entry.line]
        end = len(line[: entry.column].rstrip())
        marked = line[:end] + f" (item {item})".encode() + line[end:]
        return b"".join([*self._lines[: entry.line], marked, *self._lines[entry.line + 1 :]])

    def extended(self, ask: str) -> bytes:
        """The content, with an ask at the end of the queue."""
        listed = [entry for entry in self.entries if not entry.is_closed]
        if listed and listed[-1].column is None:
            place, lead, bullet = listed[-1].last_line + 1, "", self._bullet_after(listed[-1])
        elif listed:
            place, lead, bullet = listed[-1].last_line + 1, "\n", "- "
        else:
            place, bullet = len(self._lines), "- "
            lead = "\n" if self._ends_in_the_queue else "\n## Queued\n\n"
            lead = lead if self.content.strip() else f"{_NEW_FILE}\n"
        before, after = b"".join(self._lines[:place]), b"".join(self._lines[place:])
        lead = lead if before.endswith((b"\n", b"\r")) or not before else f"\n{lead}"
        body = re.sub(r"\n(?=.)", "\n" + " " * len(bullet.partition("[")[0]), "\n".join(ask.splitlines()))
        content = before + f"{lead}{bullet}{body}\n".encode().replace(b"\n", self._newline) + after
        if not any(e.is_waiting and key_of(e.ask) == key_of(ask) for e in BacklogFile(content).entries):
            raise DwError(
                f"in {BACKLOG} that would not read as a queued ask. Begin it with a word, leave out "
                "`(item ...)`, and see that the file closes its comments and code blocks."
            )
        return content

    def _bullet_after(self, entry: Entry) -> str:
        found = _BULLET.match(self._lines[entry.line].decode("utf-8-sig", errors="replace"))
        assert found
        sign = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), found[2])
        return f"{found[1]}{sign} {'' if found[4] is None else '[ ] '}"

    def _read(self) -> Iterator[Entry]:
        lines = [line.decode("utf-8-sig", errors="replace").rstrip().expandtabs(4) for line in self._lines]
        entry: Entry | None = None
        indent, block_end, closed_level = 0, "", 0
        columns: list[str] = []
        for number, line in enumerate(lines):
            text = line.lstrip()
            is_indented = len(line) - len(text) >= indent
            if block_end:
                block_end = "" if block_end in line else block_end
            elif not text:
                columns = []
            elif entry and (is_indented or (number == entry.last_line + 1 and _is_prose(line))):
                entry.text += "\n" * (number - entry.last_line) + (line[indent:] if is_indented else text)
                entry.last_line = number
            elif (bullet := _BULLET.match(f"{line} ")) and not _RULE.match(line):
                is_closed = bool(closed_level) or bullet[4] in ("x", "X")
                entry, indent = Entry(number, line[bullet.end() :], is_closed=is_closed), len(bullet[1]) + 2
                yield entry
            else:
                entry = None
                block_end = "---" if (number, line) == (0, "---") else _opened_block(text)
                level, title = _heading(line, lines[number + 1 : number + 2])
                if level and (not closed_level or level <= closed_level):
                    closed_level = level if _NOT_QUEUED.match(title) else 0
                elif text.startswith("|") and not columns:
                    columns = [cell[1].strip(" *").lower() for cell in _CELL.finditer(text)]
                elif text.startswith("|") and text.strip("|-: "):
                    yield from self._row(number, columns, is_closed=bool(closed_level))
        self._ends_in_the_queue = not closed_level

    def _row(self, number: int, columns: list[str], *, is_closed: bool) -> Iterator[Entry]:
        raw = self._lines[number].decode(errors="surrogateescape")
        cells = dict(zip(columns, _CELL.finditer(raw), strict=False))
        if ask := next((cells[name] for name in _ASK_COLUMNS if name in cells), None):
            status = next((cells[name][1] for name in ("status", "state") if name in cells), "")
            yield Entry(
                number,
                ask[1].encode(errors="surrogateescape").decode(errors="replace").replace("\\|", "|").strip(),
                is_closed=is_closed or not _QUEUED.match(status),
                column=len(raw[: ask.end()].encode(errors="surrogateescape")),
            )


def may_hold(root: str, ask: str) -> bool:
    """A quick look, which spares most starts the reading of a long file."""
    return key_of(ask) in key_of(_content(root).decode(errors="replace"))


def _content(root: str) -> bytes:
    try:
        with open(os.path.join(root, BACKLOG), "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _is_prose(line: str) -> bool:
    starts_a_block = line.lstrip().startswith(("|", ">", "**", *_BLOCK_ENDS))
    return not (starts_a_block or _BULLET.match(f"{line} ") or _HEADING.match(line) or _RULE.match(line))


def _opened_block(text: str) -> str:
    """What ends the comment or the code that a line leaves open."""
    return next(
        (end for start, end in _BLOCK_ENDS.items() if text.startswith(start) and end not in text[3:]), ""
    )


def _heading(line: str, following: list[str]) -> tuple[int, str]:
    if found := _HEADING.match(line):
        return len(found[1]), found[2]
    if following and re.fullmatch("={3,}|-{3,}", following[0]):
        return (1 if "=" in following[0] else 2), line
    return (7, line) if re.fullmatch(r"\*\*[^*]+\*\*:?|\w[\w ']{0,20}:", line) else (0, "")
