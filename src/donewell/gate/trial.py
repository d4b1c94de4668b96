"""Tries a plan's tests and commands on the present tree, and on the source as it was before."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from donewell.documents.model import Criterion
from donewell.gate.binding import marks_of
from donewell.gate.browsing.proving import StepsTests
from donewell.gate.lab import Lab
from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.case import Case
from donewell.gate.proofs.replay.mend import Crossing
from donewell.gate.proofs.replay.side import Results
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.proofs.written import Written
from donewell.gate.receipts import Receipts
from donewell.gate.runners import unknown
from donewell.gate.scratch import lacks_build_output
from donewell.gate.stillness import disturbances
from donewell.gate.subject import Request, Subject
from donewell.gate.syntax.model import Test
from donewell.gate.verdict import BoundTest, Trace
from donewell.project import store
from donewell.project.config import Check
from donewell.project.errors import DwError
from donewell.project.folders import contains
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.project.trees import edit_tree


class Trial:
    """`paths` are files that the plan names. Tests there may be bound to it without being new."""

    def __init__(self, lab: Lab, plan: str, paths: list[str]) -> None:
        self.lab, self.change = lab, lab.subject.change
        self.written = Written(Case(self.change, lab, [], "behaviour", []))
        self.steps = StepsTests(lab)
        self._plan, self._paths = plan, paths

    @cached_property
    def bound_steps(self) -> dict[str, list[str]]:
        """The steps files of each criterion."""
        return self.steps.bound_to(self._plan)

    def in_the_browser(self, criteria: list[str]) -> dict[str, BoundTest]:
        return self.steps.evidence([path for name in criteria for path in self.bound_steps.get(name, [])])

    @cached_property
    def bound(self) -> dict[str, list[Test]]:
        """The tests of each criterion."""
        side, new = self.written.new, set(self.written.tests)
        named = [side.file(path) for path in self._paths if kind_of(path) == "test"]
        bound = defaultdict(list)
        for test in dict.fromkeys([*side.changed_tests, *(t for file in named if file for t in file.tests)]):
            marks = marks_of(test)
            is_another_plans = any(mark.plan not in ("", self._plan) for mark in marks)
            takes_bare = test in new and not is_another_plans
            for name in {m.criterion for m in marks if m.plan == self._plan or (takes_bare and not m.plan)}:
                bound[name].append(test)
        return dict(bound)

    @cached_property
    def suites(self) -> list[Check]:
        """The test checks that report test by test."""
        checks = (check for check in self.lab.subject.checks if check.kind == "test")
        return [check for check in checks if check.report or self.lab.runner_of(check) is not unknown]

    @cached_property
    def old_source(self) -> str:
        """The base's source, with the present tests."""
        backwards = self.written.new.change
        return edit_tree(self.lab.repo, backwards.tree, tests_of_base(backwards) | runner_settings(backwards))

    def now(self, tests: list[Test]) -> dict[Test, list[TestResult]]:
        runs = [
            self.lab.on_change(check, None if self.lab.has_run(check) else selection)
            for check, selection in self._selections(tests)
        ]
        return _results(tests, runs)

    def before(self, tests: list[Test], *, mended: bool = True) -> dict[Test, list[TestResult]]:
        """`mended` drops imports of what does not exist yet, so that each test speaks for itself."""
        if self.old_source == self.change.tree:
            return self.now(tests)
        runs = [
            Crossing(self.lab, check, self.written.new, self.written.old, self.old_source).run(selection)
            if mended
            else self.lab.on_tree(check, self.old_source, selection)
            for check, selection in self._selections(tests)
        ]
        return _results(tests, runs)

    def evidence(self, tests: list[Test]) -> dict[Test, BoundTest]:
        now = self.now(tests)
        passing = [test for test in tests if passed(now[test])]
        before = self.before(passing)
        return {
            test: BoundTest(
                " ".join([test.file.path, *test.scope, test.name]),
                # One that the old source cannot compile or load has no result there.
                failed_before=test in before and (failed(before[test]) or not before[test]),
                passes=test in before,
            )
            for test in tests
        }

    def traces(self, criteria: list[Criterion]) -> list[Trace]:
        tests = {
            criterion.id: self.bound.get(criterion.id, []) if self.suites else [] for criterion in criteria
        }
        evidence = self.evidence(list(dict.fromkeys(test for found in tests.values() for test in found)))
        seen = self.in_the_browser(list(tests))
        return [
            _trace(
                criterion,
                [evidence[test] for test in tests[criterion.id]]
                + [seen[path] for path in self.bound_steps.get(criterion.id, []) if path in seen],
            )
            for criterion in criteria
        ]

    def command_now(self, command: str) -> Outcome:
        return self.lab.on_change(_as_check(command))

    def command_failed_before(self, command: str) -> bool:
        check = _as_check(command)
        if self.old_source == self.change.tree or succeeded(self.lab.on_tree(check, self.old_source)):
            return False
        # A scratch tree has no build output, and may fail for that alone.
        return not lacks_build_output(self.lab.repo) or succeeded(self.lab.on_tree(check, self.change.tree))

    def _selections(self, tests: list[Test]) -> Iterator[tuple[Check, Selection]]:
        paths = sorted({test.file.path for test in tests})
        for check in self.suites:
            if inside := [path for path in paths if contains(check.folder, path)]:
                yield check, Selection(inside)


@contextmanager
def open_trial(repo: Repo, request: Request, plan: str, paths: list[str]) -> Iterator[Trial]:
    """Outside a gate, under the gate's lock and with its receipts."""
    with store.locked(repo.local_state("gate.lock"), seconds=request.seconds):
        subject, receipts = Subject(repo, request), Receipts(repo, reuse=request.reuse_receipts)
        yield Trial(
            Lab(subject, receipts, threading.Event(), time.monotonic() + request.seconds), plan, paths
        )
        if moved := [found for found in disturbances(subject) if found.rule.startswith("incomplete/")]:
            raise DwError(f"{moved[0].message}. {moved[0].remedy}")
        receipts.put_held()


def passed(results: list[TestResult]) -> bool:
    return any(result.status == "passed" for result in results) and not failed(results)


def failed(results: list[TestResult]) -> bool:
    return any(result.status == "failed" for result in results)


def succeeded(outcome: Outcome) -> bool:
    """A test command that executed no test has shown nothing."""
    ran = outcome.tests is None or bool(outcome.executed)
    return outcome.ending == "exited" and outcome.exit_code == 0 and ran and not outcome.failures


def _results(tests: list[Test], runs: list[Outcome]) -> dict[Test, list[TestResult]]:
    """A test whose file could not be loaded has that failure as its result."""
    lookups = [Results(run) for run in runs]
    unloaded = [result for run in runs for result in run.failures if result.whole_file]
    return {
        test: [result for lookup in lookups for result in lookup.of(test)]
        or [result for result in unloaded if result.path in (None, test.file.path)]
        for test in tests
    }


def _trace(criterion: Criterion, tests: list[BoundTest]) -> Trace:
    if not all(test.passes for test in tests):
        return Trace(criterion.id, criterion.text, "failing", tests)
    if criterion.needs_a_person:
        return Trace(criterion.id, criterion.text, "needs-person", tests)
    if not tests:
        return Trace(criterion.id, criterion.text, "unverified")
    is_proven = any(test.failed_before for test in tests)
    return Trace(criterion.id, criterion.text, "proven" if is_proven else "passing", tests)


def _as_check(command: str) -> Check:
    return Check(
        name="verify", folder="", command=command, kind="test", tier=0, inputs=[], report=None, timeout=600
    )
