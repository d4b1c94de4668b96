"""Keeps the person's unfinished work apart from the agent's change."""

import posixpath

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.gate.engine import run_gate
from donewell.gate.subject import Request
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME
from donewell.project.repo import Repo
from donewell.project.trees import edit_tree, keep, transplant


def tree_to_commit(
    repo: Repo, item: Item, tree: str, onto: str, persons_files: list[str]
) -> tuple[str, list[str]]:
    """`onto` plus the item's change, with `persons_files` whole; and what could not be separated."""
    result, entangled = transplant(repo, before=item.base.tree, after=tree, onto=onto)
    whole = {
        file.path: file.new
        for file in Change(repo, result, tree, renames=False).files
        if file.path in persons_files
    }
    return edit_tree(repo, result, whole), [path for path in entangled if path not in persons_files]


def persons_files_needed(repo: Repo, item: Item, tree: str) -> list[str]:
    """The gate judged the change on top of the person's work. The commit must also stand without it."""
    head = repo.tree_of(repo.resolve("HEAD"))
    _, entangled = transplant(repo, before=item.base.tree, after=tree, onto=head)
    alone, _ = tree_to_commit(repo, item, tree, head, entangled)
    left_out = [
        file.path
        for file in Change(repo, alone, tree, renames=False).files
        if file.kind != "docs" and posixpath.basename(file.path) != CONFIG_NAME
    ]
    if not left_out or alone == head:
        return entangled
    base = Base(head, "HEAD", item.base.tree)
    report = run_gate(repo, Request(folder=item.started.folder, pinned_base=base, tree=alone, lowered_from=3))
    broken = any(row.status == "fail" and row.log for row in report.checks)
    return sorted({*entangled, *left_out}) if broken else entangled


def credit_to_person(repo: Repo, item: Item, before: str, after: str) -> None:
    """Edits made while no agent worked join the base, unless they are to files of the change itself."""
    touched = Change(repo, item.base.tree, before, renames=False).paths
    base, _ = transplant(repo, before=before, after=after, onto=item.base.tree, skip=touched)
    if base != item.base.tree:
        keep(repo, f"items/{item.id}", base)
        record(repo, item, events.BaseMoved(base))
