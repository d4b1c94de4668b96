"""Checks that the tests execute the changed lines."""

import os
import posixpath
from pathlib import Path

from msgspec.structs import replace
from tree_sitter import Node

from donewell.gate.outcome import Outcome, Selection
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.coverage.duties import duties_of
from donewell.gate.proofs.coverage.marks import ELSEWHERE, MarkedFile, Statement
from donewell.gate.proofs.written import Written
from donewell.gate.syntax import nodes
from donewell.gate.verdict import Judgement, gap, judged
from donewell.project.change import ChangedFile
from donewell.project.findings import Finding, counted, finding, listing
from donewell.project.trees import edit_tree

TOLERATED_LINES = 2
_QUICK_SUITE_SECONDS = 1.0


def prove(case: Case) -> Judgement | None:
    written = Written(case)
    files = {
        file: MarkedFile(file.language or "", file.new_text, lines)
        for file, lines in written.source.items()
        if lines and _required(case, file)
    }
    files = {file: marked for file, marked in files.items() if marked.statements}
    if not files:
        return None
    measure = _Measure(written, files)
    suites = written.suites_for(list(files))
    for suite in suites:
        for selection in written.selections(suite):
            if not measure.is_enough and suite.green.seconds > _QUICK_SUITE_SECONDS:
                measure.run(suite, selection)
    # Only the whole suite can show that a line is not executed. It is spared when enough lines are.
    for suite in suites:
        if not measure.is_enough or (measure.missed and suite.green.seconds <= _QUICK_SUITE_SECONDS):
            measure.run(suite, None)
    reached, total = measure.seen, measure.seen + len(measure.missed)
    judgement = judged(
        "coverage",
        _findings(measure, _is_tested_elsewhere(written)),
        f"{reached:,} of {counted(total, 'changed line')}",
    )
    uncovered: dict[str, list[int]] = {}
    for file, statement in measure.unreached:
        uncovered.setdefault(file.path, []).extend(statement.lines)
    return replace(judgement, row=replace(judgement.row, uncovered=uncovered))


class _Measure:
    def __init__(self, written: Written, source: dict[ChangedFile, MarkedFile]) -> None:
        case, files = written.case, dict(source)
        self.lab = case.lab
        self.statements = [(file, found) for file, marked in source.items() for found in marked.statements]
        self.duties = duties_of(written, files)
        self.marked = [node for marked in files.values() for node in marked.marked]
        self.required = min(_required(case, file) for file in source)
        self.reached: set[Node] = set()
        self.is_whole = False
        self.spoiled: Outcome | None = None
        # A new name each time, or Go would answer from its cache and report nothing.
        self.target = Path(self.lab.repo.local_state("reports", f"seen-{os.urandom(4).hex()}"))
        self.target.parent.mkdir(parents=True, exist_ok=True)
        self.target.touch()
        edits, number = {}, 0
        for file, marked in files.items():
            edits[file.path] = marked.with_marks(number, str(self.target))
            number += len(marked.marked)
            if file.language == "go":
                edits[posixpath.join(posixpath.dirname(file.path), "dw_seen.go")] = marked.go_reporter(
                    str(self.target)
                )
        self.tree = edit_tree(self.lab.repo, case.change.tree, edits)

    @property
    def unreached(self) -> list[tuple[ChangedFile, Statement]]:
        return [(file, found) for file, found in self.statements if found.node not in self.reached]

    @property
    def missed(self) -> list[tuple[ChangedFile, Statement]]:
        return [(file, found) for file, found in self.unreached if not found.is_optional]

    @property
    def seen(self) -> int:
        return len(self.statements) - len(self.unreached)

    @property
    def unmet(self) -> list[Finding]:
        return [duty.unmet for duty in self.duties if self.reached.isdisjoint(duty.statements)]

    @property
    def is_enough(self) -> bool:
        if self.unmet:
            return False
        missed, seen = len(self.missed), self.seen
        return 100 * seen >= self.required * (seen + missed) or (
            missed <= TOLERATED_LINES and (seen > 0 or self.is_whole)
        )

    def run(self, suite: Suite, selection: Selection | None) -> None:
        outcome = self.lab.on_tree(
            suite.check, self.tree, selection, again=True, variables={"DW_SEEN": str(self.target)}
        )
        self.reached = {self.marked[int(number)] for number in self.target.read_text().split()}
        if selection is None:
            self.is_whole = True
            known = {test.id for test in suite.green.failures}
            new = [test for test in outcome.failures if test.id not in known]
            if (
                not outcome.executed
                or any(test.whole_file for test in new)
                or len(new) > len(outcome.executed) / 5
            ):
                self.spoiled = outcome


def _required(case: Case, file: ChangedFile) -> float:
    return case.lab.subject.policy.config_for(file.path).gate.coverage


def _is_tested_elsewhere(written: Written) -> bool:
    """Whether every new test needs another platform or version, so that it could cover nothing here."""
    results = [result for suite in written.case.suites for result in written.results_in(suite)]
    is_skipped = bool(results) and all(result.status == "skipped" for result in results)
    return is_skipped and all(ELSEWHERE.search(nodes.text(test.skip)) for test in written.tests)


def _findings(measure: _Measure, is_tested_elsewhere: bool) -> list[Finding]:
    if measure.spoiled and not measure.is_enough:
        remedy = "See why the tests do not pass in a fresh checkout, or set `coverage = 0` under [gate]."
        return [
            gap(
                "coverage", "coverage", "the tests do not run in a scratch tree", remedy, measure.spoiled.tail
            )
        ]
    if measure.spoiled:
        return []  # a line may have been missed only because its tests could not run there
    if measure.unmet and not is_tested_elsewhere:
        return measure.unmet
    by_file: dict[ChangedFile, list[int]] = {}
    for file, statement in measure.missed:
        by_file.setdefault(file, []).append(statement.lines[0])
    tests = "no test" if measure.is_whole else "none of the tests nearest to the change"
    remedy = (
        f"Test that behaviour, or remove the code. Tests must execute {measure.required:g}% of changed lines."
    )
    return [
        finding(
            "coverage/uncovered",
            "notice" if measure.is_enough or is_tested_elsewhere else "block",
            f"{tests} executes the changed {'lines' if len(lines) > 1 else 'line'} {_ranges(lines)}",
            "" if measure.is_enough else remedy,
            path=file.path,
            line=lines[0],
            about="uncovered",
        )
        for file, lines in by_file.items()
    ]


def _ranges(lines: list[int]) -> str:
    present = set(lines)
    starts = [line for line in lines if line - 1 not in present]
    ends = [line for line in lines if line + 1 not in present]
    return listing(
        [f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)], 20
    )
