"""Runs the gate: checks in parallel, then the proofs, each answered by a receipt where there is one."""

import functools
import importlib
import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from donewell.gate.documents import history_notices, judge_documents
from donewell.gate.inspection import inspect, policy_notices, scanner_notices
from donewell.gate.proofs import NEVER_BLOCKING, PROOFS
from donewell.gate.receipts import Receipts, engine_version
from donewell.gate.stillness import disturbances
from donewell.gate.subject import Request, Subject
from donewell.gate.tiers import Floor
from donewell.gate.verdict import Judgement, Report, Row, Watcher, gap, in_reading_order, status_of
from donewell.gate.waivers import Waivers
from donewell.gate.workers import Workers
from donewell.project import store
from donewell.project.config import CONFIG_NAME, Check
from donewell.project.errors import DwError
from donewell.project.findings import Finding, digest
from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.gate.lab import Lab


def run_gate(
    repo: Repo, request: Request, watcher: Watcher | None = None, cancel: threading.Event | None = None
) -> Report:
    """Setting `cancel` ends the checks, and the report then says nothing. The gate may set it too."""
    if os.environ.get("DW_INSIDE_GATE") == repo.root:
        raise DwError(f"a check runs `dw gate` itself, which would never end. Correct it in {CONFIG_NAME}.")
    watcher = watcher or Watcher()
    deadline = time.monotonic() + request.seconds
    # The second of two gates waits, and then finds the first one's receipts.
    with store.locked(repo.local_state("gate.lock"), seconds=request.seconds, on_wait=watcher.waiting):
        subject = Subject(repo, request)
        report = _Gate(subject, watcher, deadline, cancel or threading.Event()).run()
        if subject.is_working_tree:
            store.save(repo.local_state("last-gate.json"), report)
    return report


def last_report(repo: Repo) -> Report | None:
    return store.load(repo.local_state("last-gate.json"), Report)


def _may_be_mended(subject: Subject) -> bool:
    """Whether this very tree failed, and was built since. Checks write builds too, so receipts omit them."""
    last = last_report(subject.repo)
    if not last or (last.tree, last.verdict) != (subject.identity, "fail"):
        return False
    from donewell.gate.scratch import was_built_since

    return was_built_since(subject.repo, os.path.getmtime(subject.repo.local_state("last-gate.json")))


class _Gate:
    def __init__(self, subject: Subject, watcher: Watcher, deadline: float, cancel: threading.Event) -> None:
        self.subject = subject
        self.request = subject.request
        self.watcher = watcher
        self.deadline = deadline
        self.receipts = Receipts(
            subject.repo, reuse=self.request.reuse_receipts and not _may_be_mended(subject)
        )
        self.waivers = Waivers(subject)
        self.cancel = cancel
        self.judgements: dict[str, Judgement] = {}
        self._lab: Lab | None = None

    def run(self) -> Report:
        checks = self.subject.checks
        with Workers(self.cancel) as workers:
            # Tier 0 is certain, so its checks run while the diff is read for the tier.
            for check in sorted((check for check in checks if check.tier == 0), key=_tests_first):
                self._start(workers, check)
            inspection = inspect(self.subject, self.receipts)
            for judgement in inspection.judgements:
                self._finish(judgement)
            if self.request.documents:
                self._finish(judge_documents(self.subject))
            tier = self._tier(inspection.floor)
            later = [check for check in checks if 0 < check.tier <= tier]
            for check in (check for check in later if check.kind != "build"):
                self._start(workers, check)
            workers.wait()
            for check in (check for check in later if check.kind == "build"):  # tests may read what it writes
                self._start(workers, check)
            workers.start(lambda: self._prove(tier))
            workers.wait()
        return self._report(tier, inspection.floor)

    @property
    def lab(self) -> "Lab":
        """Loaded on first use: a gate that receipts answer in full never needs it."""
        if not self._lab:
            from donewell.gate.lab import Lab

            self._lab = Lab(self.subject, self.receipts, self.cancel, self.deadline)
        return self._lab

    @property
    def _rows(self) -> list[Row]:
        return [judgement.row for judgement in list(self.judgements.values())]

    def _tier(self, floor: Floor) -> int:
        if self.request.narrowed_to:
            return 0
        lowered = self.request.lowered_from is not None and floor.tier <= self.request.lowered_from
        return self.request.tier if lowered else max(self.request.tier, floor.tier)

    def _start(self, workers: Workers, check: Check) -> None:
        is_narrowed = check.kind == "test" and self.request.narrowed_to == "nearest tests"
        inputs = self.subject.surroundings(check), is_narrowed
        if self._recall(check.label, inputs):
            return
        # Not in the worker, where it would take turns with the reading of the diff and start the check late.
        from donewell.gate.judge import judge_check

        judge = functools.partial(judge_check, self.lab, check, self.waivers)
        workers.start(lambda: self._work_out(check.label, inputs, judge, keep=check.kind != "audit"))

    def _prove(self, tier: int) -> None:
        suites = [
            check for check in self.subject.checks if check.kind == "test" and check.label in self.judgements
        ]
        failed = any(self.judgements[check.label].row.status in ("fail", "stopped") for check in suites)
        if failed or self.subject.is_empty or self.request.narrowed_to in ("no tests", "nearest tests"):
            return
        inputs = [
            self.subject.intent,
            self.subject.policy,
            [self.subject.surroundings(check) for check in suites],
        ]
        for name in (name for name, from_tier in PROOFS.items() if from_tier <= tier):
            if name == "criteria" and self.request.narrowed_to:
                continue
            is_settled = self.request.fail_fast or any(row.status == "fail" for row in self._rows)
            if name in NEVER_BLOCKING and is_settled:
                continue
            own = [*inputs, tier, self.request.documents] if name == "criteria" else inputs
            if not self.cancel.is_set() and not self._recall(name, own):
                self._work_out(name, own, functools.partial(self._proof, name, suites, tier), keep=True)

    def _proof(self, name: str, checks: list[Check], tier: int) -> Judgement:
        from donewell.gate.proofs.case import Case, Suite

        finished = (check for check in checks if not _never_ran(self.judgements[check.label]))
        # Steps files have no syntax tree and no coverage. The proofs ask `gate/browsing` about them.
        runs = ((check, self.lab.on_change(check)) for check in finished if not check.app)
        suites = [Suite(check, green) for check, green in runs if green.tests is not None]
        case = Case(self.subject.change, self.lab, suites, self.subject.intent, self._rows, tier)
        judgement: Judgement | None = importlib.import_module(f"donewell.gate.proofs.{name}").prove(case)
        if self.cancel.is_set():
            return Judgement(Row(name=name, status="stopped"))
        if time.monotonic() > self.deadline:  # its runs were cut short, so its conclusions do not hold
            ran_out = gap(
                "timeout", name, "the gate ran out of time", "Run `dw gate`, which has no overall limit."
            )
            return Judgement(Row(name=name, status="incomplete", summary="timeout"), [ran_out])
        return judgement or Judgement(Row(name=name, status="skipped"))

    def _key(self, name: str, inputs: object, *, partial: bool) -> str:
        return digest(
            name,
            engine_version(),
            self.subject.identity,
            self.subject.is_working_tree,
            self.subject.base.tree,
            inputs,
            partial,
        )

    def _recall(self, name: str, inputs: object) -> bool:
        for partial in (False, True) if self.request.fail_fast else (False,):
            known = self.receipts.get(self._key(name, inputs, partial=partial), Judgement)
            if known and (not partial or status_of(self.waivers.apply(known.findings)) == "fail"):
                self._finish(known.from_receipt())
                return True
        return False

    def _work_out(self, name: str, inputs: object, work: Callable[[], Judgement], *, keep: bool) -> None:
        started = time.monotonic()
        self.watcher.update(Row(name=name, status="running"))
        judgement = Judgement(Row(name=name, status="stopped")) if self.cancel.is_set() else work()
        unsure = any(item.rule.startswith("incomplete/") for item in judgement.findings)
        if keep and not unsure and judgement.row.status != "stopped" and time.monotonic() < self.deadline:
            self.receipts.hold(self._key(name, inputs, partial=judgement.partial), judgement)
        self._finish(judgement.taking(time.monotonic() - started))

    def _finish(self, judgement: Judgement) -> None:
        judgement = judgement.with_findings(self.waivers.apply(judgement.findings))
        self.judgements[judgement.row.name] = judgement
        self.watcher.update(judgement.row)
        if self.request.fail_fast and judgement.row.status == "fail":
            self.cancel.set()

    def _report(self, tier: int, floor: Floor) -> Report:
        subject = self.subject
        order = [check.label for check in subject.checks] + list(self.judgements)
        judgements = [self.judgements[name] for name in dict.fromkeys(order) if name in self.judgements]
        findings = [item for judgement in judgements for item in judgement.findings]
        findings += [
            *self.waivers.notices,
            *policy_notices(subject),
            *scanner_notices(subject, tier, floor.risks),
            *history_notices(subject),
            *self._gaps(tier),
        ]
        moved = disturbances(subject) if self._lab else []
        if self._lab and not moved:
            self.receipts.put_held()
        reasons = floor.reasons
        if tier != floor.tier:
            reasons = [
                f"the diff alone would be {floor.tier}" + (", and a person lowered it" * (tier < floor.tier)),
                *reasons,
            ]
        return Report(
            verdict=status_of(findings + moved),
            tier=tier,
            tier_floor=floor.tier,
            tier_reasons=reasons,
            risks=floor.risks,
            base=subject.base.label,
            base_tree=subject.base.tree,
            tree=subject.identity,
            files=len(subject.change.files),
            checks=[judgement.row for judgement in judgements if judgement.row.status != "skipped"],
            findings=in_reading_order(findings + moved),
            criteria=[trace for judgement in judgements for trace in judgement.row.criteria],
            is_whole=not self.request.narrowed_to,
        )

    def _gaps(self, tier: int) -> list[Finding]:
        if self.request.narrowed_to == "no tests" or any(check.tier <= tier for check in self.subject.checks):
            return []
        return [gap("no-checks", "gate", "no check is configured", f"Add commands to {CONFIG_NAME}.")]


def _tests_first(check: Check) -> bool:
    return check.kind != "test"


def _never_ran(judgement: Judgement) -> bool:
    causes = {item.rule for item in judgement.findings if item.rule.startswith("incomplete/")}
    return bool(causes - {"incomplete/no-tests"})
