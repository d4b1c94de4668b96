"""Runs the new tests on the old source. A test that passes there does not show that the change works."""

import re
from collections import Counter
from typing import Literal

from msgspec.structs import replace

from donewell.gate.browsing.proving import StepsTests
from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.replay.mend import Crossing
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.proofs.unmasked import hidden_faults
from donewell.gate.proofs.written import Written
from donewell.gate.scratch import lacks_build_output
from donewell.gate.syntax.annotations import differ_only_in_types
from donewell.gate.verdict import Judgement, gap, judged
from donewell.project.findings import Finding, finding, listing
from donewell.project.kinds import kind_of
from donewell.project.trees import edit_tree

Standing = Literal["proven", "weakly proven", "unproven", "skipped", "not run"]
_PROVEN = ("proven", "weakly proven")
_MEANINGS = {
    "proven": " (failed on the old code)",
    "weakly proven": " (the old code only lacked a name)",
    "unproven": " (passed on the old code too)",
}
_LAZY_NAME = re.compile(r"AttributeError: \w+")  # as a module's own `__getattr__` raises it
_OF_THE_SURROUNDINGS = re.compile(
    r"FileNotFound|ENOENT|No such file|PermissionError|Connection|OSError|Crash"
)


def prove(case: Case) -> Judgement | None:
    written = Written(case)
    if all(
        differ_only_in_types(file.language or "", file.old_text, file.new_text) for file in written.source
    ):
        return None  # there is no new source, or none that a running test could tell from the old
    reds = [_Red(written, suite) for suite in written.suites_for(list(written.source))]
    standings = {name: standing for red in reds for name, standing in red.of_new_tests().items()}
    if case.intent == "behaviour" and not _any_proven(standings):
        # The proof may be a test that already failed, a snapshot, or a fixture's data.
        for red in reds:
            standings |= red.of_whole_suite()
    if not _any_proven(standings):
        standings |= _proven_in_the_browser(case)
    hidden = [found for red in reds for found in hidden_faults(written, red.suite, red.with_files)]
    if not standings and not hidden and case.intent != "behaviour":
        return None
    counts = Counter(standings.values())
    summary = ", ".join(f"{counts[name]:,} {name}{_MEANINGS.get(name, '')}" for name in sorted(counts))
    judgement = judged("red", hidden + _findings(case, written, standings), summary or "no new test")
    return replace(judgement, row=replace(judgement.row, tests=dict(standings)))


def _proven_in_the_browser(case: Case) -> dict[str, Standing]:
    steps = StepsTests(case.lab)
    evidence = steps.evidence(steps.paths if case.intent == "behaviour" else steps.written)
    return {path: "proven" for path, test in evidence.items() if test.failed_before}


class _Red:
    """One suite's new tests and runner settings, on the base's source."""

    def __init__(self, written: Written, suite: Suite) -> None:
        self.lab, self.change = written.case.lab, written.case.change
        self.written, self.suite = written, suite
        backwards = written.new.change
        self.tree = edit_tree(
            backwards.repo, backwards.tree, tests_of_base(backwards) | runner_settings(backwards)
        )
        self.crossing = Crossing(self.lab, suite.check, written.new, written.old, self.tree)

    def of_new_tests(self) -> dict[str, Standing]:
        results = self.written.results_in(self.suite)
        standings: dict[str, Standing] = {test.id: "skipped" for test in results if test.status == "skipped"}
        if passing := [test for test in results if test.status == "passed"]:
            standings |= self._standings(passing, self.crossing.run(Selection.of(passing)))
        return standings

    def with_files(self, files: dict[str, str | None], selection: Selection | None) -> Outcome:
        tree = edit_tree(self.lab.repo, self.tree, files)
        return Crossing(self.lab, self.suite.check, self.written.new, self.written.old, tree).run(selection)

    def of_whole_suite(self) -> dict[str, Standing]:
        is_base = self.tree == self.change.base
        red = self.lab.on_base(self.suite.check) if is_base else self.crossing.run(None)
        changed = set(self.change.paths)
        failing = [
            test
            for test in self.suite.green.executed
            if test.status == "passed"
            if (red.by_id[test.id].status == "failed" if test.id in red.by_id else test.path in changed)
        ]
        return self._standings(failing, red)

    def _standings(self, tests: list[TestResult], red: Outcome) -> dict[str, Standing]:
        standings = {test.id: _standing(test, red) for test in tests}
        proven = [test for test in tests if standings[test.id] in _PROVEN]
        doubtful = [test for test in proven if not self._is_the_sources_fault(test, red)]
        if doubtful:
            # Would they fail in a scratch tree with the new source too? Then the old source proves nothing.
            control = self.lab.on_tree(self.suite.check, self.change.tree, Selection.of(doubtful))
            passed = {test.id for test in control.executed if test.status == "passed"}
            standings |= {test.id: "not run" for test in doubtful if test.id not in passed}
        return standings

    def _is_the_sources_fault(self, test: TestResult, red: Outcome) -> bool:
        """Spares a second run where the failure speaks for itself."""
        result = red.by_id.get(test.id)
        if not result:
            return bool(red.executed) and not lacks_build_output(self.lab.repo)
        if result.lacks_a_name:
            return not self.crossing.interface.removed.isdisjoint(re.findall(r"\w+", result.error))
        return not _OF_THE_SURROUNDINGS.search(result.error) and not lacks_build_output(self.lab.repo)


def _standing(test: TestResult, red: Outcome) -> Standing:
    if red.ending in ("timeout", "cancelled", "missing-tool"):
        return "not run"
    result = red.by_id.get(test.id)
    if result and result.status == "failed":
        is_weak = result.lacks_a_name or _LAZY_NAME.fullmatch(result.error)
        return "weakly proven" if is_weak else "proven"
    if result:
        return "unproven" if result.status == "passed" else "skipped"
    # Its file did not load, or a compiler refused it. A doc test comes and goes with its source.
    twins = [other for other in red.executed if (other.path, other.titles) == (test.path, test.titles)]
    if twins and kind_of(test.path or "") == "test":  # rows whose names change from run to run
        return "proven" if any(other.status == "failed" for other in twins) else "unproven"
    return "weakly proven"


def _any_proven(standings: dict[str, Standing]) -> bool:
    return any(standing in _PROVEN for standing in standings.values())


def _findings(case: Case, written: Written, standings: dict[str, Standing]) -> list[Finding]:
    if _any_proven(standings) or case.intent == "other":
        return []
    by_standing = {
        kind: [name for name in standings if standings[name] == kind] for kind in set(standings.values())
    }
    is_required = case.intent == "behaviour"
    if names := by_standing.get("not run"):
        message = f"{listing(names, 3)} could not be tried on the old source"
        remedy = "See why the tests do not pass in a fresh checkout with the same dependencies."
        return [
            gap("red", "red", message, remedy)
            if is_required
            else finding("red/not-run", "notice", message, remedy)
        ]
    if names := by_standing.get("skipped"):
        message = f"not proven: {listing(names, 3)} is skipped here"
        return [
            finding("red/skipped", "notice", message, "Run it where it applies, before and after the change.")
        ]
    names = by_standing.get("unproven", [])
    first = written.tests[0] if names and written.tests else None
    return [
        finding(
            "red/unproven",
            "block" if is_required else "notice",
            f"unproven: {listing(names, 3)} passes without the change too"
            if names
            else "this is a fix or a feature, and no test fails without it",
            "Add a test that fails on the old code and passes now. A change that alters no behaviour needs "
            "none, and is committed as `refactor`.",
            path=first.file.path if first else None,
            line=first.line if first else None,
        )
    ]
