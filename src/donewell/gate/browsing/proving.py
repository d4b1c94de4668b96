"""What steps files prove: that they need the change, and that the change kept to their old versions."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from donewell.browser.steps import Step, StepsError, comments_of, parse_steps
from donewell.gate.binding import Mark, marks_in
from donewell.gate.browsing import is_steps_test, steps_tests
from donewell.gate.lab import Lab
from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.replay.tree import tests_of_base
from donewell.gate.scratch import lacks_build_output
from donewell.gate.verdict import BoundTest
from donewell.project.change import Change, ChangedFile
from donewell.project.config import Check
from donewell.project.findings import Finding, finding
from donewell.project.trees import edit_tree


class StepsTests:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.change, self.policy = lab, lab.subject.change, lab.subject.policy
        self._checks = {check.folder: check for check in self.policy.checks if check.app}

    @cached_property
    def paths(self) -> list[str]:
        repo, tree = self.lab.repo, self.change.tree
        return [path for folder in self._checks for path in steps_tests(repo, tree, self.policy, folder)]

    @cached_property
    def written(self) -> list[str]:
        """Those that are new, or whose steps differ."""
        return [file.path for file in self._edited if file.path in self.paths]

    def bound_to(self, plan: str) -> dict[str, list[str]]:
        """The steps files of each of a plan's criteria. In a new file, a bare `AC1` will do."""
        bound = defaultdict(list)
        for path, text in self.change.read(self.change.tree, self.paths).items():
            marks = marks_in(comments_of(text))
            takes_bare = path in self.written and all(mark.plan in ("", plan) for mark in marks)
            for name in {m.criterion for m in marks if m.plan == plan or (takes_bare and not m.plan)}:
                bound[name].append(path)
        return dict(bound)

    def evidence(self, paths: list[str]) -> dict[str, BoundTest]:
        evidence: dict[str, BoundTest] = {}
        for check, own in self._by_check(paths):
            outcome = self.lab.on_change(check, None if self.lab.has_run(check) else Selection(own))
            if not outcome.executed and not outcome.failures:
                continue  # with no browser they show nothing either way, and the gate is incomplete
            passing = _passing(outcome)
            proven = self._failing_before(check, [path for path in own if path in passing])
            evidence |= {path: BoundTest(path, path in proven, path in passing) for path in own}
        return evidence

    def lost_marks(self) -> dict[Mark, str]:
        """Criteria of earlier plans that a changed steps file no longer covers, with that file."""
        files = [file for file in self.change.files if file.old and self._is_ours(file.old.path)]
        kept = {
            mark for file in self.change.files if self._is_ours(file.path) for mark in _marks(file.new_text)
        }
        return {mark: file.path for file in files for mark in _marks(file.old_text) - kept}

    def replay(self) -> Iterator[Finding]:
        """The old version of each edited steps file, on the new source."""
        files = {file.old.path: file for file in self._edited if file.old and self._is_ours(file.old.path)}
        for check, own in self._by_check(list(files)):
            tree = edit_tree(self.lab.repo, self.change.tree, tests_of_base(self.change))
            failures = self.lab.on_tree(check, tree, Selection(own)).failures
            if selection := failures and Selection.of(failures):
                passed = _passing(self.lab.on_tree(check, self.change.base, selection))
                yield from (_breach(files[test.path], test) for test in failures if test.path in passed)

    def _failing_before(self, check: Check, paths: list[str]) -> set[str]:
        backwards = Change(self.lab.repo, self.change.tree, self.change.base)
        old_source = edit_tree(self.lab.repo, backwards.tree, tests_of_base(backwards))
        if not paths or old_source == self.change.tree:
            return set()
        before = self.lab.on_tree(check, old_source, Selection(paths))
        failing = set(paths) - _passing(before) if before.exit_code else set()
        if failing and (not before.executed or lacks_build_output(self.lab.repo)):
            # It may fail in any scratch tree, and then the old source proves nothing.
            failing &= _passing(self.lab.on_tree(check, self.change.tree, Selection(sorted(failing))))
        return failing

    @cached_property
    def _edited(self) -> list[ChangedFile]:
        return [
            file
            for file in self.change.files
            if any(entry and self._is_ours(entry.path) for entry in (file.old, file.new))
            if not file.old or [s.text for s in _steps(file.old_text)] != [s.text for s in _steps_now(file)]
        ]

    def _is_ours(self, path: str) -> bool:
        return is_steps_test(path) and self.policy.app_owner(path) is not None

    def _by_check(self, paths: list[str]) -> Iterator[tuple[Check, list[str]]]:
        for folder, check in self._checks.items():
            if own := sorted(path for path in set(paths) if self.policy.app_owner(path) == folder):
                yield check, own


def _passing(outcome: Outcome) -> set[str]:
    return {test.path for test in outcome.executed if test.path and test.status == "passed"}


def _marks(text: str) -> set[Mark]:
    return {mark for mark in marks_in(comments_of(text)) if mark.plan}


def _steps(text: str) -> list[Step]:
    with suppress(StepsError):  # the browser check says what is wrong with it
        return parse_steps(text, "")
    return []


def _steps_now(file: ChangedFile) -> list[Step]:
    """None are left in a file that was moved to where the gate does not run it."""
    return _steps(file.new_text) if is_steps_test(file.path) else []


def _strength(steps: list[Step]) -> int:
    """To expect that an element exists says less than to expect anything about it."""
    expectations = (step for step in steps if step.is_expectation)
    return sum(1 if step.action == "visible" and step.target.is_selector else 2 for step in expectations)


def _breach(file: ChangedFile, failure: TestResult) -> Finding:
    now = _steps_now(file)
    if not now or _strength(now) < _strength(_steps(file.old_text)):
        kind, what = ("loosened", "now expects less") if now else ("deleted", "was deleted")
        remedy = "Restore the steps, and fix the code so that they pass."
    else:
        kind, what = "expectation", "now expects something else"
        remedy = "Check that the new behaviour is what was asked for."
    return finding(
        f"replay/{kind}",
        "notice" if kind == "expectation" else "block",
        f"{failure.titles[0]} fails on the new source, and {what}: {failure.error}",
        remedy,
        path=file.path,
        about=failure.id,
    )
