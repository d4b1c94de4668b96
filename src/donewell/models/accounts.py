"""What is known about the user's own accounts: tariffs, balances and quotas. It never holds a key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import msgspec

from donewell.models import cache
from donewell.models.cache import Fact
from donewell.models.money import Price, plain
from donewell.project import store

WINDOWS = ("5h", "weekly", "monthly")


class Tariff(Fact, frozen=True):
    """What the account itself is charged."""

    price: Price


class Balance(Fact, frozen=True):
    usd: Decimal


class Quota(Fact, frozen=True):
    """Go's windows, which all of its models share. The service gives percentages, a snapshot dollars."""

    percent_used: dict[str, Decimal] = {}
    usd_left: dict[str, Decimal] = {}

    def in_words(self) -> str:
        return ", ".join(f"{window} {plain(used)}% used" for window, used in self.percent_used.items())


class Debit(Fact, frozen=True):
    """What one task takes from each of Go's windows."""

    usd: dict[str, Decimal]


class Fallback(Fact, frozen=True):
    """Whether Go charges the paid balance once a window is used up. Only the account's owner knows."""

    on: bool


class Accounts(msgspec.Struct):
    version: int = cache.FORMAT_VERSION
    tariffs: dict[str, Tariff] = {}  # by PROVIDER/MODEL; by PROVIDER, the most that any of its models costs
    balances: dict[str, Balance] = {}  # by provider
    quota: Quota | None = None
    debits: dict[str, Debit] = {}  # by PROVIDER/MODEL
    fallback: Fallback | None = None


def load(folder: str) -> Accounts:
    return cache.read(_path(folder), Accounts) or Accounts()


@contextmanager
def editing(folder: str) -> Iterator[Accounts]:
    with store.locked(os.path.join(folder, "accounts.lock")):
        accounts = load(folder)
        yield accounts
        cache.write(_path(folder), accounts)


def confirm(
    key: str, *, balance: Decimal | None = None, price: Price | None = None, fallback: bool | None = None
) -> None:
    """Record what a person says of PROVIDER or PROVIDER/MODEL, as true now. The caller has asked them."""
    source, now = "confirmed by a person", cache.utc_now()
    with editing(cache.default_folder()) as accounts:
        if balance is not None:
            accounts.balances[key.partition("/")[0]] = Balance(balance, source=source, at=now)
        if price is not None:
            accounts.tariffs[key] = Tariff(price, source=source, at=now)
        if fallback is not None:
            accounts.fallback = Fallback(fallback, source=source, at=now)


def _path(folder: str) -> str:
    return os.path.join(folder, "accounts.json")
