"""Finds the units, criteria and approaches in an outline."""

import re
from bisect import bisect_right

from donewell.documents.model import Approach, Block, Criterion, Section, Unit, find_section, subsections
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
_APPROACH_NUMBER = re.compile(
    rf"(?:(?:approach|option) \w{{1,2}}|[A-Z]\d*|\d+) ?{_SEPARATOR} ", re.IGNORECASE
)


def read_units(outline: Outline) -> list[Unit]:
    headings = [(s, heading) for s in outline.sections if s.level > 1 and (heading := _UNIT.match(s.title))]
    phases = [section for section in outline.sections if PHASE.match(section.title)]
    phase_lines = [phase.line for phase in phases]
    block_lines = [block.line for block in outline.blocks]
    fences = {fence.line: fence.text for fence in outline.fences}
    stops = [section.line - 1 for section, _ in headings[1:]] + [len(outline.lines)]
    units, announced, seen = [], [], 0
    for (section, heading), stop in zip(headings, stops, strict=False):
        # A `File:` line may stand above the headings of the units that it applies to.
        first = bisect_right(block_lines, section.line)
        if first > seen and outline.blocks[first - 1].label == "files":
            announced = _paths(outline.blocks[first - 1].value)
        blocks = [block for block in section.blocks if block.line <= stop]
        if len(blocks) > 1 and blocks[-1].label == "files" and announced and section.end >= stop:
            blocks.pop()
        seen = first + len(blocks)
        own = Section(section.title, section.level, section.line, section.end, "", blocks)
        phase = phases[at - 1] if (at := bisect_right(phase_lines, section.line)) else None
        title, struck = _undress(heading)
        named = " ".join([title, *(b.text if b.label == "covers" else without_code(b.text) for b in blocks)])
        units.append(
            Unit(
                id=f"U{int(heading[2])}",
                title=title,
                verify=_verify(own, fences),
                files=[path for text in own.labelled("files") for path in _paths(text)] or announced,
                criteria=[f"AC{number}" for number in numbered("AC", named)],
                phase=phase.title
                if phase and (section.line <= phase.end or phase.level == section.level)
                else None,
                struck=struck,
                line=section.line,
            )
        )
    return units


def read_criteria(outline: Outline, units: list[Unit]) -> tuple[list[Criterion], list[Criterion]]:
    """The live criteria, and the struck ones."""
    unit_lines = {unit.line for unit in units}
    in_units = {b.line for section in outline.sections if section.line in unit_lines for b in section.blocks}
    home = find_section(outline.sections, "Acceptance criteria", "Criteria")
    rows = [*outline.blocks, *(Block(section.line, section.title) for section in outline.sections)]
    found = [
        (row.line, match)
        for row in rows
        if row.line not in in_units and (match := _CRITERION.match(row.text))
    ]
    at_home = [(line, match) for line, match in found if home and home.line < line <= home.end]
    live: list[Criterion] = []
    struck: list[Criterion] = []
    for line, match in sorted(at_home or found, key=lambda pair: pair[0]):
        text, is_struck = _undress(match)
        (struck if is_struck else live).append(Criterion(f"AC{int(match[2])}", text.rstrip("| "), line))
    return live, struck


def read_approaches(sections: list[Section]) -> list[Approach]:
    if home := find_section(sections, "Approaches"):
        headings = subsections(sections, home)
    else:
        headings = [s for s in sections if re.match(r"(approach|option) \w{1,2}\b", s.title, re.IGNORECASE)]
    return [
        Approach(s.title[number.end() :] if (number := _APPROACH_NUMBER.match(s.title)) else s.title, s.line)
        for s in headings
    ]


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


def _verify(unit: Section, fences: dict[int, str]) -> str | None:
    commands = []
    for index, block in enumerate(unit.blocks):
        if block.label != "verify":
            continue
        if block.value:
            commands += _commands(block.value)
        elif fenced := fences.get(block.line + 1) or fences.get(block.line + 2):
            commands.append(fenced.strip())
        else:
            after = unit.blocks[index : index + 50]
            listed = Section("", 0, 0, 0, "", after).labelled("verify") or [b.text for b in after[1:2]]
            commands += [command for text in listed for command in _commands(text)]
    if len(commands) > 1:
        commands = [f"({command})" if re.search(r";|\|\||\n", command) else command for command in commands]
    return " && ".join(commands) or None


def _commands(text: str) -> list[str]:
    """The first code span, and those that an `and` adds to it. Spans in a remark are not commands."""
    if re.match(r"[_*( ]*(none|n/a)\b", text, re.IGNORECASE):
        return []
    commands: list[str] = []
    position, depth, remarked = 0, 0, False
    for span in CODE_SPAN.finditer(text):
        gap, position = text[position : span.start()], span.end()
        depth += gap.count("(") - gap.count(")")
        remarked = remarked or (depth <= 0 and "\u2014" in gap.rpartition(")")[2])
        joined = gap.strip() in ("and", "&&", ", and") and not remarked
        if not commands or (depth <= 0 and (joined or gap.endswith(" AND "))):
            commands.append(span[2].strip())
        elif depth <= 0:
            remarked = True
    return [command for command in commands if command]


def _paths(text: str) -> list[str]:
    masked = re.sub(r"(?<!\S)\([^()]*\)", lambda remark: " " * len(remark[0]), without_code(text))
    spans = [span[2].strip() for span in CODE_SPAN.finditer(text) if masked[span.start()] == "`"]
    named = (
        spans
        or code_spans(text)
        or [part for part in re.split(r"[,;\s]+", masked) if re.search(r"\w[./]\w", part)]
    )
    return [re.sub(r":\d[\d,-]*$", "", path) for path in named]
