"""A document as every step sees it. Lines count from 1 in its Markdown text."""

from functools import lru_cache
from typing import Any

import msgspec

from donewell.documents.text import words


class Block(msgspec.Struct, frozen=True):
    """A paragraph, a list item or a table row, with its wrapped lines joined."""

    line: int
    text: str
    indent: int = 0
    listed: bool = False
    label: str = ""  # "verify" for a block that opens with `Verify:`
    value: str = ""  # what follows the label


class Fence(msgspec.Struct, frozen=True):
    line: int
    end: int
    language: str
    caption: str
    text: str


class Section(msgspec.Struct, frozen=True):
    """A heading and all under it, subsections included."""

    title: str
    level: int
    line: int
    end: int
    text: str  # without the heading
    blocks: list[Block]

    def labelled(self, label: str) -> list[str]:
        """What is said under a label: the rest of its line, and the list that follows it."""
        return labelled(self.blocks, label)

    @property
    def entries(self) -> list[Block]:
        """The items of its list, or its paragraphs when it has no list."""
        return [block for block in self.blocks if block.listed and block.indent < 2] or self.blocks


class Unit(msgspec.Struct, frozen=True):
    id: str
    title: str
    verify: str | None
    files: list[str]
    criteria: list[str]
    phase: str | None
    struck: bool
    line: int
    end: int  # its last line: a phase's gate, or the next unit's `File:`, is not part of it
    has_one_agent: bool = False


class Criterion(msgspec.Struct, frozen=True):
    id: str
    text: str
    line: int

    @property
    def needs_a_person(self) -> bool:
        """No test can show it."""
        return any(mark in self.text.lower() for mark in ("(manual", "[manual"))


class Approach(msgspec.Struct, frozen=True):
    title: str
    line: int


class Fault(msgspec.Struct, frozen=True):
    """Something that could not be read. The rest of the document still was."""

    line: int
    message: str
    remedy: str


class Document(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    kind: str  # "note" when it is none of the known kinds
    title: str
    front: dict[str, Any]  # every scalar is a string: `plan_schema` is "2"
    sections: list[Section]
    units: list[Unit]
    criteria: list[Criterion]
    struck_criteria: list[Criterion]
    approaches: list[Approach]
    decisions: list[str]
    digest: str
    text: str  # Markdown, whichever form the file has
    front_lines: dict[str, int]
    front_end: int = 0  # the line that closes the front matter
    blocks: list[Block]
    fences: list[Fence]
    faults: list[Fault]
    file_lines: list[int] = []  # for a page: where each line of the text is in the file

    def section(self, *names: str) -> Section | None:
        """The highest section whose title starts with one of the names, whatever its case or dress."""
        return find_section(self.sections, *names)

    def field(self, name: str) -> str:
        """A scalar of the front matter, or the empty string."""
        value = self.front.get(name)
        return value if isinstance(value, str) else ""

    def file_line(self, line: int) -> int:
        return self.file_lines[min(line, len(self.file_lines)) - 1] if self.file_lines else line

    @property
    def live_units(self) -> list[Unit]:
        return [unit for unit in self.units if not unit.struck]


def labelled(blocks: list[Block], label: str) -> list[str]:
    said: list[str] = []
    opener = None
    for block in blocks:
        if block.label == label:
            opener = block
            said.append(block.value)
        elif opener and block.listed and (block.indent > opener.indent or not opener.listed):
            said.append(block.text)
        else:
            opener = None
    return [text for text in said if text]


def find_section(sections: list[Section], *names: str) -> Section | None:
    starts = tuple(f"{words(name)} " for name in names)
    named = [section for section in sections if _unnumbered(section.title).startswith(starts)]
    # The document's own title comes last: "Decisions API" does not open a section on decisions.
    return min(named, key=lambda s: (s is sections[0] and s.level == 1, s.level), default=None)


@lru_cache(maxsize=8192)
def _unnumbered(title: str) -> str:
    return words(title).lstrip("0123456789 ") + " "


def subsections(sections: list[Section], parent: Section) -> list[Section]:
    inside = [section for section in sections if parent.line < section.line <= parent.end]
    level = min((section.level for section in inside), default=0)
    return [section for section in inside if section.level == level]
