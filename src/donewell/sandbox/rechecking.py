"""Git and Donewell work on a sandbox's files from outside, so what could mislead them is looked for."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from donewell.guard.roles import WORKPLACES
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.sandbox.access import Access, is_inside

# A folder of this name that holds this entry is searched for the project's tools.
_TOOL_FOLDERS = {"node_modules": ".bin", ".venv": "pyvenv.cfg", "venv": "pyvenv.cfg", "env": "pyvenv.cfg"}


class Tampered(DwError):
    """A confined command changed what ties its files to the repository."""


class Survey(msgspec.Struct):
    """By path from the folder that was surveyed."""

    links: dict[str, str] = {}  # that lead out of it, each with where to
    pointers: dict[str, str] = {}  # each `.git`, with its text or its inode
    packages: dict[str, int] = {}  # folders of installed packages, each with its inode


def survey(root: str, skip: Collection[str] = ()) -> Survey:
    found, waiting = Survey(), [root]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError):
            for entry in _entries(waiting.pop()):
                if entry.is_file(follow_symlinks=False) and entry.name[0] != ".":
                    continue  # nearly all of them
                path = entry.path[len(root) + 1 :]
                if entry.name.lower() == ".git":
                    found.pointers[path] = _identity(entry)
                    continue
                if entry.name in _TOOL_FOLDERS and _holds_packages(entry):
                    found.packages[path] = entry.stat(follow_symlinks=False).st_ino
                if entry.is_dir(follow_symlinks=False):
                    waiting += [] if path in skip or path == WORKPLACES else [entry.path]
                elif entry.is_symlink() and not is_inside(target := os.path.realpath(entry), [root]):
                    found.links[path] = target
    return found


def recheck(place: Repo, at_first: Survey, access: Access) -> None:
    """Removes what is useless in the sandbox and harmful outside it. Raises if git is now unsafe there."""
    is_the_worktree = place.git_dir != place.common_dir
    for folder in (folder for folder in access.write if os.path.isdir(folder)):
        now = survey(folder, at_first.packages if is_the_worktree else ())
        is_written_from_outside = is_the_worktree and folder == place.root
        for path, target in now.links.items():
            is_harmful = _leaks(target, access) or (
                is_written_from_outside and _takes_new_files(path, target)
            )
            if at_first.links.get(path) != target and is_harmful:
                with suppress(FileNotFoundError):
                    os.remove(os.path.join(folder, path))
        if is_written_from_outside:
            _check_pointers(place, at_first, now)
            _check_workplaces(place)
            for path, _ in now.packages.items() - at_first.packages.items():
                _disarm(Path(folder, path))
        if folder == place.root:
            _check_new_repositories(place, set(now.pointers) - set(at_first.pointers))


def _leaks(target: str, access: Access) -> bool:
    return os.path.exists(target) and not access.shows(target)


def _takes_new_files(path: str, target: str) -> bool:
    """Donewell saves documents and pictures in the worktree. A bundler's links to packages stay."""
    is_a_bundlers = "/node_modules/" in target and path.partition("/")[0].lower() != "docs"
    return not os.path.exists(target) or (os.path.isdir(target) and not is_a_bundlers)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except PermissionError:
        if os.access(folder, os.X_OK):  # nobody can list it, yet its files would open
            raise Tampered(f"{folder} cannot be listed, so it was not checked. Make it readable.") from None
        return []


def _identity(entry: os.DirEntry[str]) -> str:
    if entry.is_file(follow_symlinks=False):
        return Path(entry).read_text(encoding="utf-8", errors="replace")
    return str(entry.stat(follow_symlinks=False).st_ino)


def _holds_packages(entry: os.DirEntry[str]) -> bool:
    return entry.name == "node_modules" or os.path.isfile(os.path.join(entry.path, "pyvenv.cfg"))


def _check_pointers(place: Repo, at_first: Survey, now: Survey) -> None:
    for path, text in at_first.pointers.items():
        if now.pointers.get(path) != text:
            raise Tampered(f"{place.root}/{path} was changed. Run no git command there, and start a new run.")


def _check_workplaces(place: Repo) -> None:
    """Donewell runs git in the roles' own worktrees, so each must be one that git itself made."""
    for pointer in Path(place.root, WORKPLACES).glob("*/.git"):
        found = Repo.find(pointer.parent)
        if not found or os.path.dirname(found.git_dir) != os.path.join(place.common_dir, "worktrees"):
            raise Tampered(f"a repository appeared at {pointer.parent}. Remove it, then go on.")


def _check_new_repositories(place: Repo, pointers: set[str]) -> None:
    """Git enters a repository that stands at a tracked path, and runs what its config names."""
    for folder in map(os.path.dirname, pointers):
        if folder in place.git_list("--literal-pathspecs", "ls-files", "-z", "--", folder):
            raise Tampered(f"a repository appeared at {place.root}/{folder}. Remove it, then go on.")


def _disarm(packages: Path) -> None:
    """No diff would show a new folder of tools, and the gate would prefer them to the real ones."""
    with suppress(FileNotFoundError, NotADirectoryError):
        mark = packages if packages.is_symlink() else packages / _TOOL_FOLDERS[packages.name]
        mark.rename(mark.with_name(f"{mark.name}.unused-{os.urandom(3).hex()}"))
