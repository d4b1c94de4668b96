"""The queue of asks. All worktrees share the main checkout's `docs/backlog.md`."""

import os
import re
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec

from donewell.flow.checkouts import backlog_holders
from donewell.flow.events import Abandoned
from donewell.flow.items import load_item
from donewell.flow.parallel.asks import key_of
from donewell.flow.parallel.backlog_file import BacklogFile, Entry, may_hold
from donewell.flow.parallel.numbering import Numbers, Requeued, Reserved, number_of, numbers_locked
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.repo import Repo
from donewell.project.snapshot import BACKLOG, overlook_backlog, take_snapshot

# `taken`: it has a number, and no item of that number has started in this clone.
State = Literal["queued", "taken", "started", "closed"]


class Ask(msgspec.Struct):
    ask: str
    state: State
    item: str | None = None


class _Line(NamedTuple):
    checkout: Repo
    file: BacklogFile
    entry: Entry
    ask: Ask


def asks_of(repo: Repo) -> list[Ask]:
    return [line.ask for line in _lines(repo, Numbers(repo))]


def add(repo: Repo, ask: str) -> int:
    """Returns the ask's place in the queue, from 1. One that is queued already keeps its place."""
    with numbers_locked(repo):
        numbers = Numbers(repo)
        if key_of(ask) in numbers.reserved and not _place(repo, numbers, ask):
            numbers.write(Requeued(ask))
        if not _place(repo, Numbers(repo), ask):
            home = backlog_holders(repo)[0]
            file = BacklogFile.of(home.root)
            _write(home, file, file.extended(ask))
        return _place(repo, Numbers(repo), ask)


def take_next(repo: Repo) -> Ask | None:
    with numbers_locked(repo):
        numbers = Numbers(repo)
        line = next((line for line in _lines(repo, numbers) if line.ask.state == "queued"), None)
        return _take(line, numbers) if line else None


def reservation_named(repo: Repo, typed: str) -> Reserved | None:
    """In `dw start`, a taken item's name or number stands for its ask."""
    if not re.fullmatch(r"\d{1,9}(-[a-z0-9-]+)?", typed):
        return None
    for event in Numbers(repo).events:
        if isinstance(event, Reserved) and event.ask and _is_named(typed, event.item):
            return event
    # It was taken in another clone, or by hand.
    taken = (Reserved(ask.item, ask.ask) for ask in asks_of(repo) if ask.item and ask.state == "taken")
    held = next((held for held in taken if _is_named(typed, held.item)), None)
    if not held and re.match(r"\d+$|0\d\d-", typed):
        raise DwError(
            f"no ask has been taken as {typed}. `dw backlog next` takes one; or give the ask in words."
        )
    return held


def note_start(repo: Repo, ask: str, item: str) -> None:
    """An ask that was started in its own words leaves the queue too."""
    with suppress(DwError):  # the item has started, and `dw backlog` says what is wrong with the file
        if not any(may_hold(checkout.root, ask) for checkout in backlog_holders(repo)):
            return
        with numbers_locked(repo):
            numbers = Numbers(repo)
            for line in _lines(repo, numbers):
                is_unmarked = line.entry.is_waiting and line.ask.item in (None, item)
                if is_unmarked and key_of(line.ask.ask) == key_of(ask):
                    numbers.write(Reserved(item, ask))
                    _write(line.checkout, line.file, line.file.marked(line.entry, item))
                    break


def _is_named(typed: str, item: str) -> bool:
    return typed == item or (typed.isdecimal() and int(typed) == number_of(item))


def _take(line: _Line, numbers: Numbers) -> Ask:
    """The reservation comes first. It alone keeps the ask from being handed out again."""
    item = numbers.reserve(line.ask.ask)
    _write(line.checkout, line.file, line.file.marked(line.entry, item))
    return Ask(line.ask.ask, "taken", item)


def _place(repo: Repo, numbers: Numbers, ask: str) -> int:
    queued = [key_of(line.ask.ask) for line in _lines(repo, numbers) if line.ask.state == "queued"]
    return queued.index(key_of(ask)) + 1 if key_of(ask) in queued else 0


def _lines(repo: Repo, numbers: Numbers) -> list[_Line]:
    """The main checkout's asks, then those that were written into this worktree's own copy."""
    first, *others = backlog_holders(repo)
    file = BacklogFile.of(first.root)
    found = [(first, file, entry) for entry in file.entries]
    for checkout in others:
        own, seen = BacklogFile.of(checkout.root), {key_of(entry.ask) for entry in file.entries}
        if extra := [entry for entry in own.entries if key_of(entry.ask) not in seen]:
            inherited = _asks_in_common(first, checkout)  # and since removed from the main checkout's
            found += [(checkout, own, entry) for entry in extra if key_of(entry.ask) not in inherited]
    marked = {entry.item for _, _, entry in found}
    return [_Line(*place, _standing(repo, place[2], numbers, marked)) for place in found]


def _asks_in_common(main: Repo, worktree: Repo) -> set[str]:
    fork = worktree.git_or_none("merge-base", "HEAD", main.resolve("HEAD") or "HEAD")
    (content,) = worktree.read_blobs([f"{fork}:{BACKLOG}"]) if fork else [None]
    return {key_of(entry.ask) for entry in BacklogFile(content or b"").entries}


def _standing(repo: Repo, entry: Entry, numbers: Numbers, marked: set[str | None]) -> Ask:
    item = entry.item
    held = numbers.reserved.get(key_of(entry.ask))
    if (
        entry.is_waiting
        and held
        and marked.isdisjoint((held.item, numbers.renamed.get(held.item, held.item)))
    ):
        # A checkout or a stash took the mark away. Only abandoned work goes back into the queue for that.
        earlier = load_item(repo, held.item)
        item = None if earlier and isinstance(earlier.ending, Abandoned) else held.item
    item = numbers.renamed.get(item or "", item)
    if entry.is_closed:
        return Ask(entry.ask, "closed", item)
    return Ask(entry.ask, "started" if item in numbers.started else "taken" if item else "queued", item)


def _write(checkout: Repo, file: BacklogFile, content: bytes) -> None:
    from pathlib import Path

    path = Path(checkout.root, BACKLOG).resolve()
    if not path.is_relative_to(checkout.root):
        raise DwError(f"{BACKLOG} links to {path}, outside the repository, so it is left alone.")
    tree = take_snapshot(checkout).tree if os.path.exists(checkout.local_state("item")) else None
    if BacklogFile.of(checkout.root).content != file.content:
        raise DwError(f"{BACKLOG} was edited just now. Run the command again.")
    overlook_backlog(checkout, content, tree)
    mode = path.stat().st_mode if path.exists() else None
    write_atomic(path, content)
    if mode is not None:
        path.chmod(mode)
