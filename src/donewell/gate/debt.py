"""Decides whether the base fails in the same way, which makes a failure debt."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from difflib import SequenceMatcher

from donewell.gate.outcome import Diagnostic, Outcome, TestResult
from donewell.project.change import Change

_VOLATILE = re.compile(r"\S*[/\\](?:tmp|temp|T)[/\\]\S*|\w*\d\w*", re.IGNORECASE)
_FAILURE_COUNT = re.compile(
    r"(\d+) (?:tests? )?(?:fail|error|problem)|(?:fail\w*|errors)\s*[=:]?\s*(\d+)\b", re.I
)


def fails_alike(test: TestResult, before: TestResult | None) -> bool:
    """It failed there too, at the same statement, and says nothing now that it did not say then."""
    if not before or before.status != "failed" or before.statement != test.statement:
        return False
    return not _gist(test.error.split("\n")) - _gist(before.error.split("\n"))


def counterpart(test: TestResult, base: Outcome, change: Change) -> TestResult | None:
    """The same test on the base, also when its file has been renamed."""
    if found := base.by_id.get(test.id):
        return found
    old = old_path(change, test.path)
    moved = (
        other for other in base.failures if other.path == old != test.path and other.titles == test.titles
    )
    return next((other for other in moved if fails_alike(test, other)), None)


def old_path(change: Change, path: str | None) -> str | None:
    return next((file.old.path for file in change.files if file.path == path and file.old), path)


def new_complaints(now: Outcome, base: Outcome) -> list[str]:
    """For a tool whose output has no known form: the lines of complaint that the base does not print."""
    unseen = _gist(now.complaints, _is_detail) - _gist(base.complaints, _is_detail)
    lines = [line for line in now.complaints if _words(line) in unseen]
    if not lines and _failure_count(now) > _failure_count(base):
        return [line for line in now.complaints if _FAILURE_COUNT.search(line)]
    return lines


def split_diagnostics(
    now: list[Diagnostic], before: list[Diagnostic], change: Change
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """(new, debt). Each finding on the base excuses one finding now, and only one that is the same."""
    if not before:
        return now, []
    files = {file.path: file for file in change.files}
    renamed = {file.old.path: file for file in change.files if file.old and file.new}

    def edit_at(found: Diagnostic, on_base: bool) -> Hashable:
        """Names the hunk that holds the line; None for a line that the change did not touch."""
        file = (renamed if on_base else files).get(found.path)
        if not file or found.line not in (file.removed_lines if on_base else file.added_lines):
            return None
        return next(hunk for hunk in file.hunks if found.line in (hunk.removed if on_base else hunk.added))

    def path_now(found: Diagnostic, on_base: bool) -> str:
        return renamed[found.path].path if on_base and found.path in renamed else found.path

    def untouched(found: Diagnostic, on_base: bool) -> Hashable:
        return None if edit_at(found, on_base) else (path_now(found, on_base), found.source)

    def moved(found: Diagnostic, on_base: bool) -> Hashable:
        return found.source or path_now(found, on_base)

    def edited(found: Diagnostic, on_base: bool) -> Hashable:
        return (path_now(found, on_base), hunk) if (hunk := edit_at(found, on_base)) else None

    debt: list[Diagnostic] = []
    for place in (untouched, moved, edited):
        now, before = _pair_off(now, before, place, debt)
    return now, debt


def _pair_off(
    now: list[Diagnostic],
    before: list[Diagnostic],
    place: Callable[[Diagnostic, bool], Hashable],
    debt: list[Diagnostic],
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Move each finding that has a twin in the same place to `debt`. Returns what is left on both sides."""
    waiting: dict[Hashable, list[Diagnostic]] = defaultdict(list)
    for found in before:
        waiting[place(found, True), _saying(found)].append(found)
    unpaired: list[Diagnostic] = []
    for found in now:
        twins = waiting.get((where, _saying(found)), []) if (where := place(found, False)) else []
        twin = next((twin for twin in reversed(twins[-20:]) if _resembles(found.source, twin.source)), None)
        if twin:
            del twins[len(twins) - 1 - twins[:-21:-1].index(twin)]
        (debt if twin else unpaired).append(found)
    return unpaired, [found for twins in waiting.values() for found in twins]


def _saying(found: Diagnostic) -> tuple[str, str]:
    message = re.sub(r"\b\d+\b", "#", found.message)
    if " | " in message:  # TypeScript lists a union's members in the order in which it happened to meet them
        message = " ".join(sorted(re.findall(r"\w+", message)))
    return found.code, message


def _resembles(line: str, other: str) -> bool:
    return line == other or SequenceMatcher(None, line, other).ratio() > 0.6


def _gist(lines: list[str], counts: Callable[[str], bool] = bool) -> Counter[frozenset[str]]:
    return Counter(words for line in lines if counts(line) and (words := _words(line)))


def _words(line: str) -> frozenset[str]:
    """Times, addresses, temporary paths and the order of a set differ between two runs of one failure."""
    return frozenset(re.findall(r"\w+", _VOLATILE.sub(_stable_part, line)))


def _stable_part(word: re.Match[str]) -> str:
    return word[0] if re.fullmatch(r"[A-Za-z_]{3,}\w{0,2}\d{1,2}", word[0]) else ""  # test_case2 is a name


def _is_detail(line: str) -> bool:
    return not _FAILURE_COUNT.search(line)


def _failure_count(outcome: Outcome) -> int:
    return sum(
        int(first or second) for line in outcome.complaints for first, second in _FAILURE_COUNT.findall(line)
    )
