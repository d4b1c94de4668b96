"""The record of one run's calls and authorisations, and what follows from it."""

import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Decimal

import msgspec

from donewell.models.billing import Kind
from donewell.project import journal, store
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.models_config import Tokens
from donewell.project.repo import Repo


class Authorised(journal.Event, frozen=True):
    """A person's yes: to the one call with this fingerprint, or else to a total for the run."""

    account: str
    usd: Decimal
    call: str | None = None


class Pending(journal.Event, frozen=True):
    call: str
    kind: Kind
    account: str
    model: str | None
    reserved: Decimal | None  # None on a subscription, which is never turned into dollars


class Settled(journal.Event, frozen=True):
    call: str
    usd: Decimal | None = None
    tokens: Tokens | None = None
    by_person: bool = False


class Entry(msgspec.Struct):
    sent: Pending
    settled: Settled | None = None
    in_flight: bool = False

    @property
    def is_unknown(self) -> bool:
        """It was sent, its sender is gone, and it may have cost something."""
        return self.sent.kind in ("paid", "quota") and not self.settled and not self.in_flight

    @property
    def state(self) -> str:
        if self.settled:
            return "settled"
        return "in flight" if self.in_flight else "unknown" if self.is_unknown else "not reported"

    @property
    def charge(self) -> Decimal:
        return (self.settled.usd if self.settled else self.sent.reserved) or Decimal(0)


class Book(msgspec.Struct):
    entries: dict[str, Entry] = {}
    authorised: list[Authorised] = []

    @property
    def unknown(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.is_unknown]

    @property
    def spent(self) -> Decimal:
        """Dollars that paid calls reported. Calls in flight and unknown ones are not in it."""
        return _total(entry for entry in self.entries.values() if entry.sent.kind == "paid" and entry.settled)

    @property
    def paid_or_reserved(self) -> Decimal:
        return _total(entry for entry in self.entries.values() if entry.sent.kind == "paid")

    def committed(self, account: str, since: float) -> Decimal:
        """What an account's balance or quota, read at that time, does not show yet."""
        return _total(
            entry
            for entry in self.entries.values()
            if entry.sent.account == account and (not entry.settled or entry.settled.at >= since)
        )


def _total(entries: Iterable[Entry]) -> Decimal:
    return sum((entry.charge for entry in entries), Decimal(0))


class Record:
    """The files of one run, under git's common directory. Hold `locked()` to read or append."""

    def __init__(self, repo: Repo, run: str) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,199}", run):
            raise DwError(f"{run!r} is not the name of a run. `dw models spent` lists them.")
        self.run = run
        self.folder = repo.shared_state("spending", run)
        self._journal = os.path.join(self.folder, "calls.jsonl")

    def locked(self) -> AbstractContextManager[None]:
        return store.locked(os.path.join(self.folder, "lock"))

    def flying(self, call: str) -> AbstractContextManager[None]:
        """The sender holds this, and the system lets go of it when the sender dies."""
        return store.locked(os.path.join(self.folder, f"{digest(call)}.lock"), seconds=0)

    def append(self, event: Authorised | Pending | Settled) -> None:
        journal.append(self._journal, event)

    def book(self) -> Book:
        with self.locked():
            return self.read()

    def settle_unknown(self, call: str, usd: Decimal) -> None:
        """Whoever calls this has established that the amount is a person's word."""
        with self.locked():
            if call not in [entry.sent.call for entry in self.read().unknown]:
                raise DwError(
                    f"the call {call} has been settled meanwhile. See `dw models spent {self.run}`."
                )
            self.append(Settled(call, usd, by_person=True))

    def read(self) -> Book:
        book = Book()
        for event in journal.read(self._journal, Authorised | Pending | Settled):
            if isinstance(event, Authorised):
                book.authorised.append(event)
            elif isinstance(event, Pending):
                book.entries[event.call] = Entry(event)
            elif event.call in book.entries:
                book.entries[event.call].settled = event
        for call, entry in book.entries.items():
            entry.in_flight = not entry.settled and self._is_flying(call)
        return book

    def _is_flying(self, call: str) -> bool:
        try:
            with self.flying(call):
                return False
        except store.Busy:
            return True


def records(repo: Repo) -> list[Record]:
    folder = repo.shared_state("spending")
    return [Record(repo, run) for run in sorted(os.listdir(folder))] if os.path.isdir(folder) else []
