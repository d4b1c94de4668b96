"""Traces a plan's criteria to their tests, and notices when an earlier plan's criterion loses its test."""

import re
from contextlib import suppress

from msgspec.structs import replace

from donewell.documents.model import Criterion, Document
from donewell.documents.paths import kind_by_folder
from donewell.documents.reading import read_document
from donewell.documents.specs import plan_criteria, plan_key
from donewell.gate.binding import Mark, marks_of
from donewell.gate.browsing.proving import StepsTests
from donewell.gate.proofs.case import Case
from donewell.gate.proofs.replay.side import Results
from donewell.gate.proofs.written import Written
from donewell.gate.syntax.model import Test
from donewell.gate.trial import Trial, failed
from donewell.gate.verdict import Judgement, Trace, gap, judged
from donewell.project.errors import DwError
from donewell.project.findings import Finding, finding

_TAG = re.compile(r": (U\d+)(?: |$)")


def prove(case: Case) -> Judgement | None:
    findings, traces = _lost(case), []
    for plan in _plans(case):
        trial = Trial(case.lab, plan_key(plan), [path for unit in plan.live_units for path in unit.files])
        own = trial.traces(_criteria_due(case, plan))
        findings += _of_the_table(case, plan, own, can_trace=bool(trial.suites or trial.bound_steps))
        traces += own
    if not findings and not traces:
        return None
    proven = sum(trace.state == "proven" for trace in traces)
    judgement = judged("criteria", findings, f"{proven} of {len(traces)} proven" if traces else "")
    return replace(judgement, row=replace(judgement.row, criteria=traces))


def _plans(case: Case) -> list[Document]:
    """The work item's plan, or else those that the change adds along with code."""
    paths = case.lab.subject.request.documents
    if not paths and any(file.kind == "source" for file in case.change.files):
        paths = [file.path for file in case.change.files if not file.old]
    plans = []
    for path in (path for path in paths if kind_by_folder(path) == "plan"):
        with suppress(DwError):  # the check of documents says why
            plans.append(read_document(case.lab.repo, path))
    return plans


def _criteria_due(case: Case, plan: Document) -> list[Criterion]:
    """A branch may carry out only the first units of its plan."""
    subject = case.lab.subject
    tagged = {tag[1] for text in subject.subjects if (tag := _TAG.search(text))}
    waiting = [unit for unit in plan.live_units if unit.id not in tagged]
    later = {name for unit in waiting for name in unit.criteria} if tagged else set()
    criteria = plan_criteria(subject.repo, plan)
    return criteria if subject.request.documents else [each for each in criteria if each.id not in later]


def _of_the_table(case: Case, plan: Document, traces: list[Trace], *, can_trace: bool) -> list[Finding]:
    if traces and not can_trace:
        remedy = "Have a test check write a JUnit report, and name it as its `report`."
        return (
            [gap("criteria", "criteria", "no check reports test by test", remedy)] if case.tier == 3 else []
        )
    said = {
        "unverified": "has no test",
        "failing": "has a test that does not pass",
        "passing": "has only tests that passed before the change too",
        "needs-person": "is for a person to check",
    }
    return [
        finding(
            f"criteria/{trace.state}",
            "block" if case.tier == 3 and trace.state in ("unverified", "failing") else "notice",
            f"{trace.criterion} {said[trace.state]}: {trace.text[:100]}",
            f"Put the comment `Covers {plan_key(plan)} {trace.criterion}` above a test that shows it."
            if trace.state == "unverified"
            else "",
            path=plan.path,
        )
        for trace in traces
        if trace.state in said
    ]


def _lost(case: Case) -> list[Finding]:
    """Criteria of earlier plans whose test is gone, skipped or failing."""
    written = Written(case)
    greens = [Results(suite.green) for suite in case.suites]
    before, after = _by_mark(written.old.changed_tests), _by_mark(written.new.changed_tests)
    lost = {mark: (tests[0], "has lost its test") for mark, tests in before.items() if mark not in after}
    for mark in before.keys() & after.keys() if greens else ():
        if not any(green.executed(test) for green in greens for test in after[mark]):
            lost[mark] = after[mark][0], "has a test that no longer runs"
    broken = {result.path for suite in case.suites for result in suite.green.failures}
    files = [file for path in broken if (file := written.new.file(path))]
    for mark, tests in _by_mark([test for file in files for test in file.tests]).items():
        for test in (test for test in tests if any(failed(green.of(test)) for green in greens)):
            lost[mark] = test, "has a test that fails"
    told = {mark: (test.file.path, f"{what}, {test.name}") for mark, (test, what) in lost.items()}
    for mark, path in StepsTests(case.lab).lost_marks().items():
        if mark not in after:
            told[mark] = path, "has lost its steps file"
    return [
        finding(
            "criteria/lost",
            "notice",
            f"{mark.criterion} of {mark.plan} {what}",
            "If the criterion still holds, keep a passing test for it, with its `Covers` comment.",
            path=path,
        )
        for mark, (path, what) in sorted(told.items())
    ]


def _by_mark(tests: list[Test]) -> dict[Mark, list[Test]]:
    found: dict[Mark, list[Test]] = {}
    for test in (test for test in tests if "AC" in test.file.source):
        for mark in (mark for mark in marks_of(test) if mark.plan):
            found.setdefault(mark, []).append(test)
    return found
