"""Writes state so that a kill at any moment leaves the old content or the new, never half."""

import json
import os

TYPE_CHECKING = False  # the Stop hook loads this module, and cannot afford `typing`
if TYPE_CHECKING:
    from typing import Any


def write_atomic(path: str | os.PathLike[str], content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{os.fspath(path)}.{os.urandom(4).hex()}.tmp"
    with open(draft, "wb") as file:
        file.write(content)
    os.replace(draft, path)


def write_json(path: str | os.PathLike[str], value: object) -> None:
    write_atomic(path, json.dumps(value).encode())


def read_json(path: str | os.PathLike[str]) -> "Any":
    """The stored value, or None. Only for caches: a damaged file counts as absent."""
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return None
