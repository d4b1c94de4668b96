"""An append-only record, one JSON object a line, under git's common directory."""

import json
import os
import time
from typing import Any

import msgspec

from donewell.project.errors import DwError

FORMAT_VERSION = 1


class Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    at: int = msgspec.field(default_factory=lambda: int(time.time()))


def append(path: str, event: Event) -> None:
    line = json.dumps({"version": FORMAT_VERSION, **msgspec.to_builtins(event)}).encode() + b"\n"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a+b", buffering=0) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                line = b"\n" + line  # keep clear of a line that a crash cut short
        file.write(line)
        os.fsync(file.fileno())


def read(path: str, shape: Any) -> list[Any]:
    """Every whole event. `shape` is the union of the events that this journal holds."""
    if not os.path.exists(path):
        return []
    with open(path, "rb") as file:
        rows = [row for line in file if (row := _whole(line))]
    if any(row.get("version") != FORMAT_VERSION for row in rows):
        raise DwError(f"{path} was written by a newer Donewell. Upgrade to read it.")
    try:
        events: list[Any] = msgspec.convert(rows, list[shape])
    except msgspec.ValidationError as error:
        raise DwError(f"{path} is damaged ({error}). Move it away to go on without it.") from None
    return events


def _whole(line: bytes) -> dict[str, object] | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None  # cut short by a crash, so its command never reported success
    return row if isinstance(row, dict) else None
