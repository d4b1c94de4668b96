"""Commits exactly what the person approved, with their git hooks, and leaves their own work as it is."""

import re

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.ownership import tree_to_commit
from donewell.project.committing import bring_index_along, commit_tree, refuse_during_git_operation
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot


def commit(repo: Repo, item: Item, snapshot: Snapshot) -> bool:
    if is_made := make_commits(repo, item, snapshot):
        record(repo, item, events.Committed(repo.git("rev-parse", "HEAD"), branch=snapshot.branch or ""))
    return is_made


def make_commits(repo: Repo, item: Item, snapshot: Snapshot, message: str = "") -> bool:
    """Safe to run again after a kill at any point. On a refusal, the item's note says why."""
    assert item.gated
    refuse_during_git_operation(repo)
    if item.build and item.build.withheld:
        from donewell.flow.build.saving import commit_withheld

        commit_withheld(repo, item)
    head = repo.resolve("HEAD")
    parent_tree = repo.tree_of(head)
    tree, entangled = tree_to_commit(repo, item, snapshot.tree, parent_tree, item.gated.persons_files)
    if entangled:
        note = f"HEAD has moved, and now clashes in {listing(entangled)}."
        record(repo, item, events.Reopened("change", note))
        return False
    if tree != parent_tree:
        record(repo, item, events.Committing(parent_tree, tree))
        if reason := commit_tree(repo, tree, message or full_message(item, item.gated), head):
            record(repo, item, events.Refused(reason))
            return False
    if item.committing and item.committing.tree == tree:
        bring_index_along(repo, item.committing.parent_tree, tree)
    return True


def full_message(item: Item, gated: events.Gated) -> str:
    folded = "\n".join(unit.message for unit in item.build.withheld) if item.build else ""
    trailers = [
        *re.findall(r"^Deviation \(U\d+\): .*", folded, re.MULTILINE),
        *([f"Gate: incomplete ({', '.join(gated.unchecked)})"] if gated.verdict == "incomplete" else []),
        *(["Review: the last edits were not reviewed"] if gated.is_unreviewed else []),
    ]
    return "\n\n".join(filter(None, [gated.message, "\n".join(trailers)])) + "\n"
