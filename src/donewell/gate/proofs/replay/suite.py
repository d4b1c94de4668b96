"""Replays one suite, and turns each old test that fails into a finding."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.replay.breach import FAILED_ASSERTION, KINDS, Breach, Explanation
from donewell.gate.proofs.replay.claims import Profile
from donewell.gate.proofs.replay.explain import Successors
from donewell.gate.proofs.replay.mend import Crossing
from donewell.gate.proofs.replay.scope import Scope
from donewell.gate.proofs.replay.side import Results, Side
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.scratch import lacks_build_output
from donewell.gate.syntax.model import Test, excerpt
from donewell.gate.verdict import gap
from donewell.project.findings import Finding, counted, finding
from donewell.project.folders import contains
from donewell.project.secrets import scrub
from donewell.project.trees import edit_tree

_BLOCK_REMEDY = "Restore the test, and fix the code so that it passes."
_NOTICE_REMEDY = "Check that the new behaviour is what was asked for."


class Replay:
    """Of one suite."""

    def __init__(self, case: Case, suite: Suite, old: Side, new: Side) -> None:
        self._lab, self._change, self._check = case.lab, case.change, suite.check
        self._old, self._new = old, new
        self._green = Results(suite.green)
        self._scope = Scope(old, new, self._green, suite.check.folder)
        self._successors = Successors(old, new, self._green)
        self._reds: dict[str, Results] = {}

    @cached_property
    def _selection(self) -> Selection | None:
        folder = self._check.folder
        settings = [
            path for path in runner_settings(self._change) if contains(folder, path) or "/" not in path
        ]
        return None if settings or self._scope.is_everything else self._scope.selection()

    @property
    def is_needed(self) -> bool:
        return self._selection is None or bool(self._selection.files)

    @cached_property
    def _crossing(self) -> Crossing:
        return self._cross(self._old, self._new)

    def _cross(self, tests: Side, source: Side) -> Crossing:
        change = tests.change
        tree = edit_tree(change.repo, change.tree, tests_of_base(change) | runner_settings(change))
        return Crossing(self._lab, self._check, tests, source, tree)

    @cached_property
    def outcome(self) -> Outcome:
        return self._crossing.run(self._selection)

    @cached_property
    def _replayed(self) -> Results:
        return Results(self.outcome)

    @cached_property
    def _is_whole(self) -> bool:
        """Whether every test that was asked for has a result."""
        has_run = self.outcome.ending == "exited" and self.outcome.tests is not None
        return has_run and all(map(self._replayed.of, self._scope.suspects))

    @cached_property
    def _base(self) -> Results:
        # In a scratch tree too, so that a test which fails in any scratch tree is not blamed on the change.
        failing = Selection.of(self.outcome.failures) if self._is_whole else None
        return Results(self._lab.on_tree(self._check, self._change.base, failing or self._selection))

    def findings(self) -> list[Finding]:
        if self._is_whole and not self.outcome.failures:
            return []
        base = self._base.outcome
        if base.ending != "exited" or not base.executed or self.outcome.ending in ("timeout", "missing-tool"):
            return self._unknown(base)
        # What ran on the base and cannot be loaded now has failed too.
        failures: dict[Test | str, list[TestResult]] = {test: [] for test in self._unloaded()}
        for result in self.outcome.failures:
            if not result.whole_file:
                failures.setdefault(self._old.test_of(result) or result.id, []).append(result)
        judged = [(self._judge(test, results), results) for test, results in failures.items()]
        return [
            found
            for found, results in judged
            if found and not (found.level == "block" and self._is_flaky(results))
        ]

    def _unloaded(self) -> list[Test]:
        lost = [result for result in self._base.outcome.executed if result.id not in self.outcome.by_id]
        tests = dict.fromkeys(test for result in lost if (test := self._old.test_of(result)))
        suspects = set(self._scope.suspects)
        unloaded = [test for test in tests if not self._replayed.of(test)]
        return [test for test in unloaded if test in suspects or not self._green.executed(test)]

    def _judge(self, test: Test | str, failures: list[TestResult]) -> Finding | None:
        on_base = self._base.outcome.by_id
        before = [on_base[result.id] for result in failures if result.id in on_base]
        before = before or ([] if isinstance(test, str) else self._base.executed(test))
        failed_before = all(result.status != "passed" for result in before)
        if failed_before and not (failures and any(map(self._is_failed_assertion, before))):
            return None
        if isinstance(test, str):
            explanation, heir = self._by_name_alone(failures[0]), None
        else:
            breach = self._breach(test, failures, self._on_old_source)
            if failed_before:  # that a repaired test passes on the old source is no sign of weakening
                breach = replace(breach, on_old_source=lambda _: [], failed_before=True)
            explanation, heir = self._successors.explain(breach)
        is_debt = failed_before and explanation and not explanation.blocks and not explanation.was
        if not explanation or is_debt:
            return None
        return _finding(test, heir, failures, explanation, failed_before=failed_before)

    def _breach(
        self, test: Test, failures: list[TestResult], red: Callable[[Test], list[TestResult]]
    ) -> Breach:
        interface = self._crossing.interface
        profile = Profile(test, self._old, interface.translate)
        return Breach(profile, failures, len(self._replayed.executed(test)), interface, red)

    def _is_failed_assertion(self, result: TestResult) -> bool:
        """Any other failure on the base may only mean that a scratch tree lacks something."""
        if result.status != "failed":
            return False
        if (result.path or "").endswith((".go", ".rs")):
            return "no such file" not in result.error.lower()
        return bool(FAILED_ASSERTION.match(result.error)) and not self._lacks_build

    @cached_property
    def _lacks_build(self) -> bool:
        return lacks_build_output(self._lab.repo)

    def _by_name_alone(self, failure: TestResult) -> Explanation | None:
        """For a test that a macro, a loader or another language makes, only the runner's word is known."""
        now = self._green.outcome.by_id.get(failure.id)
        if now:
            return Explanation("skipped" if now.status == "skipped" else "expectation")
        if failure.lacks_a_name:
            return None
        has_heir = any(
            result.id not in self.outcome.by_id and result.titles[-1:] == failure.titles[-1:]
            for result in self._green.outcome.executed
        )
        return Explanation("expectation" if has_heir else "deleted")

    def _on_old_source(self, test: Test) -> list[TestResult]:
        path = test.file.path
        if path not in self._reds:
            self._reds[path] = Results(self._backwards.run(Selection([path])))
        return self._reds[path].executed(test)

    @cached_property
    def _backwards(self) -> Crossing:
        return self._cross(self._new, self._old)

    def _is_flaky(self, failures: list[TestResult]) -> bool:
        """A test that fails only now and then is no proof, so a block needs a second failure."""
        second = [self._second_run.by_id.get(result.id) for result in failures]
        return bool(second) and all(result and result.status == "passed" for result in second)

    @cached_property
    def _second_run(self) -> Outcome:
        failing = Selection.of(self.outcome.failures) if self._is_whole else None
        return self._crossing.run(failing or self._selection, again=True)

    def _unknown(self, base: Outcome) -> list[Finding]:
        """With no run to go by, nobody is accused. Tests that look weakened keep the gate from passing."""
        breaches = [self._breach(test, [], lambda _: []) for test in self._scope.suspects]
        explained = [self._successors.explain(breach)[0] for breach in breaches]
        doubtful = sum(bool(found and found.blocks) for found in explained)
        if not doubtful or not self._green.outcome.executed:  # the test check has said so already
            return []
        message = f"{counted(doubtful, 'test')} may be weakened or gone, and the old tests cannot be run"
        remedy = f"Restore them, or see why `{self._check.command}` does not run in a fresh checkout."
        return [
            gap(
                "replay",
                self._check.label,
                message,
                remedy,
                scrub(base.problem or base.tail or self.outcome.tail),
            )
        ]


def _finding(
    test: Test | str,
    heir: Test | None,
    failures: list[TestResult],
    explanation: Explanation,
    *,
    failed_before: bool,
) -> Finding:
    name = test if isinstance(test, str) else test.name
    place = heir or test
    failure = (
        "already failed" if failed_before else "fails on the new source" if failures else "no longer loads"
    )
    evidence = {"was": explanation.was, "now": explanation.now}
    message = f"The test `{name}` {failure}, and {KINDS[explanation.kind][0]}"
    if explanation.was and not explanation.blocks:
        message += f": `{explanation.was}` became `{explanation.now}`"
        evidence = {}
    evidence["old test"] = excerpt(failures[0].error, 200) if failures else ""
    return finding(
        f"replay/{explanation.kind}",
        "block" if explanation.blocks else "notice",
        scrub(f"{message}."),
        _BLOCK_REMEDY if explanation.blocks else _NOTICE_REMEDY,
        path=failures[0].path if isinstance(place, str) else place.file.path,
        line=heir.line if heir else None,
        about=repr((name, isinstance(test, str) or test.scope, explanation)),
        detail=scrub("\n".join(f"{label}: {text}" for label, text in evidence.items() if text)),
    )
