"""Turns the run of a check into findings: what is new blocks, and what the base has too is debt."""

import re
from collections import Counter

from msgspec.structs import replace

from donewell.gate.debt import new_complaints, split_diagnostics
from donewell.gate.failures import judge_failures
from donewell.gate.history import SuiteHistory
from donewell.gate.lab import Lab
from donewell.gate.likely import likely_to_fail
from donewell.gate.outcome import Diagnostic, Outcome
from donewell.gate.scratch import lacks_build_output
from donewell.gate.verdict import DEBT_REMEDY, Judgement, Row, gap, judged, status_of
from donewell.gate.waivers import Waivers
from donewell.project.config import CONFIG_NAME, Check
from donewell.project.findings import Finding, Level, counted, finding
from donewell.project.secrets import scrub

_MOST_LISTED = 200  # of each level, for one check; the log has them all
_DID_NOT_START = re.compile(
    r"Traceback \(most recent|unexpected error|Something went wrong|ruff failed|^usage: |Permission denied"
    r"|unrecognized (argument|option)|unknown (option|flag)|unexpected argument|Cannot find module|ENOENT"
    r"|No such file or directory|can't (read|open) file|Cannot read file|TS[56]\d{3}|no matching package"
    r"|failed to (download|get|load|parse|fetch)|Could not resolve"
    r"|ConnectionError|no (offline|local)\b.*database",
    re.IGNORECASE | re.MULTILINE,
)
_RAN_TESTS = re.compile(r"AssertionError|\d+ (failed|failing)|FAILED|^not ok", re.MULTILINE)


def judge_check(lab: Lab, check: Check, waivers: Waivers) -> Judgement:
    outcome, findings, partial = (
        _run_tests(lab, check, waivers) if check.kind == "test" else _run_whole(lab, check)
    )
    if lab.cancel.is_set():  # a comparison that was cut short may have blamed the change wrongly
        return Judgement(Row(name=check.label, status="stopped"), partial=True)
    if status_of(findings) == "pass":
        findings += _doubts(lab, check, outcome, findings)
    summary = _summary(outcome, findings, partial)
    judgement = judged(check.label, [_scrubbed(item) for item in _capped(findings)], summary, outcome.log)
    return replace(judgement, row=replace(judgement.row, cached=outcome.cached), partial=partial)


def _run_whole(lab: Lab, check: Check) -> tuple[Outcome, list[Finding], bool]:
    outcome = lab.on_change(check)
    return outcome, _findings(lab, check, outcome), False


def _run_tests(lab: Lab, check: Check, waivers: Waivers) -> tuple[Outcome, list[Finding], bool]:
    """Short cuts may only fail the change sooner. Whatever does not fail goes on to the whole suite."""
    history = SuiteHistory.load(lab.repo, check)
    is_narrowed = lab.subject.request.narrowed_to == "nearest tests"
    if is_narrowed and lab.can_select(check) and (nearest := likely_to_fail(lab.subject, check, history)):
        outcome = lab.on_change(check, nearest)
        if outcome.executed:
            return outcome, judge_failures(lab, check, outcome, nearest) if outcome.failures else [], False
    if lab.subject.request.fail_fast and lab.can_select(check) and not lab.has_run(check):
        likely = likely_to_fail(lab.subject, check, history)
        for selection in [likely, None] if likely else [None]:
            outcome = lab.on_change(check, selection, tolerated=history.debt)
            findings = judge_failures(lab, check, outcome, selection) if outcome.failures else []
            history = history.after(outcome, findings, whole=not selection).save(lab.repo, check)
            if status_of(waivers.apply(findings)) == "fail":
                return outcome, findings, bool(selection) or outcome.stopped_early
        if not outcome.stopped_early:
            return outcome, _findings(lab, check, outcome, findings), False
    outcome, findings, _ = _run_whole(lab, check)
    history.after(outcome, findings, whole=True).save(lab.repo, check)
    return outcome, findings, False


def _findings(
    lab: Lab, check: Check, outcome: Outcome, of_failures: list[Finding] | None = None
) -> list[Finding]:
    name = check.label
    if outcome.ending == "cancelled":
        return []
    if outcome.ending == "timeout":
        remedy = f"If it hangs, see the log. If it is only slow, raise `timeout` under [checks.{check.name}]."
        return [gap("timeout", name, f"it was ended after {outcome.seconds:.0f} s", remedy, outcome.tail)]
    if outcome.ending == "missing-tool":
        remedy = (
            f"Install the project's development dependencies, or correct `{check.name}` in {CONFIG_NAME}."
        )
        return [
            gap(
                "missing-tool",
                name,
                f"`{check.command}` needs {outcome.problem}, which is not installed",
                remedy,
            )
        ]
    findings = of_failures or (judge_failures(lab, check, outcome, None) if outcome.failures else [])
    if outcome.ending == "unreadable" or (outcome.tests is not None and not outcome.executed):
        return findings if status_of(findings) == "fail" else findings + _without_results(lab, check, outcome)
    if outcome.diagnostics:
        return findings + _of_diagnostics(lab, check, outcome)
    if outcome.exit_code and not outcome.failures:
        return [_of_exit_code(lab, check, outcome)]
    return findings


def _doubts(lab: Lab, check: Check, outcome: Outcome, findings: list[Finding]) -> list[Finding]:
    """Reasons not to trust that a check's failures are all debt."""
    if outcome.exit_code and not outcome.log_is_whole:
        return [gap("report", check.label, "it printed too much to be read whole", "Make it print less.")]
    uses_packages = check.kind == "test" or "pip-audit" in check.command
    has_debt = any(item.level == "debt" for item in findings)
    if uses_packages and has_debt and lab.has_other_packages and not lab.base_as_it_was(check):
        message = "the base fails too, but only the change's own dependencies were there to try it with"
        remedy = "Fix the failures, or run `dw gate` once on the base, with the dependencies that it had."
        return [gap("dependencies", check.label, message, remedy)]
    return []


def _without_results(lab: Lab, check: Check, outcome: Outcome) -> list[Finding]:
    """No test ran, or the report is unusable. That is the change's fault only if the base does better."""
    if outcome.diagnostics and (found := _of_diagnostics(lab, check, outcome)) and status_of(found) == "fail":
        return found
    crashed = (
        outcome.exit_code
        and not outcome.failures
        and (outcome.ending == "unreadable" or outcome.exit_code != 5)
    )
    if crashed and not check.report and not re.search(r"No tests? (files )?(found|ran)", outcome.tail, re.I):
        base = _base(lab, check, outcome)
        if base.ending == "exited" and base.executed:
            message = f"{check.label}: the tests run on the base, but no longer start or finish"
            return [finding(check.name, "block", message, _fix_remedy(check), detail=outcome.tail)]
    if outcome.ending == "unreadable":
        return [
            outcome.gap
            or gap("report", check.label, outcome.problem, f"Run `{check.command}` to see why.", outcome.tail)
        ]
    if unloaded := next((test for test in outcome.failures if test.error), None):
        remedy = "Install the project and its development dependencies, in .venv or node_modules."
        message = f"no test could be loaded: {unloaded.error}"
        return [gap("no-tests", check.label, message, remedy, unloaded.detail)]
    if crashed and _DID_NOT_START.search(outcome.tail):
        return [_cannot_run(check, outcome, "it does not get to the tests")]
    remedy = f"Add a test, or check that `{check.command}` finds the tests and can load them."
    return [gap("no-tests", check.label, "the run executed no test", remedy, outcome.tail)]


def _of_diagnostics(lab: Lab, check: Check, outcome: Outcome) -> list[Finding]:
    new, debt = split_diagnostics(
        outcome.diagnostics, _base(lab, check, outcome).diagnostics, lab.subject.change
    )
    if not outcome.log_is_whole:  # the base's twin of a finding may lie past the cut
        new = [found for found in new if found.path in lab.subject.change.paths]
    seen: Counter[Diagnostic] = Counter()

    def describe(found: Diagnostic, level: Level) -> Finding:
        twin = replace(found, line=None)
        seen[twin] += 1
        return finding(
            f"{check.name}/{found.code}" if found.code else check.name,
            level,
            found.message if found.code in found.message else f"{found.code} {found.message}",
            _fix_remedy(check) if level == "block" else DEBT_REMEDY,
            path=found.path,
            line=found.line,
            about=f"{found.message} {found.source} {seen[twin]}",
        )

    return [describe(found, "debt") for found in debt] + [describe(found, "block") for found in new]


def _of_exit_code(lab: Lab, check: Check, outcome: Outcome) -> Finding:
    """For a tool that names neither tests nor lines, the words of its failure are all there is to compare."""
    base = _base(lab, check, outcome)
    message = f"{check.label}: `{check.command}` exited with {outcome.exit_code}"
    new = new_complaints(outcome, base)
    alike = base.ending == "exited" and base.exit_code == outcome.exit_code and not new
    if alike and not outcome.complaints and base is not outcome:
        # Silence may also mean that the scratch tree lacked something.
        alike = not lacks_build_output(lab.repo)
    if not alike:
        shown = "\n".join(new[:15]) if base.exit_code and new else outcome.tail
        return finding(
            check.name, "block", message, _fix_remedy(check), about=f"{message} {len(new)}", detail=shown
        )
    if _DID_NOT_START.search(outcome.tail) and not _RAN_TESTS.search(outcome.tail):
        return _cannot_run(check, outcome, "it does not get to its work, here or on the base")
    return finding(check.name, "debt", f"{message}, as on the base", DEBT_REMEDY, detail=outcome.tail)


def _cannot_run(check: Check, outcome: Outcome, message: str) -> Finding:
    return gap("cannot-run", check.label, message, f"Run `{check.command}` to see why.", outcome.tail)


def _base(lab: Lab, check: Check, outcome: Outcome) -> Outcome:
    return outcome if lab.subject.is_empty else lab.on_base(check)


def _fix_remedy(check: Check) -> str:
    place = f" in {check.folder}" if check.folder else ""
    return f"Fix the cause in the code. To see it again, run `{check.command}`{place}."


def _summary(outcome: Outcome, findings: list[Finding], partial: bool) -> str:
    levels = Counter(item.level for item in findings)
    parts = []
    if outcome.executed:
        statuses = Counter(test.status for test in outcome.tests or [])
        parts += [f"{statuses[status]:,} {status}" for status in ("passed", "skipped") if statuses[status]]
    if levels["block"]:
        parts.append(counted(levels["block"], "new failure" if outcome.failures else "new finding"))
    if levels["debt"]:
        parts.append(f"{levels['debt']:,} debt")
    parts += [
        item.rule.partition("/")[2].replace("-", " ")
        for item in findings
        if item.rule.startswith("incomplete/")
    ]
    return ", ".join([*parts, "stopped early"] if partial else parts)


def _capped(findings: list[Finding]) -> list[Finding]:
    kept: Counter[str] = Counter()
    listed = []
    for item in findings:
        kept[item.level] += 1
        if kept[item.level] <= _MOST_LISTED:
            listed.append(item)
    if (rest := kept["block"] - _MOST_LISTED) > 0:
        listed.append(finding("more", "block", f"{rest:,} more are in the log", "Fix the listed ones first."))
    return listed


def _scrubbed(item: Finding) -> Finding:
    message = re.sub(r"(?i)(hardcoded \w+): .*", r"\1", item.message)  # bandit quotes the secret
    return replace(item, message=scrub(message), detail=scrub(item.detail))
