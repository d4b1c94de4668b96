"""Writes a host's package into a folder, and removes it, without losing a file that a person wrote."""

import contextlib
import hashlib
import itertools
from pathlib import Path

import msgspec

from donewell.hosts.contract import Outcome
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.files import write_atomic

INVENTORY = ".donewell-files.json"


class Inventory(msgspec.Struct, frozen=True):
    version: int
    files: dict[str, str]  # path: digest of what Donewell wrote there
    folders_made: int  # the package's own folder and those above it


def is_package(folder: Path) -> bool:
    return (folder / INVENTORY).is_file()


def write_package(folder: Path, files: dict[str, bytes]) -> Outcome:
    before = _inventory(folder)
    changed = differences(folder, files)
    for name in changed:
        if name not in before.files and (obstacle := _obstacle(folder, name)):
            raise DwError(
                f"{obstacle} is in the way, and Donewell did not write it. Nothing was changed. "
                "Move it, then try again."
            )
    digests = {name: _digest(content) for name, content in files.items()}
    # Listed before they are written, so that an uninstall also finds what an interrupted install left.
    store.save(str(folder / INVENTORY), Inventory(1, digests | before.files, before.folders_made))
    outgoing = {name: digest for name, digest in before.files.items() if name in changed or name not in files}
    kept = _clear(folder, outgoing)
    for name in changed:
        write_atomic(folder / name, files[name])
    for name, content in files.items():
        if content.startswith(b"#!"):
            (folder / name).chmod(0o755)
    store.save(str(folder / INVENTORY), Inventory(1, digests, before.folders_made))
    return Outcome(str(folder), kept=kept)


def remove_package(folder: Path) -> Outcome:
    if not is_package(folder):
        return Outcome(str(folder))
    inventory = _inventory(folder)
    _clear(folder, inventory.files)
    (folder / INVENTORY).unlink()
    _prune([folder, *folder.parents][: inventory.folders_made or 1])
    kept = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    return Outcome(str(folder), removed=[str(folder)], kept=kept)


def differences(folder: Path, files: dict[str, bytes]) -> list[str]:
    """The files that are absent from the folder, or have other content there."""
    return [
        name
        for name, content in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content
    ]


def _inventory(folder: Path) -> Inventory:
    if not is_package(folder):
        return Inventory(1, {}, sum(not path.exists() for path in [folder, *folder.parents]))
    found = store.load(str(folder / INVENTORY), Inventory)
    if not found or found.version != 1 or not all(_is_inside(folder, name) for name in found.files):
        raise DwError(
            f"{folder / INVENTORY} is damaged, or a newer release wrote it. "
            "Move Donewell's files out of that folder, then try again."
        )
    return found


def _is_inside(folder: Path, name: str) -> bool:
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _obstacle(folder: Path, name: str) -> Path | None:
    path = folder / name
    if path.exists() or path.is_symlink():
        return path
    if not _is_inside(folder, name):
        return path.parent
    return next((parent for parent in path.parents if parent.is_file()), None)


def _clear(folder: Path, digests: dict[str, str]) -> list[str]:
    """Delete our files. One that a person edited gets a name that no host loads; those are returned."""
    kept = []
    for name, digest in digests.items():
        path = folder / name
        if path.is_file() and _digest(path.read_bytes()) != digest:
            names = (Path(f"{path}.edited-{number}") for number in itertools.count(1))
            kept.append(str(path.rename(next(free for free in names if not free.exists()))))
        path.unlink(missing_ok=True)
        _prune([folder / parent for parent in Path(name).parents[:-1]])
    return kept


def _prune(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()  # refused unless it is empty


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
