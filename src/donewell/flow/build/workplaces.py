"""Gives roles that work side by side a worktree each, so that every change has an owner, and merges them.

The worktrees lie inside the checkout, where a host lets a subagent write without asking.
"""

import os
from pathlib import Path

from donewell.flow import events
from donewell.flow.answers import topic_of
from donewell.flow.build import report as reports
from donewell.flow.item import Item
from donewell.flow.lanes.policy import policy_here
from donewell.flow.result import Result, not_yet, refused
from donewell.flow.worktrees import add_worktree, remove_worktree
from donewell.guard.roles import WORKPLACES
from donewell.guard.sensitive import is_regenerable
from donewell.project import store
from donewell.project.change import Change
from donewell.project.files import write_atomic
from donewell.project.findings import listing
from donewell.project.replies import replies
from donewell.project.repo import ENGINE_IDENTITY, Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import keep, put_back, transplant, write_files


def open_workplace(repo: Repo, role: str) -> Repo:
    """It starts as the working tree now is."""
    with store.locked(repo.local_state("workplaces.lock")):
        if found := workplace_of(repo, role):
            return found
        write_atomic(Path(repo.root, WORKPLACES, ".gitignore"), b"*\n")
        tree = take_snapshot(repo).tree
        start = repo.git(*ENGINE_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", f"before the {role}", tree)
        repo.git("worktree", "prune")
        return add_worktree(repo, Path(repo.root, WORKPLACES, role), at=start)


def workplace_of(repo: Repo, role: str) -> Repo | None:
    folder = os.path.join(repo.root, WORKPLACES, role)
    return Repo.around(folder) if os.path.isfile(os.path.join(folder, ".git")) else None


def work_in(place: Repo) -> Change:
    return Change(place, place.tree_of("HEAD"), take_snapshot(place).tree, renames=False)


def merge_workplaces(repo: Repo, item: Item, tree: str) -> Result:
    """Nothing is merged until every role has reported, and kept to its lane."""
    assert item.build and item.unit_step
    said = {reply.agent: reply for reply in replies(repo)}
    places = {role: place for role in item.roles if (place := workplace_of(repo, role))}
    works = {role: work_in(place) for role, place in places.items()}
    if silent := [r for r in item.roles if r not in works or r not in said or said[r].tree != works[r].tree]:
        return not_yet(
            f"The `dw:{'` and `dw:'.join(silent)}` subagent has not reported on its files as they are."
        )
    merged, earlier = tree, Change(repo, item.build.unit_start, tree).paths
    for role, work in works.items():
        report = reports.read_report(said[role].text)
        if report and report.question:
            return Result([events.Asked(report.question, topic_of(report.question, item.unit_step))])
        attempt = reports.Attempt(work.paths, [*work.paths, *earlier])
        if fault := _trespass(repo, role, work) or reports.fault_in(said[role].text, attempt):
            return refused(f"The {role}: {fault}")
        merged, clashes = transplant(repo, before=work.base, after=work.tree, onto=merged)
        if clashes:
            ref = put_back(work.repo, work.base, work.tree, clashes)
            return refused(f"The {role} edited the same lines of {listing(clashes)} as another. See {ref}.")
    write_files(repo, merged, tree, Change(repo, merged, tree, renames=False).paths)
    return Result([events.LanesMerged(merged)])


def close_workplaces(repo: Repo, *, is_merged: bool) -> list[str]:
    """Returns the refs that keep the work, unless it is merged."""
    import shutil

    home, refs = Path(repo.root, WORKPLACES), []
    for place in filter(None, (workplace_of(repo, path.name) for path in sorted(home.glob("*")))):
        if not is_merged and (work := work_in(place)).files:
            refs.append(keep(repo, f"recovery/{Path(place.root).name}-{work.tree[:10]}", work.tree))
        remove_worktree(repo, place)
    shutil.rmtree(home, ignore_errors=True)
    return refs


def _trespass(repo: Repo, role: str, work: Change) -> str:
    """Nobody else writes there, so a stray change is the role's, and is put back for it."""
    policy = policy_here(repo)
    own = (file for file in work.files if file.kind != "lock" and (file.old or not is_regenerable(file.path)))
    if not (strays := [file.path for file in own if not policy.lets_write(role, file.path)]):
        return ""
    ref = put_back(work.repo, work.base, work.tree, strays)
    return f"{listing(strays)} is outside its lane, and was put back. A copy is in {ref}."
