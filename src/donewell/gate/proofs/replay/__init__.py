"""Runs the base's tests on the new source, to see what the change broke however the tests were edited."""

from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.replay.cut_short import tests_cut_short
from donewell.gate.proofs.replay.lint import silenced_faults
from donewell.gate.proofs.replay.side import Side
from donewell.gate.proofs.replay.suite import Replay
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.verdict import Judgement, judged
from donewell.project.change import Change
from donewell.project.findings import counted


def prove(case: Case) -> Judgement | None:
    replays, findings = _replays(case), silenced_faults(case) + tests_cut_short(case)
    if case.lab.subject.policy.apps:
        from donewell.gate.browsing.proving import StepsTests

        findings += StepsTests(case.lab).replay()
    if not replays and not findings:
        return None
    findings += [found for replay in replays for found in replay.findings()]
    ran = sum(len(replay.outcome.executed) for replay in replays)
    failed = sum(not result.whole_file for replay in replays for result in replay.outcome.failures)
    summary = (
        counted(ran, "old test")
        + " on the new code"
        + (f", {failed:,} of them outdated or broken" if failed else "")
    )
    return judged(
        "replay", list({found.id: found for found in findings}.values()), summary if replays else ""
    )


def _replays(case: Case) -> list[Replay]:
    change, suites = case.change, list(case.suites)
    if runner_settings(change):
        # A command that no longer reports test by test may have stopped running the tests.
        known = [suite.check for suite in suites]
        others = [check for check in case.lab.subject.checks if check.kind == "test" and check not in known]
        suites += [
            Suite(check, case.lab.on_change(check)) for check in others if check.tier == 0 and not check.app
        ]
    elif not tests_of_base(change):
        return []
    old, new = Side(change), Side(Change(change.repo, change.tree, change.base))
    replays = [Replay(case, suite, old, new) for suite in suites if suite.green.ending == "exited"]
    return [replay for replay in replays if replay.is_needed]
