"""Weighs what each lens would have to read in a change. Comments, formatting and moved lines are no work."""

import posixpath
import re
from collections.abc import Iterator

from donewell.gate.tiers.edits import Edit, edits_in
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.review.selection import LENSES, Work

_FAILURE = re.compile(
    r"\b(?:try|except|catch|finally|rescue|raise|throw|panic|await|retry|timeout)\b|\berr != nil|\bErr\("
    r"|\.(?:unwrap|expect)\(|\?;|\b(?:open|fetch|read\w*|write\w*|parse\w*|loads?|connect|int|float)\("
)
_BRANCH = re.compile(r"\b(?:if|elif|for|while|case|match|switch|and|or)\b|&&|\|\|")
_DEFINITION = re.compile(
    r"\s*(?:export |pub |public |async |default |abstract )*+"
    r"(?:def|class|function|func|fn|interface|struct|enum|trait|type) (?:\([^)]*\) )?[A-Za-z]"
    r"|export const \w+ = (?:async )?\("
)
_UNSAFE = re.compile(
    r"(?<![\w.])(?:eval|exec)\(|\b(?:pickle|marshal|yaml)\.loads?\(|[iI]nnerHTML\b|\bmark_safe\(|\bunsafe \{"
    r"|\bverify ?= ?False|InsecureSkipVerify|rejectUnauthorized|\b(?:hmac|crypto|ssl|secrets)\."
    r"|\b(?:extractall|send_file|sendFile|redirect|set_cookie|chmod)\("
)
_PIPELINE = re.compile(r"^\.github/workflows/|(^|/)(\.gitlab-ci\.yml|Dockerfile[^/]*)$")
_LONGEST_LINE = 500
_DEEP_INDENT = 16


def work_in_code(change: Change) -> tuple[dict[str, Work], int]:
    """The work of each lens but the audit, and the number of lines that may alter behaviour."""
    edits = edits_in(change)
    tests = [file.path for file in change.files if file.kind == "test"]
    sources = [edit for edit in edits if edit.file.kind == "source"]
    lines = sum(len(edit.added) + len(edit.removed) for edit in edits)
    if all(file.kind == "docs" for file in change.files):
        return dict.fromkeys(LENSES[:-1], Work(0, "no code changed")), 0
    work = {
        "error-handling": _error_handling(edits),
        "test-coverage": _test_coverage(sources, tests),
        "architecture": _architecture(sources),
        "simplification": _simplification(sources),
        "deep-modules": _deep_modules(sources),
        "complexity": _complexity(sources),
        "security": _security(edits),
    }
    return work, lines


def _places(pattern: re.Pattern[str], edits: list[Edit], *, removed: bool = False) -> Iterator[str]:
    return (
        edit.file.path if removed else f"{edit.file.path}:{line.number}"
        for edit in edits
        for line in (edit.removed if removed else edit.added)
        if pattern.search(line.code[:_LONGEST_LINE])
    )


def _error_handling(edits: list[Edit]) -> Work:
    """It alone hunts plain wrong results, so it is the first reviewer of any change in behaviour."""
    if not edits:
        return Work(0, "behaviour does not change")
    if place := next(_places(_FAILURE, edits), None):
        return Work(10, f"code that can fail or handles failure, from {place}")
    if place := next(_places(_FAILURE, edits, removed=True), None):
        return Work(10, f"handling of failure removed from {place}")
    return Work(10, f"edge cases of the change to {listing([edit.file.path for edit in edits], 2)}")


def _test_coverage(sources: list[Edit], tests: list[str]) -> Work:
    if tests:
        return Work(2 if sources else 1, f"tests changed: {listing(tests, 2)}")
    return Work(3, "source changed, and no test did") if sources else Work(0, "no source or test changed")


def _architecture(sources: list[Edit]) -> Work:
    folders = {posixpath.dirname(edit.file.path) for edit in sources}
    new = [edit.file.path for edit in sources if not edit.file.old or edit.file.old.path != edit.file.path]
    if new and (len(sources) > 2 or len(new) > 1):
        return Work(min(4, 1 + len(new) / 2), f"new or moved: {listing(new, 2)}")
    if len(folders) >= 3:
        return Work(min(4, len(folders) / 3), f"source changed in {len(folders)} folders")
    return Work(0, "the structure stays as it is")


def _simplification(sources: list[Edit]) -> Work:
    growth = sum(len(edit.added) - len(edit.removed) for edit in sources)
    if growth >= 60:
        return Work(min(4, growth / 60), f"the source grows by {growth:,} lines")
    # Just above nothing: it is the one to read a change that only rewords or reformats.
    return Work(0.1, "little code is added" if sources else "only wording, layout or settings change")


def _deep_modules(sources: list[Edit]) -> Work:
    added = list(_places(_DEFINITION, sources))
    number = len(added) - len(list(_places(_DEFINITION, sources, removed=True)))
    if number >= 4:
        return Work(min(3, number / 4), f"{number} new functions and types, from {added[0]}")
    return Work(0, "few new interfaces" if number > 0 else "no new interface")


def _complexity(sources: list[Edit]) -> Work:
    def tangle(edit: Edit) -> int:
        branches = [line.code for line in edit.added if _BRANCH.search(line.code[:_LONGEST_LINE])]
        return len(branches) + sum(code.expandtabs(4).startswith(" " * _DEEP_INDENT) for code in branches)

    worst = max(sources, key=tangle, default=None)
    if worst and (score := tangle(worst)) >= 12:
        branches = len(list(_places(_BRANCH, [worst])))
        return Work(min(4, score / 12), f"{branches} new branches in {worst.file.path}")
    return Work(0, "little branching is added")


def _security(edits: list[Edit]) -> Work:
    if place := next(_places(_UNSAFE, [edit for edit in edits if edit.file.kind == "source"]), None):
        return Work(1, f"a call that needs care at {place}")
    if pipelines := [edit.file.path for edit in edits if _PIPELINE.search(edit.file.path)]:
        return Work(1, f"{pipelines[0]} runs with credentials")
    return Work(0, "no risk trigger")
