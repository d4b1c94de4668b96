"""Runs the base's tests on the new source, to see what the change broke however the tests were edited."""

from collections import defaultdict
from functools import cached_property

from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.replay.breach import KINDS, Breach, Explanation
from donewell.gate.proofs.replay.claims import Profile
from donewell.gate.proofs.replay.explain import Successors
from donewell.gate.proofs.replay.lint import silenced_faults
from donewell.gate.proofs.replay.mend import Crossing
from donewell.gate.proofs.replay.scope import Scope
from donewell.gate.proofs.replay.side import Results, Side
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.scratch import lacks_build_output
from donewell.gate.syntax.model import Test
from donewell.gate.verdict import Judgement, gap, judged
from donewell.project.change import Change
from donewell.project.findings import Finding, counted, finding
from donewell.project.policy import contains
from donewell.project.secrets import scrub
from donewell.project.trees import edit_tree

_BLOCK_REMEDY = "Restore the test, and fix the code so that it passes."
_NOTICE_REMEDY = "Check that the new behaviour is what was asked for."


def prove(case: Case) -> Judgement | None:
    replays, findings = _replays(case), silenced_faults(case)
    if not replays and not findings:
        return None
    findings += [found for replay in replays for found in replay.findings()]
    ran = sum(len(replay.outcome.executed) for replay in replays)
    failed = sum(not result.whole_file for replay in replays for result in replay.outcome.failures)
    summary = counted(ran, "old test") + (f", {failed:,} failing" if failed else "")
    return judged(
        "replay", list({found.id: found for found in findings}.values()), summary if replays else ""
    )


def _replays(case: Case) -> list["Replay"]:
    change, suites = case.change, list(case.suites)
    if runner_settings(change):
        # A command that no longer reports test by test may have stopped running the tests.
        known = [suite.check for suite in suites]
        others = [check for check in case.lab.subject.checks if check.kind == "test" and check not in known]
        suites += [Suite(check, case.lab.on_change(check)) for check in others if check.tier == 0]
    elif not tests_of_base(change):
        return []
    old, new = Side(change), Side(Change(change.repo, change.tree, change.base))
    replays = [Replay(case, suite, old, new) for suite in suites if suite.green.ending == "exited"]
    return [replay for replay in replays if replay.is_needed]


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

    def findings(self) -> list[Finding]:
        replayed = Results(self.outcome)
        silent = [test for test in self._scope.suspects if not replayed.of(test)]
        has_run = self.outcome.ending == "exited" and self.outcome.tests is not None
        if has_run and not self.outcome.failures and not silent:
            return []
        failing = Selection.of(self.outcome.failures) if has_run and not silent else None
        base = Results(self._lab.on_tree(self._check, self._change.base, failing or self._selection))
        failures: dict[Test | str, list[TestResult]] = defaultdict(list)
        for result in self.outcome.failures:
            if not result.whole_file:
                failures[self._old.test_of(result) or result.id].append(result)
        if (
            base.outcome.ending != "exited"
            or not base.outcome.executed
            or self.outcome.ending in ("timeout", "missing-tool")
        ):
            return self._unknown(base.outcome)
        # What ran on the base and could not be loaded now has failed too.
        unloaded = self._unloaded(base, replayed)
        findings = [self._judge(test, results, base, replayed) for test, results in failures.items()]
        findings += [self._judge(test, [], base, replayed) for test in unloaded if test not in failures]
        return self._confirmed([found for found in findings if found])

    def _unloaded(self, base: Results, replayed: Results) -> list[Test]:
        lost = [result for result in base.outcome.executed if result.id not in self.outcome.by_id]
        tests = dict.fromkeys(test for result in lost if (test := self._old.test_of(result)))
        suspects = set(self._scope.suspects)
        return [
            test
            for test in tests
            if not replayed.of(test) and (test in suspects or not self._green.executed(test))
        ]

    def _judge(
        self, test: Test | str, failures: list[TestResult], base: Results, replayed: Results
    ) -> Finding | None:
        if isinstance(test, str):
            explanation, heir = self._by_name_alone(failures[0]), None
            before = [base.outcome.by_id[test]] if test in base.outcome.by_id else []
        else:
            interface = self._crossing.interface
            profile = Profile(test, self._old, interface.translate)
            breach = Breach(profile, failures, len(replayed.executed(test)), interface, self._on_old_source)
            before = [
                base.outcome.by_id[result.id] for result in failures if result.id in base.outcome.by_id
            ] or base.executed(test)
            if not before or (
                self._failed_before(before) and not (breach.got_a_wrong_value and self._is_real(before))
            ):
                return None
            explanation, heir = self._successors.explain(breach)
        if not explanation or not before:
            return None
        if self._failed_before(before) and (
            not self._is_real(before) or not (explanation.was or explanation.blocks)
        ):
            return None
        return _finding(test, heir, failures, explanation, failed_before=self._failed_before(before))

    @staticmethod
    def _failed_before(before: list[TestResult]) -> bool:
        return all(result.status != "passed" for result in before)

    def _is_real(self, failures: list[TestResult]) -> bool:
        """A failure on the base may only mean that a scratch tree lacks something. A failed assertion seldom does."""
        asserted = any(
            "ssert" in result.error[:60] or "expect(" in result.error or (result.path or "").endswith(".go")
            for result in failures
            if result.status == "failed"
        )
        return asserted and not lacks_build_output(self._lab.repo)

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

    def _confirmed(self, findings: list[Finding]) -> list[Finding]:
        """A test that fails only now and then is no proof, so a block needs a second failure."""
        if not any(found.level == "block" for found in findings) or not self.outcome.executed:
            return findings
        again = self._crossing.run(Selection.of(self.outcome.failures) or self._selection, again=True)
        return findings if again.failures or not self.outcome.failures or not again.executed else []

    def _unknown(self, base: Outcome) -> list[Finding]:
        """With no run to go by, nobody is accused. Tests that look weakened keep the gate from passing."""
        interface = self._crossing.interface
        breaches = [
            Breach(Profile(test, self._old, interface.translate), [], 0, interface, lambda _: [])
            for test in self._scope.suspects
        ]
        explained = [self._successors.explain(breach)[0] for breach in breaches]
        doubtful = sum(bool(found and found.blocks) for found in explained)
        if not doubtful:
            return []
        message = f"{counted(doubtful, 'test')} may be weakened or gone, and the old tests do not run in a scratch tree"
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
    evidence["old test"] = " ".join(failures[0].error.split())[:200] if failures else ""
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
