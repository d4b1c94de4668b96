"""The one allocator of item numbers. It looks at journals, documents and every known branch."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

from donewell.flow.checkouts import all_checkouts, names_in
from donewell.flow.parallel.asks import key_of
from donewell.project import journal, store
from donewell.project.errors import DwError
from donewell.project.journal import Event
from donewell.project.repo import Repo
from donewell.project.snapshot import BACKLOG

_FILLER = {"a", "an", "the", "to", "of", "in", "on", "for", "and", "so", "that", "it", "is", "please"}
_NAMED_AFTER_ITEMS = ("docs/specs", "docs/pipeline")
_PLANS = "docs/plans"
_ID = r"(?!19\d\d|20\d\d)\d{3,4}-[\w-]+"  # a year is no item's number
_IN_A_TREE = re.compile(rf"(?:100644|100755|40000) ({_ID})[^\0/]*\0".encode())
_IN_A_FILE = re.compile(
    rf"""(?:^item: *["']?|>item</dt>\s*<dd[^>]*>)({_ID})|\(item ({_ID})\)""".encode(),
    re.MULTILINE,
)


class Reserved(Event, frozen=True):
    """A number was set aside for an ask, before the item's start."""

    item: str
    ask: str


class Requeued(Event, frozen=True):
    """An ask that an item once took was added to the backlog again."""

    ask: str


class Renumbered(Event, frozen=True):
    old: str
    new: str


class Clash(NamedTuple):
    number: int
    places: dict[str, str]  # each item, with a branch or a worktree that has it

    def __str__(self) -> str:
        items = " and ".join(f"{item} ({place})" for item, place in self.places.items())
        return (
            f"{items} share a number. Where the unmerged one is checked out, run `dw backlog renumber ITEM`."
        )


def numbers_locked(repo: Repo) -> AbstractContextManager[None]:
    """Held, by all worktrees alike, from looking at the numbers until the new one is written down."""
    return store.locked(repo.shared_state("items.lock"), seconds=120)


class Numbers:
    """What is known at one moment. To take a number, make it inside `numbers_locked`."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._path = repo.shared_state("numbers.jsonl")
        self.events: list[Event] = journal.read(self._path, Reserved | Requeued | Renumbered)
        self.started = {name.removesuffix(".jsonl") for name in names_in(repo.shared_state("items"))}

    @cached_property
    def renamed(self) -> dict[str, str]:
        return {event.old: event.new for event in self.events if isinstance(event, Renumbered)}

    @cached_property
    def reserved(self) -> dict[str, Reserved]:
        """The latest reservation of each ask, by `key_of`."""
        reserved = {}
        for event in self.events:
            if isinstance(event, Reserved):
                reserved[key_of(event.ask)] = event
            elif isinstance(event, Requeued):
                reserved.pop(key_of(event.ask), None)
        return reserved

    def unstarted(self, ask: str) -> str | None:
        held = self.reserved.get(key_of(ask))
        return held.item if held and held.item not in self.started and held.item not in self.renamed else None

    def id_for(self, ask: str, title: str) -> str:
        """The one that waits for this ask, or else a new one."""
        return self.unstarted(ask) or f"{self.next_number():03}-{slug_of(title or ask)}"

    def id_to_start(self, ask: str, reserved: str | None, title: str) -> str:
        if reserved in self.started or reserved in self.renamed:
            raise DwError(
                f"item {reserved} has been started before. `dw backlog list` shows where it is in flight; "
                "to do it again, give the ask in words."
            )
        return reserved or self.id_for(ask, title)

    def reserve(self, ask: str, title: str = "") -> str:
        if not (item := self.unstarted(ask)):
            self.write(Reserved(item := self.id_for(ask, title), ask))
        return item

    def reserve_document(self, slug: str) -> str:
        """For a spec that is written outside a work item. The same title keeps its number."""
        known = (item for item in (*self.places, *self._set_aside) if item.partition("-")[2] == slug)
        if not (item := next(known, None)):
            self.write(Reserved(item := f"{self.next_number():03}-{slug}", ask=""))
        return item

    def adoptable(self, item: str) -> str | None:
        """A plan from elsewhere keeps its item's name, unless that number has been used here."""
        is_used = number_of(item) in map(number_of, (*self.started, *self._set_aside))
        return item if re.fullmatch(_ID, item, re.ASCII) and not is_used else None

    def write(self, event: Event) -> None:
        journal.append(self._path, event)

    def next_number(self) -> int:
        # In a branch's name, a number without a leading zero is as likely an issue's. It is only skipped.
        branches = [found for name in self._branches for found in re.findall(r"(?:^|/)(\d{3,4}-)", name)]
        certain = [*self.started, *self._set_aside, *self.renamed.values()]
        certain += [item for item, _ in self._on_disk()] + [b for b in branches if re.match(r"0\d\d-", b)]
        number = 1 + max([self._highest_on_branches(), *map(number_of, certain)])
        while f"{number:03}-" in branches:
            number += 1
        return number

    def clashes(self, in_flight: dict[str, str]) -> list[Clash]:
        """Only items that left a document, or may yet leave one, can get in each other's way."""
        by_number: dict[int, dict[str, str]] = defaultdict(dict)
        for item, place in sorted((in_flight | self.places).items()):
            if item not in self.renamed:
                by_number[number_of(item)][item] = place
        return [Clash(number, places) for number, places in by_number.items() if len(places) > 1]

    @cached_property
    def places(self) -> dict[str, str]:
        """Each item that a document names, with the first branch or worktree in which it was seen."""
        places: dict[str, str] = {}
        for item, place in (*self._on_branches(self._tips), *self._on_disk()):
            places.setdefault(item, place)
        return places

    @property
    def _set_aside(self) -> list[str]:
        return [event.item for event in self.events if isinstance(event, Reserved)]

    @cached_property
    def _branches(self) -> dict[str, str]:
        """Each with its commit."""
        listed = self.repo.git(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"
        )
        rows = (row.split("/", 2)[2].split(" ") for row in listed.splitlines())
        return {name: commit for name, commit in rows if not name.endswith("/HEAD")}

    @cached_property
    def _tips(self) -> dict[str, str]:
        """Each branch's commit, with one name for it."""
        return {commit: name for name, commit in reversed(self._branches.items())}

    def _highest_on_branches(self) -> int:
        """A commit never changes, so only branches that have moved are read. Those share one answer."""
        cache = self.repo.shared_state("cache", "highest-by-commit.json")
        known = store.load(cache, dict[str, int]) or {}
        if moved := {commit: name for commit, name in self._tips.items() if commit not in known}:
            highest = max((number_of(item) for item, _ in self._on_branches(moved)), default=0)
            known = {commit: known.get(commit, highest) for commit in self._tips}
            store.save(cache, known)
        return max((known[commit] for commit in self._tips), default=0)

    def _on_disk(self) -> Iterator[tuple[str, str]]:
        for checkout in all_checkouts(self.repo):
            for folder in _NAMED_AFTER_ITEMS:
                found = map(re.compile(_ID).match, names_in(os.path.join(checkout.root, folder)))
                yield from ((name[0], checkout.root) for name in found if name)
            if os.path.isfile(path := os.path.join(checkout.root, BACKLOG)):
                with open(path, "rb") as file:
                    yield from ((item, checkout.root) for item in _items_in(file.read()))

    def _on_branches(self, tips: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Branches mostly share their documents, so each distinct folder and file is read once."""
        wanted = [(commit, path) for commit in tips for path in (*_NAMED_AFTER_ITEMS, _PLANS, BACKLOG)]
        asked = "".join(f"{commit}:{path}\n" for commit, path in wanted).encode()
        answers = self.repo.git("cat-file", "--batch-check=%(objectname)", stdin=asked) if asked else ""
        objects: dict[str, dict[str, str]] = defaultdict(dict)
        for (commit, path), name in zip(wanted, answers.splitlines(), strict=True):
            if " " not in name:  # else it is missing
                objects[path][name] = tips[commit]
        folders = {name: branch for path in _NAMED_AFTER_ITEMS for name, branch in objects[path].items()}
        for branch, listing in zip(folders.values(), self.repo.read_blobs(list(folders)), strict=True):
            yield from ((item.decode(), branch) for item in _IN_A_TREE.findall(listing or b""))
        yield from self._in_files(objects[BACKLOG] | self._plans(objects[_PLANS]))

    def _plans(self, folders: dict[str, str]) -> dict[str, str]:
        """Git lists each folder, and then those of its files that it has not yet listed."""
        asked = "".join(f"{name}\n" for name in folders).encode()
        listed = self.repo.git("rev-list", "--objects", "--stdin", stdin=asked) if asked else ""
        plans, branch = {}, ""
        for name, _, path in (row.partition(" ") for row in listed.splitlines()):
            branch = folders.get(name, branch)
            if path.endswith((".md", ".html")):
                plans[name] = branch
        return plans

    def _in_files(self, blobs: dict[str, str]) -> Iterator[tuple[str, str]]:
        cache = self.repo.shared_state("cache", "items-by-blob.json")
        known = (store.load(cache, dict[str, list[str]]) or {}) if blobs else {}
        if unread := [name for name in blobs if name not in known]:
            known |= {
                name: _items_in(text or b"")
                for name, text in zip(unread, self.repo.read_blobs(unread), strict=True)
            }
            store.save(cache, {name: known[name] for name in blobs})
        return ((item, branch) for name, branch in blobs.items() for item in known[name])


def number_of(item: str) -> int:
    digits = item.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0


def slug_of(ask: str) -> str:
    plain = unicodedata.normalize("NFKD", ask[:200]).encode("ascii", errors="ignore").decode().lower()
    words = [word[:15] for word in re.findall(r"[a-z0-9]+", plain.replace("'", "")) if word not in _FILLER]
    return "-".join(words[:4]) or "item"


def _items_in(text: bytes) -> list[str]:
    return [(field or mark).decode() for field, mark in _IN_A_FILE.findall(text)]
