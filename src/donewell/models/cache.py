"""Where catalogs and account facts are kept, and how they are read and written."""

import os
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import msgspec

from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.files import write_atomic

FORMAT_VERSION = 1
T = TypeVar("T")


class Fact(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Everything that is stored says where it came from, and when it was true."""

    source: str
    at: datetime

    def is_fresh(self, now: datetime, age: timedelta) -> bool:
        return self.at <= now <= self.at + age


class _Versioned(msgspec.Struct):
    version: int


def utc_now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def default_folder() -> str:
    chosen = os.environ.get("DEV_WORKFLOWS_MODEL_CACHE")
    return os.path.expanduser(chosen) if chosen else str(store.user_folder("cache") / "models")


def read(path: str, shape: type[T]) -> T | None:
    try:
        with open(path, "rb") as file:
            content = file.read()
    except FileNotFoundError:
        return None
    try:
        if msgspec.json.decode(content, type=_Versioned).version > FORMAT_VERSION:
            raise DwError(f"{path} was written by a newer Donewell. Upgrade to read it.")
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DwError(f"{path} is damaged ({error}). Move it away, then run `dw models sync`.") from None


def write(path: str, value: object) -> None:
    write_atomic(path, msgspec.json.encode(value, order="deterministic") + b"\n")
