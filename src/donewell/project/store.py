"""Keeps typed values in cache files, and serialises the commands that write state."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from donewell.project.errors import DwError
from donewell.project.files import read_json, write_json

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


def user_folder(kind: str) -> Path:
    """Donewell's `cache` or `data` folder in the user's home."""
    import platformdirs

    find = platformdirs.user_cache_path if kind == "cache" else platformdirs.user_data_path
    return find("donewell", appauthor=False)


@contextmanager
def locked(path: str, *, seconds: float = 60, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies. Negative `seconds` wait for ever."""
    from filelock import FileLock, Timeout

    os.makedirs(os.path.dirname(path), exist_ok=True)
    lock = FileLock(path)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_wait:
                on_wait()
            lock.acquire(timeout=seconds)
    except Timeout:
        raise Busy("another dw command is still running here. Wait for it, then try again.") from None
    try:
        yield
    finally:
        lock.release()
