"""Keeps the person's unfinished work apart from the agent's change."""

import posixpath
from collections.abc import Iterable

from donewell.flow import events
from donewell.flow.build.state import Build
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
    before = repo.tree_of(item.head) if item.build else head  # its units are committed already
    if not left_out or alone == before:
        return entangled
    base = Base(before, "HEAD", item.base.tree)
    report = run_gate(repo, Request(folder=item.started.folder, pinned_base=base, tree=alone, lowered_from=3))
    broken = any(row.status == "fail" and row.log for row in report.checks)
    return sorted({*entangled, *left_out}) if broken else entangled


def credit_to_person(repo: Repo, item: Item, before: str, after: str) -> None:
    """Edits made while no agent worked join the base, unless they are to files of the change itself."""
    from donewell.flow.stashes import note_stash, take_back

    note_stash(repo, item, taken_from=before)
    if item.build and _is_away(repo, item.build):
        return
    before = take_back(repo, item, before, after)
    frozen = item.documents if item.build else []  # so that `dw restore` finds them as they were approved

    def touched(start: str) -> list[str]:
        return Change(repo, start, before, renames=False).paths

    def with_their_edits(start: str, skip: Iterable[str]) -> str:
        return transplant(repo, before=before, after=after, onto=start, skip={*skip, *frozen})[0]

    files = touched(item.base.tree)
    base = with_their_edits(item.base.tree, {*files, *_back_with_their_branch(repo, item, files, after)})
    if item.build:
        unit_start = with_their_edits(item.build.unit_start, touched(item.build.unit_start))
        # No role is blamed for what they edited in the unit's own files, a frozen test included.
        handed = with_their_edits(item.build.handed, ())
        record(repo, item, events.BaseMoved(base, unit_start, handed, files=files))
    elif base != item.base.tree or not item.files.issuperset(files):
        record(repo, item, events.BaseMoved(base, files=files))


def _is_away(repo: Repo, build: Build) -> bool:
    """Another branch's files are nobody's edits. The survey decides whether the build can go on there."""
    from donewell.flow.build.approved_plan import way_back

    return repo.resolve("HEAD") != build.head and bool(way_back(repo, build))


def _back_with_their_branch(repo: Repo, item: Item, touched: list[str], now: str) -> set[str]:
    """The item's committed files leave the working tree, and return, when the person switches branch."""
    of_units = Change(repo, item.base.tree, item.build.handed, renames=False).paths if item.build else []
    if not (away := item.files.union(of_units).difference(touched)):
        return away
    return away.difference(Change(repo, repo.tree_of(repo.resolve("HEAD")), now, renames=False).paths)
