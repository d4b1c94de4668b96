"""Every rule of the project is classed, and no violation stays open."""

import re
from collections.abc import Iterator
from itertools import count

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Block
from donewell.documents.text import numbered, shortened, without_code, words
from donewell.project.findings import Finding, counted

_LISTED = re.compile(r"C(\d+) \([^\n]*?:\d+\) (.*)")
_CLASSED = re.compile(
    r"[|*_ ]*(C\d(?:[^a-z]|c|and|to|through)*?)"
    r"(ALIGNED|JUSTIFIED|NOT[ _]APPLICABLE|N/A|DEBT|VIOLATION|TODO)\b(.*)",
    re.I,
)
_OPEN_VIOLATION = re.compile(r"\bVIOLATION\b|(?i:(?:^|[:|\u2014-] )\**violation\** ?(?:$|[:|(\u2014-]))")
_SETTLED = re.compile(
    r"(?<!not )\b(resolved|fixed|justified|debt|corrected|addressed)\b|\b(no|0|zero) violation", re.I
)
_CLASSES = "ALIGNED, NOT APPLICABLE, `JUSTIFIED, reason` or `DEBT, what is owed`"


def check(subject: Subject) -> Iterator[Finding]:
    section = subject.document.section("Convention compliance", "Conventions compliance")
    listed: dict[str, int] = {}
    classed: set[int] = set()
    for block in section.blocks if section else ():
        if rule := _LISTED.match(block.text):
            listed[words(rule[2])] = int(rule[1])
        elif row := _CLASSED.match(block.text):
            classed.update(numbered("C", row[1]))
            yield from _judge(subject, block, row[2].upper(), row[3])
        elif _OPEN_VIOLATION.search(without_code(block.text)) and not _SETTLED.search(block.text):
            yield from _judge(subject, block, "VIOLATION", "")
    # An approved document is frozen, so it cannot answer to rules that came later.
    if (subject.strict or listed or classed) and subject.approved_digest != subject.document.digest:
        yield from _unclassed(subject, section.line if section else 1, listed, classed)


def _judge(subject: Subject, block: Block, verdict: str, reason: str) -> Iterator[Finding]:
    row = shortened(block.text, 100)
    if verdict == "VIOLATION":
        remedy = "Follow the rule, or class it `JUSTIFIED, reason`, or record it as `DEBT, what is owed`."
        yield subject.block("convention-violation", block.line, f"A violation is open: {row}", remedy)
    elif verdict in ("JUSTIFIED", "DEBT") and not words(reason):
        yield subject.block(
            "convention-reason", block.line, f"No reason is given: {row}", "Add it on the same line."
        )
    elif verdict == "DEBT":
        yield subject.notice(
            "convention-debt", block.line, f"A rule is knowingly broken: {row}", "Pay it later."
        )
    elif verdict == "JUSTIFIED":
        message = f"A rule is set aside: {row}"
        yield subject.notice("convention-justified", block.line, message, "Check that the reason holds.")


def _unclassed(subject: Subject, line: int, listed: dict[str, int], classed: set[int]) -> Iterator[Finding]:
    """The document's own list gives the numbers, so that an edit to CLAUDE.md does not shift them."""
    if not subject.repo:
        return
    from donewell.documents.conventions import project_rules

    rules = project_rules(subject.repo, [path for unit in subject.document.live_units for path in unit.files])
    next_free = count(max(listed.values(), default=0) + 1)
    numbers = {rule: listed.get(words(rule.text)) or next(next_free) for rule in rules}
    unclassed = [number for number in numbers.values() if number not in classed]
    # A document with no list of its own goes by the project's order, and may class the rules by that.
    unlisted = [
        rule.listed_as(number)
        for rule, number in numbers.items()
        if words(rule.text) not in listed and (listed or number not in classed)
    ]
    if not unclassed and not unlisted:
        return
    names = _ranges(unclassed) if unclassed else "see below"
    message = f"{counted(len(unclassed or unlisted), 'rule')} of the project to class: {names}."
    remedy = f"Under `## Convention Compliance`, write lines such as `- C1-C4, C7: ALIGNED`, with {_CLASSES}."
    remedy += " Add these rules to its list too." if unlisted else ""
    yield subject.block("convention-unclassed", line, message, remedy, "\n".join(unlisted))


def _ranges(numbers: list[int]) -> str:
    present = set(numbers)
    starts = [number for number in sorted(present) if number - 1 not in present]
    ends = [number for number in sorted(present) if number + 1 not in present]
    return ", ".join(f"C{a}" if a == b else f"C{a}-C{b}" for a, b in zip(starts, ends, strict=True))
