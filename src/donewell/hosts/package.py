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


def write_package(folder: Path, files: dict[str, bytes], *, follows_links: bool = False) -> Outcome:
    """`follows_links` is for the user's own settings, where a subfolder may be a link to their dotfiles."""
    before = _inventory(folder, follows_links)
    changed = differences(folder, files)
    for name in changed:
        if name not in before.files and (obstacle := _obstacle(folder, name, follows_links)):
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


def remove_package(folder: Path, *, is_shared: bool = False, follows_links: bool = False) -> Outcome:
    """A shared folder also holds the host's own files."""
    if not is_package(folder):
        return Outcome(str(folder))
    inventory = _inventory(folder, follows_links)
    edited = _clear(folder, inventory.files)
    (folder / INVENTORY).unlink()
    _prune([folder, *folder.parents][: inventory.folders_made or int(not is_shared)])
    if is_shared:
        return Outcome(str(folder), removed=[f"Donewell's files in {folder}"], kept=edited)
    kept = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    return Outcome(str(folder), removed=[str(folder)], kept=kept)


def differences(folder: Path, files: dict[str, bytes]) -> list[str]:
    """The files that are absent from the folder, or have other content there."""
    return [
        name
        for name, content in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content
    ]


def _inventory(folder: Path, follows_links: bool) -> Inventory:
    if not is_package(folder):
        return Inventory(1, {}, sum(not path.exists() for path in [folder, *folder.parents]))
    found = store.load(str(folder / INVENTORY), Inventory)
    if (
        not found
        or found.version != 1
        or not all(_is_inside(folder, name, follows_links) for name in found.files)
    ):
        raise DwError(
            f"{folder / INVENTORY} is damaged, or a newer release wrote it. "
            "Move Donewell's files out of that folder, then try again."
        )
    return found


def _is_inside(folder: Path, name: str, follows_links: bool) -> bool:
    if follows_links:
        return not Path(name).anchor and ".." not in Path(name).parts
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _obstacle(folder: Path, name: str, follows_links: bool) -> Path | None:
    path = folder / name
    if path.exists() or path.is_symlink():
        return path
    if not _is_inside(folder, name, follows_links):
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
        for compiled in (path.parent / "__pycache__").glob(f"{path.stem}.*.pyc"):
            compiled.unlink()
            _prune([compiled.parent])
        _prune([folder / parent for parent in Path(name).parents[:-1]])
    return kept


def _prune(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()  # refused unless it is empty


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
