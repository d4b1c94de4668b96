"""Keeps typed values in cache files, and serialises the commands that write state."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

import msgspec

from donewell.project.errors import DwError
from donewell.project.files import read_json, write_json

if TYPE_CHECKING:
    from pathlib import Path

T = TypeVar("T")


class Busy(DwError):
    """Another process held a lock for longer than the caller would wait."""


def load(path: str, shape: type[T]) -> T | None:
    """The cached value, or None when it is absent or another release wrote it."""
    data = read_json(path)
    try:
        return None if data is None else msgspec.convert(data, shape)
    except msgspec.ValidationError:
        return None


def save(path: str, value: object) -> None:
    write_json(path, msgspec.to_builtins(value))


def user_folder(kind: str) -> "Path":
    """Donewell's `cache` or `data` folder in the user's home."""
    import platformdirs

    find = platformdirs.user_cache_path if kind == "cache" else platformdirs.user_data_path
    return find("donewell", appauthor=False)


@contextmanager
def locked(path: str, *, seconds: float = 60, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies.

    The filelock package takes 55 ms to import, a third of what a whole command may cost.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    deadline = time.monotonic() + seconds
    with open(path, "ab") as file:
        while not _try_lock(file.fileno()):
            if time.monotonic() > deadline:
                raise Busy("another dw command is still running here. Wait for it, then try again.")
            if on_wait:
                on_wait()
                on_wait = None
            time.sleep(0.03)
        yield


def keep_newest(folder: str, count: int) -> None:
    """Bound a folder of cache files."""
    with suppress(FileNotFoundError):  # the folder is new, or another process is pruning it too
        entries = list(os.scandir(folder))
        if len(entries) > count * 1.25:
            for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime)[:-count]:
                os.remove(entry.path)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
