"""Finds out which units are done, when a plan is taken up or its branch has moved."""

from donewell.flow import events
from donewell.flow.build.approved_plan import read_plan, way_back
from donewell.flow.build.joining import joining
from donewell.flow.build.state import Build
from donewell.flow.build.work import frozen_in
from donewell.flow.item import Item
from donewell.flow.lanes.policy import policy_here
from donewell.flow.result import Result, not_yet
from donewell.flow.units.commits import plan_start
from donewell.flow.units.proving import verify_units
from donewell.gate.verdict import Watcher
from donewell.project.base import choose_base
from donewell.project.change import Change
from donewell.project.committing import refuse_during_git_operation
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.project.trees import lacking, transplant


def survey(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> Result:
    refuse_during_git_operation(repo)
    build = item.build
    assert build
    plan = read_plan(repo, build)
    trees = [item.base.tree, build.unit_start, build.handed]
    if upstream := _rebased_over(repo, build, snapshot):
        trees = [_shifted(repo, tree, *upstream) for tree in trees]

    is_first = build.needs_survey and bool(item.started.plan) and not (build.finished or build.has_begun)
    head = repo.tree_of(snapshot.head)
    returned = {
        n for n, unit in build.saved.items() if n not in build.finished and not _lacks(repo, head, unit)
    }
    units = [unit for unit in plan.live_units if is_first or unit.id in build.finished | returned]
    withheld = [finished.unit for finished in build.withheld]
    base = None if is_first else item.base_at(trees[0])
    proofs = verify_units(repo, plan, snapshot, base=base, units=units, withheld=withheld, watcher=watcher)
    done = [name for name, proof in proofs.items() if proof.result in ("proven", "gated")]
    undone = [
        f"{name} is no longer done: {proofs[name].why}." for name in build.finished & proofs.keys() - {*done}
    ]

    if undone and (way := way_back(repo, build)):
        return not_yet(f"Finished units are missing here. {way}")
    if is_first and done:  # the gate and the review then see the units that were done before this item
        trees[0] = _shifted(repo, trees[0], snapshot.head, plan_start(repo, plan, snapshot))
    if undone or returned.intersection(done):
        trees[1:] = [_shifted(repo, tree, build.head, snapshot.head) for tree in trees[1:]]
    joins = joining(repo, item, done, trees[0], snapshot.tree) if build.needs_survey else None
    uncommitted = _taken_back(repo, build, done, head, snapshot.tree)
    surveyed = events.Surveyed(snapshot.head, done, "\n".join(sorted(undone)), joins, uncommitted)
    moved = events.BaseMoved(
        trees[0], unit_start=trees[1], handed=trees[2], commit=upstream[1] if upstream else None
    )
    asked = [] if undone else _about_commits_by_hand(repo, item, trees[2], snapshot)
    return Result([moved, surveyed, *asked], f"Done so far: {listing(done, 20) or 'no unit'}.")


def _about_commits_by_hand(repo: Repo, item: Item, handed: str, snapshot: Snapshot) -> list[events.Asked]:
    """The next role would be blamed for a commit outside its lane, and told to undo it."""
    assert item.build
    if not item.roles or item.build.needs_survey:
        return []
    change = Change(repo, handed, snapshot.tree, renames=False)
    edited = set(change.paths) - {*item.documents, *frozen_in(change, item.unit_step)}  # those stay refused
    committed = Change(repo, repo.tree_of(item.build.head), repo.tree_of(snapshot.head), renames=False).paths
    policy = policy_here(repo)
    paths = [
        path
        for path in sorted(edited.intersection(committed))
        if not any(policy.lets_write(role, path) for role in item.roles)
    ]
    question = f"A new commit changes {listing(paths, 10)}, which this step may not. Did you make it?"
    return [events.Asked(question, "whose", paths=paths)] if paths else []


def _taken_back(repo: Repo, build: Build, done: list[str], head: str, tree: str) -> list[str]:
    """After `git reset`, work is in the files and in no commit: the first such unit, and those after it."""
    standing = {*done, *(unit.id for unit in build.planned.units if not unit.is_the_plans)}
    committed = [
        unit for name, unit in build.saved.items() if name in standing and unit not in build.withheld
    ]
    for position, unit in enumerate(committed):
        if (missing := _lacks(repo, head, unit)) and missing - _lacks(repo, tree, unit):
            return [each.unit for each in committed[position:]]
    return []


def _lacks(repo: Repo, tree: str, unit: events.UnitFinished) -> set[str]:
    return lacking(repo, before=unit.before, after=unit.tree, tree=tree)[0]


def _rebased_over(repo: Repo, build: Build, snapshot: Snapshot) -> tuple[str, str] | None:
    """Where the branch forked before, and where it does now. What lies between is other people's work."""
    fork = choose_base(repo, snapshot).commit
    if not fork or not build.head or snapshot.branch != build.planned.branch:
        return None
    before = repo.git_or_none("merge-base", build.head, fork)
    return (before, fork) if before and before != fork else None


def _shifted(repo: Repo, tree: str, before: str | None, after: str | None) -> str:
    return transplant(repo, before=repo.tree_of(before), after=repo.tree_of(after), onto=tree)[0]
