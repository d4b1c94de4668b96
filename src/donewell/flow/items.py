"""Stores work items: a journal each, shared by all worktrees, and pointers that belong to one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from donewell.flow.checkouts import names_in
from donewell.flow.events import ItemEvent, Started
from donewell.flow.item import Item
from donewell.flow.stages import NOTES, WRITABLE
from donewell.project import consent, journal, store
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.replies import expect_replies, forget_replies
from donewell.project.repo import Repo


def open_item(repo: Repo) -> Item | None:
    """The item that is being worked on in this worktree."""
    item = _pointed_at(repo, "item")
    return item if item and item.is_open else None


def current_item(repo: Repo) -> Item | None:
    """The open item, or else the one that was last closed or paused here."""
    return _pointed_at(repo, "item") or _pointed_at(repo, "latest-item")


def paused_items(repo: Repo) -> list[Item]:
    items = (load_item(repo, name) for name in names_in(repo.local_state("paused")))
    return [item for item in items if item and not item.ending]


def load_item(repo: Repo, item_id: str) -> Item | None:
    started, *rest = journal.read(_journal(repo, item_id), ItemEvent) or [None]
    if not isinstance(started, Started):
        return None
    item = Item(item_id, started)
    for event in rest:
        item.apply(event)
    return item


def create_item(
    repo: Repo, started: Started, history: Sequence[ItemEvent] = (), reserved: str | None = None
) -> Item:
    """Nothing points to it until its whole history is written."""
    from donewell.flow.parallel.numbering import Numbers, numbers_locked

    with numbers_locked(repo):
        item = Item(Numbers(repo).id_to_start(started.ask, reserved, started.title), started)
        journal.append(_journal(repo, item.id), started)
    for event in history:
        journal.append(_journal(repo, item.id), event)
        item.apply(event)
    _hold_trees(repo, item)
    _point(repo, item)
    return item


def record(repo: Repo, item: Item, event: ItemEvent) -> None:
    journal.append(_journal(repo, item.id), event)
    held = item.trees
    item.apply(event)
    if item.trees != held or item.ending:
        _hold_trees(repo, item)
    _point(repo, item)
    if item.scaffolds and "change" in item.stages:
        from donewell.flow.status.pipeline_page import write_view

        write_view(repo, item)
    consent.withdraw(repo)  # the next yes is for the item's step


@contextmanager
def one_at_a_time(repo: Repo) -> Iterator[None]:
    with store.locked(repo.local_state("flow.lock")):
        # The journal is the truth. A kill may have come between it and the pointers.
        if (item := _pointed_at(repo, "item")) and (item.tier >= 2 or item.scaffolds or not item.is_open):
            _point(repo, item)
        yield


@contextmanager
def working_on(repo: Repo) -> Iterator[Item]:
    """The open item, held against other commands."""
    with one_at_a_time(repo):
        if not (item := open_item(repo)):
            hint = "A person takes up the paused one with `dw resume`." if paused_items(repo) else ""
            raise DwError(f"no work item is open here. {hint or 'Open one with `dw start ASK`.'}")
        yield item


def _point(repo: Repo, item: Item) -> None:
    """Hooks look only at whether `item` exists, which costs them one stat."""
    wanted = {"latest-item": True, "item": item.is_open, os.path.join("paused", item.id): bool(item.paused)}
    for name, exists in wanted.items():
        _set(repo.local_state(name), item.id if exists else None)
    _set(repo.local_state("item-step"), _who_writes(item) if item.is_open else None)
    if item.is_open and (item.tier >= 2 or item.plan_reviewers):
        expect_replies(repo, f"{item.id} {item.turn}")
    elif not item.is_open:
        forget_replies(repo)


def _who_writes(item: Item) -> str | None:
    """For the guard: the roles whose step it is, then the folders in which anyone may write."""
    if item.roles and not item.awaits_preparing:
        return "\n".join([" ".join(item.roles), *NOTES])
    return "\n".join(["", *WRITABLE[item.stage]]) if item.stage in WRITABLE else None


def _hold_trees(repo: Repo, item: Item) -> None:
    from donewell.project.trees import keep_all

    if item.ending:
        repo.git("update-ref", "-d", f"refs/donewell/items/{item.id}")
    else:
        keep_all(repo, f"items/{item.id}", item.trees)


def _set(path: str, text: str | None) -> None:
    """An unchanged pointer keeps its time, by which the guard knows that its compiled policy holds."""
    if text is None:
        with suppress(FileNotFoundError):
            os.remove(path)
    elif _text_at(path) != text:
        write_atomic(path, text.encode())


def _pointed_at(repo: Repo, pointer: str) -> Item | None:
    item_id = _text_at(repo.local_state(pointer))
    return load_item(repo, item_id) if item_id else None


def _text_at(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _journal(repo: Repo, item_id: str) -> str:
    return repo.shared_state("items", f"{item_id}.jsonl")
