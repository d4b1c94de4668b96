"""Keeps the person's unfinished work apart from the agent's change."""

import posixpath

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.stages import WRITABLE
from donewell.gate.subject import Request
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME
from donewell.project.repo import Repo
from donewell.project.trees import take_files, transplant


def has_code(repo: Repo, item: Item, tree: str) -> bool:
    """Whether anything but the item's own documents has changed."""
    own = tuple(WRITABLE["plan"]) if item.scaffolds else ()
    return any(not path.startswith(own) for path in Change(repo, item.base.tree, tree).paths)


def tree_to_commit(
    repo: Repo, item: Item, tree: str, onto: str, persons_files: list[str]
) -> tuple[str, list[str]]:
    """`onto` plus what the item has yet to commit, `persons_files` whole; and what could not be separated."""
    spans = [(unit.before, unit.tree) for unit in item.build.withheld] if item.build else []
    entangled: set[str] = set()
    for before, after in [*spans, (item.build.unit_start if item.build else item.base.tree, tree)]:
        onto, clashes = transplant(repo, before=before, after=after, onto=onto)
        entangled.update(clashes)
    files = Change(repo, onto, tree, renames=False).files
    entangled.difference_update(persons_files)
    inseparable = [file.path for file in files if file.path in entangled]
    return take_files(repo, persons_files, source=tree, onto=onto), inseparable


def persons_files_needed(repo: Repo, item: Item, tree: str) -> list[str]:
    """The gate judged the change on top of the person's work. The commit must also stand without it."""
    from donewell.gate.engine import run_gate

    head = repo.tree_of(repo.resolve("HEAD"))
    _, entangled = tree_to_commit(repo, item, tree, head, [])
    alone, _ = tree_to_commit(repo, item, tree, head, entangled)
    left_out = [
        file.path
        for file in Change(repo, alone, tree, renames=False).files
        if file.kind != "docs" and posixpath.basename(file.path) != CONFIG_NAME
    ]
    before = repo.tree_of(item.base.commit) if item.build else head  # its units are committed already
    if not left_out or alone == before:
        return entangled
    base = Base(before, "HEAD", item.base.tree)
    report = run_gate(repo, Request(folder=item.started.folder, pinned_base=base, tree=alone, lowered_from=3))
    broken = any(row.status == "fail" and row.log for row in report.checks)
    return sorted({*entangled, *left_out}) if broken else entangled


def credit_to_person(repo: Repo, item: Item, before: str, after: str) -> None:
    """Edits made while no agent worked join the base, unless they are to files of the change itself."""

    def with_their_edits(start: str) -> str:
        touched = Change(repo, start, before, renames=False).paths
        return transplant(repo, before=before, after=after, onto=start, skip=touched)[0]

    moved = events.BaseMoved(with_their_edits(item.base.tree))
    if not item.build:
        if moved.tree != item.base.tree:
            record(repo, item, moved)
        return
    # No role is blamed for what they edited in the unit's own files, a frozen test included.
    handed, _ = transplant(repo, before=before, after=after, onto=item.build.handed)
    record(repo, item, events.BaseMoved(moved.tree, with_their_edits(item.build.unit_start), handed))
