"""Test, mend, and test again, until one of three things ends it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from donewell.gate.verdict import Verdict, status_of
from donewell.project import store
from donewell.selftest.conformance.rounds import Merged, Round
from donewell.selftest.smoke.report import FINDINGS_FILE, REPORT_FILE, section

Ending = Literal["green", "incomplete", "iteration-cap", "no-progress"]


class Fix(msgspec.Struct, frozen=True, kw_only=True):
    finding: str
    item: str | None
    branch: str
    worktree: str
    is_kept: bool  # the later fixes and rounds build on it
    note: str


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    verdict: Verdict
    ending: Ending
    findings: list[Merged]  # of the last round
    rounds: list[Round]
    fixes: list[Fix]
    findings_file: str


def conform(
    out: Path, most_rounds: int, test: Callable[[Path], Round], mend: Callable[[list[Merged]], list[Fix]]
) -> Outcome:
    """`test` runs a round in a folder. No fix follows the last round, since nothing would test it."""
    rounds: list[Round] = []
    fixes: list[Fix] = []
    ending = None
    while not ending:
        rounds.append(test(out / f"round-{len(rounds) + 1}"))
        if not (ending := _ending(rounds, most_rounds)):
            fixes += (new := mend(rounds[-1].serious))
            ending = None if any(fix.is_kept for fix in new) else "no-progress"
    outcome = Outcome(
        verdict=status_of(list(rounds[-1].findings)),
        ending=ending,
        findings=rounds[-1].findings,
        rounds=rounds,
        fixes=fixes,
        findings_file=str(out / FINDINGS_FILE),
    )
    _save(outcome, out)
    return outcome


def _ending(rounds: list[Round], most_rounds: int) -> Ending | None:
    *earlier, now = [{item.id for item in each.serious} for each in rounds]
    if not now:
        return "incomplete" if "incomplete" in rounds[-1].verdicts.values() else "green"
    if any(before <= now for before in earlier):  # all of some round's faults are still here, or are back
        return "no-progress"
    return "iteration-cap" if len(rounds) >= most_rounds else None


def _save(outcome: Outcome, out: Path) -> None:
    rows = [
        f"| {number} | {tracker} | {verdict} |"
        for number, each in enumerate(outcome.rounds, 1)
        for tracker, verdict in each.verdicts.items()
    ]
    blocks = [
        f"# Conformance: {outcome.verdict} ({outcome.ending})",
        "\n".join(["| Round | Tracker | Result |", "|---|---|---|", *rows]),
        *(f"- Fix for {fix.finding}, on `{fix.branch}`: {fix.note}" for fix in outcome.fixes),
        *(f"{section(item)}\n\nSeen with: {', '.join(item.trackers)}." for item in outcome.findings),
    ]
    (out / FINDINGS_FILE).write_text("\n\n".join(blocks) + "\n", "utf-8")
    store.save(str(out / REPORT_FILE), outcome)
