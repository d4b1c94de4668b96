"""Finds out which units are done, when a plan is taken up or its branch has moved."""

from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.build.joining import joining
from donewell.flow.build.state import Build
from donewell.flow.item import Item
from donewell.flow.result import Result
from donewell.flow.units.commits import plan_start
from donewell.flow.units.proving import verify_units
from donewell.gate.verdict import Watcher
from donewell.project.base import choose_base
from donewell.project.committing import refuse_during_git_operation
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.project.trees import transplant


def survey(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> Result:
    refuse_during_git_operation(repo)
    build = item.build
    assert build
    plan = read_document(repo, build.planned.plan)
    trees = [item.base.tree, build.unit_start, build.handed]
    if upstream := _rebased_over(repo, build, snapshot):
        trees = [_shifted(repo, tree, *upstream) for tree in trees]

    is_first = build.needs_survey and bool(item.started.plan) and not build.finished
    units = [unit for unit in plan.live_units if is_first or unit.id in build.finished]
    withheld = [finished.unit for finished in build.withheld]
    base = None if is_first else item.base_at(trees[0])
    proofs = verify_units(repo, plan, snapshot, base=base, units=units, withheld=withheld, watcher=watcher)
    done = [name for name, proof in proofs.items() if proof.result in ("proven", "gated")]
    undone = [
        f"{name} is no longer done: {proofs[name].why}." for name in build.finished & proofs.keys() - {*done}
    ]

    if is_first and done:  # the gate and the review then see the units that were done before this item
        trees[0] = _shifted(repo, trees[0], snapshot.head, plan_start(repo, plan, snapshot))
    if undone:
        trees[1:] = [_shifted(repo, tree, build.head, snapshot.head) for tree in trees[1:]]
    joins = joining(repo, item, done, trees[0], snapshot.tree) if build.needs_survey else None
    surveyed = events.Surveyed(snapshot.head, done, "\n".join(sorted(undone)), joins)
    return Result([events.BaseMoved(*trees), surveyed], f"Done so far: {listing(done, 20) or 'no unit'}.")


def _rebased_over(repo: Repo, build: Build, snapshot: Snapshot) -> tuple[str, str] | None:
    """Where the branch forked before, and where it does now. What lies between is other people's work."""
    fork = choose_base(repo, snapshot).commit
    if not fork or not build.head or snapshot.branch != build.planned.branch:
        return None
    before = repo.git_or_none("merge-base", build.head, fork)
    return (before, fork) if before and before != fork else None


def _shifted(repo: Repo, tree: str, before: str | None, after: str | None) -> str:
    return transplant(repo, before=repo.tree_of(before), after=repo.tree_of(after), onto=tree)[0]
