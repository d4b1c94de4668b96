"""Sorts failing tests into debt, flaky and new, with as few further runs as the evidence needs."""

from donewell.gate.debt import counterpart, fails_alike, old_path
from donewell.gate.lab import Lab
from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.verdict import DEBT_REMEDY
from donewell.project.config import Check
from donewell.project.findings import Finding, Level, finding

_FIX = (
    "Fix the code so that this test passes. If the ask changes what it should expect, update it and say so."
)
_DETAIL_LINES = 14


def judge_failures(lab: Lab, check: Check, outcome: Outcome, ran: Selection | None) -> list[Finding]:
    """`ran` is the selection that `outcome` came from."""
    if lab.subject.is_empty:
        return [_describe(check, test, "debt") for test in outcome.failures]
    base = lab.on_base(check, _on_base(lab, outcome.failures))
    debt, suspects = _split(lab, outcome.failures, base)
    findings = [_describe(check, test, "debt") for test in debt]
    if not suspects:
        return findings

    # Alone first, because it is quick. A test that fails again there has had its second chance.
    alone = Selection.of(suspects) if lab.can_select(check) else None
    retry = (
        outcome
        if all(test.whole_file for test in suspects)
        else lab.on_change(check, alone or ran, again=True)
    )
    recovered = [test for test in suspects if _passes(test, retry)]
    for test in suspects:
        if not _passes(test, retry):
            before = counterpart(test, base, lab.subject.change)
            note = (
                " (it fails on the base too, but in another way)"
                if before and before.status == "failed"
                else ""
            )
            findings.append(_describe(check, test, "block", note))
    if recovered and alone and len(recovered) < len(suspects) and lab.subject.request.fail_fast:
        return findings
    if recovered and alone:
        findings += _in_company(lab, check, recovered, ran)
    else:
        findings += [_flaky(check, test) for test in recovered]
    return findings


def _in_company(lab: Lab, check: Check, tests: list[TestResult], ran: Selection | None) -> list[Finding]:
    """These pass alone. Only a run in the first conditions tells chance from a dependence on other tests."""
    retry = lab.on_change(check, ran, again=True)
    findings = [_flaky(check, test) for test in tests if _passes(test, retry)]
    if dependent := [test for test in tests if not _passes(test, retry)]:
        debt, new = _split(lab, dependent, lab.on_base(check, ran))
        findings += [_describe(check, test, "debt") for test in debt]
        findings += [
            _describe(check, test, "block", " (it passes alone, so another test disturbs it)") for test in new
        ]
    return findings


def _on_base(lab: Lab, tests: list[TestResult]) -> Selection | None:
    selection = Selection.of(tests)
    if not selection:
        return None
    files = [old_path(lab.subject.change, path) or path for path in selection.files]
    return Selection(files, selection.ids if files == selection.files else [])


def _split(lab: Lab, tests: list[TestResult], base: Outcome) -> tuple[list[TestResult], list[TestResult]]:
    debt: list[TestResult] = []
    rest: list[TestResult] = []
    for test in tests:
        (debt if fails_alike(test, counterpart(test, base, lab.subject.change)) else rest).append(test)
    return debt, rest


def _passes(test: TestResult, outcome: Outcome) -> bool:
    return test.id in outcome.by_id and outcome.by_id[test.id].status == "passed"


def _flaky(check: Check, test: TestResult) -> Finding:
    message = f"{_name(test)} failed, then passed when it was run again: {_headline(test)}"
    remedy = "The test is flaky. Find what it depends on, such as time, order or chance."
    return finding(
        f"{check.name}/flaky", "notice", message, remedy, path=test.path, line=test.line, about=test.id
    )


def _describe(check: Check, test: TestResult, level: Level, note: str = "") -> Finding:
    return finding(
        f"{check.name}/{'unloadable' if test.whole_file and not test.lacks_a_name else 'failed'}",
        level,
        f"{_name(test)} {'cannot be loaded' if test.whole_file else 'fails'}{note}: {_headline(test)}",
        DEBT_REMEDY if level == "debt" else _FIX,
        path=test.path,
        line=test.line,
        about=test.id,
        detail=_evidence(test) if level == "block" else "",
    )


def _name(test: TestResult) -> str:
    """The anchor already shows the file."""
    return test.id.removeprefix(test.path or "").lstrip(":> ")[:200] or "this file"


def _headline(test: TestResult) -> str:
    return test.error.strip().partition("\n")[0][:160]


def _evidence(test: TestResult) -> str:
    """Python tells the cause last, and the others first."""
    lines = [line[:200] for line in test.detail.split("\n") if line.strip()]
    lines = [
        line
        for line in lines
        if not (line.lstrip().startswith("at ") and ("node:" in line or "node_modules" in line))
    ]
    if not (test.path or "").endswith(".py"):
        return "\n".join(lines[:_DETAIL_LINES])
    lines = lines[-_DETAIL_LINES:]
    failing = max((number for number, line in enumerate(lines) if line.startswith(">")), default=0)
    return "\n".join(lines[failing:])
