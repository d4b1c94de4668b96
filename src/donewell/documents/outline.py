"""Splits Markdown into sections, blocks and fences, in one pass.

A full Markdown parser takes longer to import than a command may run, and reports no line for a label.
"""

import re
from bisect import bisect_right

from donewell.documents.model import Block, Fault, Fence, Section
from donewell.documents.text import DASHES, without_code

_LABELS = {
    "verify": "verify",
    "files": r"files?(?:\(s\))?",
    "scenarios": "test scenarios?",
    "covers": "covers",
    "agents": "agents?",
    "shape": "code.shape decision",
    "gate": "(?:phase )?gate",
    "tradeoffs": "trade.?offs?",
    "risk": "(?:main )?risk",
}
_LABEL = re.compile(
    "[*_]{0,3}(?:"
    + "|".join(f"(?P<{name}>{spelling})" for name, spelling in _LABELS.items())
    + rf")(?:[*_]{{0,3}} ?:(?:[*_]{{1,3}}(?![^\s`]))?|[*_]{{0,3}} [{DASHES}] |[*_]{{2}}$)",
    re.IGNORECASE,
)
_CRITERION = re.compile(r"[*~]{0,4}AC-?\d+\*{0,2}:", re.IGNORECASE)
_MARGIN = re.compile(r"([ \t>]*)((?:[-*+•]|\d{1,4}[.)])\s+(?:\[[ xX]\]\s+)?)?")
_HEADING = re.compile(r" {0,3}(~~)?(#{1,6})(?:\s+|(?=U\d))(.*)")
_CLOSING_HASHES = re.compile(r" #+$")
_OPENING_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)\s*(.*)")
_RULE = re.compile(r"-{3,}|={3,}|\*{3,}|_{3,}")


class Outline:
    """`lines` ends up without comments and without the underlines of headings."""

    def __init__(self, lines: list[str], start: int = 0) -> None:
        self.lines = list(lines)
        self.blocks: list[Block] = []
        self.fences: list[Fence] = []
        self.faults: list[Fault] = []
        self._headings: list[tuple[int, int, str]] = []
        self._open: tuple[int, int, bool] | None = None  # the line, indent and listedness of `_parts`
        self._parts: list[str] = []
        index = start
        while index < len(lines):
            index = self._read(index) + 1
        self._close()
        self._block_lines = [block.line for block in self.blocks]
        self.sections = self._sections()

    def block_before(self, line: int) -> Block | None:
        index = bisect_right(self._block_lines, line)
        return self.blocks[index - 1] if index else None

    def _read(self, index: int) -> int:
        """Take in what starts at this line, and return the index of its last line."""
        if not self.lines[index]:
            self._close()
            return index
        if "<!--" in self.lines[index]:
            self._drop_comments(index)
        line = self.lines[index]
        margin = _MARGIN.match(line)
        assert margin
        text = line[margin.end() :]
        if not text:
            self._close()
        elif fence := _OPENING_FENCE.match(text):
            return self._fence(index, margin.end(), fence)
        elif line.startswith("<svg"):
            return self._drawing(index)
        elif heading := _HEADING.match(line):
            self._close()
            title = (heading[1] or "") + _CLOSING_HASHES.sub("", heading[3])
            self._headings.append((index + 1, len(heading[2]), title.strip()))
        elif _RULE.fullmatch(text):
            self._rule(index)
        else:
            if self._open and (margin[2] or text[0] == "|" or _LABEL.match(text) or _CRITERION.match(text)):
                self._close()
            self._open = self._open or (index + 1, len(margin[1].expandtabs(4)), bool(margin[2]))
            self._parts.append(text)
        return index

    def _close(self) -> None:
        if self._open:
            line, indent, listed = self._open
            text = " ".join(self._parts)
            label = _LABEL.match(text)
            name, value = (label.lastgroup or "", text[label.end() :].strip()) if label else ("", "")
            self.blocks.append(Block(line, text, indent, listed, name, value))
            self._open, self._parts = None, []

    def _rule(self, index: int) -> None:
        mark = self.lines[index][0]
        if mark in "=-" and self._open == (index, 0, False) and not _LABEL.match(self._parts[0]):
            self._headings.append((index, 1 if mark == "=" else 2, self._parts[0]))
            self._open, self._parts, self.lines[index] = None, [], ""
        self._close()

    def _fence(self, index: int, indent: int, opening: re.Match[str]) -> int:
        self._close()
        mark = opening[1]
        quoted = ">" in self.lines[index][:indent]
        for end in range(index + 1, len(self.lines)):
            text = self.lines[end].lstrip(" \t>" if quoted else " \t")
            is_mark = text.startswith(mark) and not text.strip(mark[0])
            if is_mark and len(self.lines[end]) - len(text) < indent + 4:
                break
        else:
            end = len(self.lines)
            message = "This code fence is never closed, so it hides the rest of the document."
            self.faults.append(Fault(index + 1, message, f"Close it with {mark}."))
        body = [line[:indent].lstrip(" \t>") + line[indent:] for line in self.lines[index + 1 : end]]
        self.fences.append(Fence(index + 1, end + 1, opening[2].lower(), opening[3], "\n".join(body)))
        return end

    def _drawing(self, index: int) -> int:
        self._close()
        end = self._line_with("</svg>", index)
        self.fences.append(Fence(index + 1, end + 1, "svg", "", "\n".join(self.lines[index : end + 1])))
        return end

    def _drop_comments(self, index: int) -> None:
        line = self.lines[index]
        if line.lstrip().startswith("<!--") and "-->" not in line:
            end = self._line_with("-->", index)
            self.lines[index : end + 1] = [""] * (end - index) + [self.lines[end].partition("-->")[2]]
            return
        masked, kept, position = without_code(line), [], 0
        while (start := masked.find("<!--", position)) >= 0 and (end := line.find("-->", start)) >= 0:
            kept.append(line[position:start])
            position = end + 3
        self.lines[index] = "".join([*kept, line[position:]]).rstrip()

    def _line_with(self, closer: str, index: int) -> int:
        for end in range(index, len(self.lines)):
            if closer in self.lines[end]:
                return end
        message = "This is never closed, so it hides the rest of the document."
        self.faults.append(Fault(index + 1, message, f"Close it with `{closer}`."))
        return len(self.lines) - 1

    def _sections(self) -> list[Section]:
        starts = self._block_lines
        ends = dict.fromkeys(range(1, 7), len(self.lines))  # where a section of each level would end
        sections = []
        for line, level, title in reversed(self._headings):
            end = ends[level]
            text = "\n".join(self.lines[line:end]).strip("\n")
            blocks = self.blocks[bisect_right(starts, line) : bisect_right(starts, end)]
            sections.append(Section(title, level, line, end, text, blocks))
            ends.update(dict.fromkeys(range(level, 7), line - 1))
        return sections[::-1]
