"""Finds the units, criteria and approaches in an outline."""

import re
from itertools import pairwise

from donewell.documents.model import (
    Approach,
    Block,
    Criterion,
    Section,
    Unit,
    find_section,
    labelled,
    subsections,
)
from donewell.documents.outline import Outline
from donewell.documents.text import CODE_SPAN, DASHES, code_spans, numbered, without_code

EXCLUSIONS = (
    "What we're not doing",
    "What we are not doing",
    "Not doing",
    "Scope boundaries",
    "Out of scope",
    "Non-goals",
)
DECISIONS = ("Key decisions", "Decisions")
PHASE = re.compile(r"[*_]*Phase\s+(\d+|[A-Z]\b)", re.IGNORECASE)

_SEPARATOR = rf"(?:[{DASHES}]{{1,3}}|[:.)|])"
_UNIT = re.compile(
    rf"([*_~]*)U(\d{{1,6}})([*_~]*)(?:\s*{_SEPARATOR}(?!\w*\d)|\s*{_SEPARATOR}\s|\s|$)(.*)", re.I
)
_CRITERION = re.compile(
    rf"\|? ?([*_~]*)AC-?(\d{{1,5}})([*_~]*)\s*(?:{_SEPARATOR}(?!AC|\d)|(?=\()|(?<=[*_] ))(.*)", re.I
)
_DROPPED = re.compile(r"\s\((?:superseded|struck|dropped)\b[^()]*\)$", re.IGNORECASE)
_NO_COMMAND = re.compile(r"[_*( ]*(none|n/a)\b", re.IGNORECASE)
_REMARK = re.compile(r"(`[^`]*`)|(?<!\S)\([^()]*\)")  # a path may hold brackets, so code is passed over
_LINE_NUMBERS = re.compile(r":\d[\d,-]*$")


def read_units(outline: Outline) -> list[Unit]:
    headings = {s.line: found for s in outline.sections if s.level > 1 and (found := _UNIT.match(s.title))}
    ends = dict(pairwise([*headings, len(outline.lines) + 1]))
    fences = {fence.line: fence.text for fence in outline.fences}
    units: list[Unit] = []
    phase = None
    announced: list[str] = []  # a `File:` line may stand above the headings of the units that it applies to
    for section in outline.sections:
        if PHASE.match(section.title):
            phase = section
        if not (heading := headings.get(section.line)):
            continue
        above = outline.block_before(section.line)
        if above and above.label == "files" and above.line > (units[-1].end if units else 0):
            announced = _paths(above.value)
        end = _last_line(section, ends[section.line] - 1, files_come_first=bool(announced))
        blocks = [block for block in section.blocks if block.line <= end]
        title, struck = _undress(heading)
        in_phase = phase and (section.line <= phase.end or phase.level == section.level)
        unit = Unit(
            id=f"U{int(heading[2])}",
            title=title,
            verify=_verify(blocks, fences),
            files=[path for text in labelled(blocks, "files") for path in _paths(text)] or announced,
            criteria=_covered(title, blocks),
            phase=phase.title if phase and in_phase else None,
            struck=struck,
            line=section.line,
            end=end,
            has_one_agent=any(
                re.match(r"(?i)\W*(one|1|single)\b", text) for text in labelled(blocks, "agents")
            ),
        )
        units.append(unit)
    return units


def _last_line(unit: Section, before_next: int, *, files_come_first: bool) -> int:
    """Markdown cannot close a section, so what follows a unit's own lines is still under its heading."""
    blocks = [block for block in unit.blocks if block.line <= before_next]
    verified_at = next((block.line for block in blocks if block.label == "verify"), 0)
    for block in blocks:
        if block.label == "gate" and not block.listed and block.line > verified_at:
            return block.line - 1
    if files_come_first and len(blocks) > 1 and blocks[-1].label == "files" and unit.end >= before_next:
        return blocks[-1].line - 1
    return min(unit.end, before_next)


def _covered(title: str, blocks: list[Block]) -> list[str]:
    """An id in code, such as a test's name, covers nothing."""
    naming = [block for block in blocks if "ac" in block.text.lower()]
    texts = [block.text if block.label == "covers" else without_code(block.text) for block in naming]
    return [f"AC{number}" for number in numbered("AC", " ".join([title, *texts]))]


def read_criteria(outline: Outline, units: list[Unit]) -> tuple[list[Criterion], list[Criterion]]:
    """The live criteria, and the struck ones."""
    unit_lines = {unit.line for unit in units}
    in_units = {b.line for section in outline.sections if section.line in unit_lines for b in section.blocks}
    rows = [(block.line, block.text) for block in outline.blocks if block.line not in in_units]
    rows += [(section.line, section.title) for section in outline.sections]
    found = [(line, match) for line, text in sorted(rows) if (match := _CRITERION.match(text))]
    home = find_section(outline.sections, "Acceptance criteria", "Criteria")
    at_home = [(line, match) for line, match in found if home and home.line < line <= home.end]
    live: list[Criterion] = []
    struck: list[Criterion] = []
    for line, match in at_home or found:
        text, is_struck = _undress(match)
        (struck if is_struck else live).append(Criterion(f"AC{int(match[2])}", text.rstrip("| "), line))
    return live, struck


def read_approaches(sections: list[Section]) -> list[Approach]:
    if home := find_section(sections, "Approaches"):
        headings = subsections(sections, home)
    else:
        headings = [s for s in sections if re.match(r"(approach|option) \w{1,2}\b", s.title, re.IGNORECASE)]
    number = re.compile(rf"^(?:(?:approach|option) \w{{1,2}}|[A-Z]\d*|\d+) ?{_SEPARATOR} ", re.IGNORECASE)
    return [Approach(number.sub("", heading.title), heading.line) for heading in headings]


def _undress(match: re.Match[str]) -> tuple[str, bool]:
    """The text after an id, without the emphasis that began before it, and whether it is struck."""
    opened, closed, text = match[1], match[3], match[4].strip()
    struck = "~~" in opened or (text.startswith("~~") and text.endswith("~~")) or bool(_DROPPED.search(text))
    if struck:
        text = text.replace("~~", "")
    if (mark := opened.replace("~", "")) and not closed.replace("~", ""):
        text = text.replace(mark, "", 1)
    elif text.startswith("**") and text.endswith("**") and text.count("**") == 2:
        text = text[2:-2]
    return text.strip(), struck


def _verify(blocks: list[Block], fences: dict[int, str]) -> str | None:
    """The command stands after the label, or in the fence, the list or the paragraph below it."""
    commands = []
    starts = [index for index, block in enumerate(blocks) if block.label == "verify"]
    for start, stop in pairwise([*starts, len(blocks)]):
        label, *below = blocks[start:stop]
        if label.value:
            commands += _commands(label.value)
        elif fenced := fences.get(label.line + 1) or fences.get(label.line + 2):
            commands.append(fenced.strip())
        else:
            texts = labelled([label, *below], "verify") or [block.text for block in below[:1]]
            commands += [command for text in texts for command in _commands(text)]
    if len(commands) > 1:
        commands = [f"({command})" if re.search(r";|\|\||\n", command) else command for command in commands]
    return " && ".join(commands) or None


def _commands(text: str) -> list[str]:
    """The first code span, and those that an `and` adds to it. Spans in a remark are not commands."""
    if _NO_COMMAND.match(text):
        return []
    commands: list[str] = []
    position, brackets, in_remark = 0, 0, False
    for span in CODE_SPAN.finditer(text):
        gap, position = text[position : span.start()], span.end()
        brackets += gap.count("(") - gap.count(")")
        if commands and brackets > 0:
            continue
        in_remark = in_remark or (brackets <= 0 and "\u2014" in gap.rpartition(")")[2])
        is_joined = gap.endswith(" AND ") or (gap.strip() in ("and", "&&", ", and") and not in_remark)
        if is_joined or not commands:
            commands.append(span[2].strip())
        else:
            in_remark = True
    return [command for command in commands if command]


def _paths(text: str) -> list[str]:
    """The code spans outside any remark in brackets; else all of them; else what looks like a path."""
    bare = _REMARK.sub(r"\1", text) if "(" in text else text
    paths = code_spans(bare) or code_spans(text) or list(filter(_is_path, re.split(r"[,;\s]+", bare)))
    return [_LINE_NUMBERS.sub("", path) for path in paths]


def _is_path(word: str) -> bool:
    return bool(re.search(r"\w[./]\w", word))
