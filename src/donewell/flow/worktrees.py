"""A worktree of its own for a piece of work, in which the project's installed packages can be used."""

import os
import shlex
from pathlib import Path

from donewell.flow.checkouts import all_checkouts, has_items
from donewell.flow.checkouts import worktrees_of as worktrees_of
from donewell.flow.item import Item
from donewell.flow.items import open_item, paused_items
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.repo import Repo

_MOST_SCRIPT_BYTES = 100_000


def add_worktree(repo: Repo, name: str | Path, *, branch: str | None = None, at: str = "HEAD") -> Repo:
    """On a new branch, or detached. Given only a name, it lies where no tool of the project finds it."""
    from donewell.gate.scratch import bring_ignored, ignored_paths

    if not (commit := repo.resolve(f"{at}^{{commit}}")):
        raise DwError("a worktree starts from a commit, and there is none yet. Make the first commit.")
    root = _home(repo) / name
    root.parent.mkdir(parents=True, exist_ok=True, mode=0o700)  # copies of ignored files may hold secrets
    where = ["--no-track", "-b", branch] if branch else ["--detach"]
    repo.git("worktree", "add", "--quiet", *where, str(root), commit)
    worktree = Repo.around(root)
    for path in ignored_paths(repo):
        if Path(repo.root, path, "pyvenv.cfg").is_file() and Path(worktree.root, path).parent.is_dir():
            _share_virtualenv(repo, worktree, path.rstrip("/"))
    bring_ignored(repo, Path(worktree.root))
    return worktree


def free_name(repo: Repo, wanted: str, branch_prefix: str = "") -> str:
    """One that neither a worktree nor, after the prefix, a branch has."""
    name, number = wanted, 1
    while (_home(repo) / name).exists() or repo.resolve(f"refs/heads/{branch_prefix}{name}"):
        number += 1
        name = f"{wanted}-{number}"
    return name


def items_in_flight(repo: Repo) -> list[tuple[str, Item]]:
    """The open and the paused items of every worktree, each with that worktree's path, by number."""
    found = [
        (checkout.root, item)
        for checkout in filter(has_items, all_checkouts(repo))
        for item in (open_item(checkout), *paused_items(checkout))
        if item
    ]
    return sorted(found, key=lambda pair: pair[1].id)


def remove_worktree(repo: Repo, worktree: Repo) -> None:
    """With whatever is not committed there. Its branch stays."""
    repo.git("worktree", "remove", "--force", worktree.root)


def _home(repo: Repo) -> Path:
    project = Path(repo.common_dir.removesuffix(".git")).name
    return store.user_folder("data") / "worktrees" / f"{project}-{digest(repo.common_dir)[:6]}"


def _share_virtualenv(repo: Repo, worktree: Repo, path: str) -> None:
    """A thin virtualenv over the checkout's. A plain link would import the checkout's source, not ours."""
    import shutil

    theirs, ours = Path(repo.root, path).resolve(), Path(worktree.root, path)
    if not (theirs / "bin").is_dir():  # on Windows its programs hold their paths, so it is only linked
        return
    (ours / "bin").mkdir(parents=True)
    shutil.copy(theirs / "pyvenv.cfg", ours)
    (ours / ".gitignore").write_text("*\n")
    (ours / "shared").symlink_to(theirs)
    python = shlex.quote(str(ours / "bin" / "python"))
    for program in (theirs / "bin").iterdir():
        if (script := _python_script(program)) is None:
            (ours / "bin" / program.name).symlink_to(program)
        else:  # both a shell script and a Python one, since a `#!` line cannot hold a space
            head = f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n"
            (ours / "bin" / program.name).write_bytes(os.fsencode(head) + script)
            (ours / "bin" / program.name).chmod(0o755)
    for packages in theirs.glob("lib/*/site-packages"):
        own = ours / packages.relative_to(theirs)
        own.mkdir(parents=True)
        (own / "0-shared.pth").write_bytes(os.fsencode(packages) + b"\n")
        for file in (*packages.glob("*.pth"), *packages.glob("_*editable*.py")):
            text = file.read_bytes().replace(os.fsencode(repo.root), os.fsencode(worktree.root))
            (own / file.name).write_bytes(text)


def _python_script(program: Path) -> bytes | None:
    """What follows the lines that name its Python, if it is such a script."""
    if program.is_symlink() or not program.is_file() or program.stat().st_size > _MOST_SCRIPT_BYTES:
        return None
    lines = program.read_bytes().splitlines(keepends=True) or [b""]
    if lines[0].startswith(b"#!") and b"python" in lines[0]:
        return b"".join(lines[1:])
    is_wrapped = lines[0] == b"#!/bin/sh\n" and lines[1:] and lines[1].startswith(b"'''exec'")
    return b"".join(lines[3:]) if is_wrapped else None
