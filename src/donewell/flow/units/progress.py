"""A plan's progress from commits and receipts. Nothing is run for it."""

from typing import Literal

import msgspec

from donewell.documents.model import Document, Unit
from donewell.documents.paths import stem
from donewell.documents.specs import plan_criteria
from donewell.flow.item import Item
from donewell.flow.units.commits import plan_start, unit_commits
from donewell.gate.verdict import Trace
from donewell.project import store
from donewell.project.findings import digest
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot


class Proof(msgspec.Struct, frozen=True):
    """The receipt of one run of a unit's checks."""

    tree: str
    # `idle`: they pass, but did so before the work too. `gated`: the same, with a commit and a passing gate.
    result: Literal["proven", "failing", "idle", "gated"]
    why: str


class Receipt(msgspec.Struct):
    proofs: dict[str, Proof] = {}  # the latest of each unit, by `unit_key`
    traces: dict[str, Trace] = {}


class UnitState(msgspec.Struct, frozen=True):
    id: str
    title: str
    state: Literal["done", "pending"]
    why: str
    commit: str | None


class PlanProgress(msgspec.Struct, frozen=True):
    plan: str
    units: list[UnitState]
    criteria: list[Trace]


def progress_of(repo: Repo, plan: Document, snapshot: Snapshot, withheld: list[str]) -> PlanProgress:
    commits = unit_commits(repo, plan, plan_start(repo, plan, snapshot), snapshot)
    receipt = load_receipt(repo, plan)
    units = [
        _state(unit, receipt.proofs.get(unit_key(unit)), commits.get(unit.id), snapshot, unit.id in withheld)
        for unit in plan.live_units
    ]
    pairs = zip(plan.live_units, units, strict=True)
    shown = {name for unit, state in pairs if state.state == "done" for name in unit.criteria}
    is_current = any(proof.tree == snapshot.identity for proof in receipt.proofs.values())
    criteria = [
        receipt.traces[each.id]
        if each.id in receipt.traces and (is_current or each.id in shown)
        else Trace(each.id, each.text, "needs-person" if each.needs_a_person else "unverified")
        for each in plan_criteria(repo, plan)
    ]
    return PlanProgress(plan.path, units, criteria)


def withheld_units(item: Item | None, plan: Document) -> list[str]:
    """Those that an open item has finished, and whose commits wait for the go."""
    build = item.build if item and not item.ending else None
    return [unit.unit for unit in build.withheld] if build and build.planned.plan == plan.path else []


def unit_key(unit: Unit) -> str:
    return f"{unit.id} {digest(unit.verify, unit.criteria, unit.files)[:8]}"


def load_receipt(repo: Repo, plan: Document) -> Receipt:
    return store.load(_path(repo, plan), Receipt) or Receipt()


def keep_evidence(repo: Repo, plan: Document, proofs: dict[str, Proof], traces: list[Trace]) -> None:
    receipt = load_receipt(repo, plan)
    receipt.proofs |= {unit_key(unit): proofs[unit.id] for unit in plan.live_units if unit.id in proofs}
    receipt.traces |= {trace.criterion: trace for trace in traces}
    store.save(_path(repo, plan), receipt)


def _state(unit: Unit, proof: Proof | None, commit: str | None, now: Snapshot, withheld: bool) -> UnitState:
    is_current, is_kept = bool(proof and proof.tree == now.identity), bool(commit or withheld)
    if not proof or not (is_current or is_kept):
        why = "it has a commit, but its checks have not run here" if commit else ""
        return UnitState(unit.id, unit.title, "pending", why, commit)
    is_done = proof.result == "proven" or (proof.result == "gated" and is_kept)
    why = proof.why if is_current else f"{proof.why} (on an earlier tree)"
    return UnitState(unit.id, unit.title, "done" if is_done else "pending", why, commit)


def _path(repo: Repo, plan: Document) -> str:
    return repo.local_state("units", f"{digest(stem(plan.path))}.json")
