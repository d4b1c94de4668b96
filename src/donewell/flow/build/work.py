"""What a step of the build has produced, and the ways in which its checks may look at it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal

from msgspec.structs import replace

from donewell.documents.model import Unit
from donewell.flow import events
from donewell.flow.build.approved_plan import read_plan
from donewell.flow.gating import item_request
from donewell.flow.item import Item
from donewell.flow.result import Result, refused
from donewell.flow.units.proving import Prover, open_prover
from donewell.gate.engine import run_gate
from donewell.gate.proofs.replay.tree import runner_settings, tests_of_base
from donewell.gate.subject import Request
from donewell.gate.verdict import Report, Watcher
from donewell.gate.wording import describe_findings
from donewell.project.change import Change
from donewell.project.findings import Finding
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot


class Work:
    def __init__(self, repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> None:
        assert item.build and item.build.unit and item.unit_step
        self.repo, self.item, self.snapshot, self.watcher = repo, item, snapshot, watcher
        self.build, self.planned, self.step = item.build, item.build.unit, item.unit_step
        self.plan = read_plan(repo, self.build)
        self.change = Change(repo, self.build.handed, snapshot.tree, renames=False)
        self.reply = ""

    @property
    def has_its_unit(self) -> bool:
        return any(unit.id == self.planned.id for unit in self.plan.live_units)

    @property
    def unit(self) -> Unit:
        return next(unit for unit in self.plan.live_units if unit.id == self.planned.id)

    def gate(self, narrowed_to: Literal["no tests", "nearest tests", "suite"]) -> Report:
        return run_gate(
            self.repo, replace(item_request(self.item, ""), narrowed_to=narrowed_to), self.watcher
        )

    def prover(self) -> AbstractContextManager[Prover]:
        base = self.item.base_at(self.build.unit_start)
        return open_prover(self.repo, self.plan, Request(folder=self.item.started.folder, pinned_base=base))

    def refuse(self, reason: str) -> Result:
        return refused(reason, self.snapshot.tree)

    def accept(self, notices: list[str] | None = None, found: events.Found | None = None) -> Result:
        is_idle = self.step == "green" and not self._adds_code()
        handover = events.HandedOver(
            self.step, self.snapshot.tree, notices or [], found, adds_no_code=is_idle
        )
        return Result([handover])

    def _adds_code(self) -> bool:
        files = Change(self.repo, self.build.unit_start, self.snapshot.tree).files
        return any(file.added_lines for file in files if file.kind == "source")


def blocks_in(report: Report, counts: Callable[[Finding], bool] = bool) -> str:
    return _described(report, [found for found in report.blocking if counts(found)])


def frozen_in(change: Change, step: str | None) -> list[str]:
    """The changed files that hold the implementer to account."""
    is_frozen = step in ("green", "refactor", "repair")
    return sorted({*tests_of_base(change), *runner_settings(change)}) if is_frozen else []


def replay_frozen(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> tuple[str, str]:
    """Where tests may be tidied or added to, the frozen ones are replayed on the source.

    Returns what blocks, and what a person should see.
    """
    assert item.build
    change = Change(repo, item.build.handed, snapshot.tree)
    if not any(file.kind == "test" and file.old for file in change.files) and not runner_settings(change):
        return "", ""
    base = item.base_at(item.build.handed)
    report = run_gate(
        repo, Request(folder=item.started.folder, pinned_base=base, narrowed_to="suite"), watcher
    )
    of_tests = [found for found in report.findings if found.rule.startswith("replay/")]
    blocks = [found for found in of_tests if found.level == "block"]
    return _described(report, blocks), _described(
        report, [found for found in of_tests if found not in blocks]
    )


def _described(report: Report, findings: list[Finding]) -> str:
    return describe_findings(replace(report, findings=findings, checks=[])).strip()
