"""Lays out any tree in a folder of its own, with the project's dependencies, so that checks can run on it.

A folder is kept between gates: moving it to the next tree touches only the files that differ, and the
tools' own caches stay warm.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from donewell.gate.built import builds_that_hold, is_built
from donewell.guard.roles import WORKPLACES
from donewell.project import store
from donewell.project.environment import find_virtualenv
from donewell.project.findings import digest
from donewell.project.repo import ENGINE_IDENTITY, Repo
from donewell.project.snapshot import BYPRODUCTS

_UNUSED_SECONDS = 7 * 86_400
_COPIED_BYTES = 50_000_000  # ignored files past this are linked instead
_MOST_BUILT_FILES = 5_000  # that are looked at
_WARM_CACHES = ("__pycache__", ".mypy_cache", ".ruff_cache", "/target", ".tox")
_TOOL_STATE = {".next", ".nuxt", ".output", ".turbo", ".cache", ".nox", ".claude", ".idea", WORKPLACES}
_PLAIN_GIT = ("-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null")
_COMPILER_STATE = (".pyc", ".tsbuildinfo")  # the latter would make tsc skip files that it has yet to write


@contextmanager
def scratch_tree(repo: Repo, tree: str, owner: str, *, from_git_alone: bool = False) -> Iterator[Repo]:
    """A repository whose only commit is `tree`. Each `owner`, a check, has a folder to itself.

    `from_git_alone` leaves out what the working tree would supply: ignored files and submodules.
    """
    trees = store.user_folder("cache") / "trees"
    trees.mkdir(parents=True, exist_ok=True, mode=0o700)  # copies of ignored files may hold secrets
    home = trees / digest(repo.git_dir, owner)[:12]
    with store.locked(f"{home}.lock", seconds=3600):
        root = Path(os.path.realpath(home), Path(repo.root).name)
        ready = home / "ready"
        if not ready.exists():  # new, or a kill interrupted the last set-up
            _remove_unused(trees)
            shutil.rmtree(home, ignore_errors=True)
        ready.unlink(missing_ok=True)
        scratch = _lay_out(repo, tree, root, from_git_alone)
        ready.touch()
        yield scratch


def scratch_variables(repo: Repo, scratch: Repo, folder: str) -> dict[str, str]:
    """Keep package managers from installing the scratch tree into the person's environment."""
    variables = {
        "UV_NO_SYNC": "1",
        "CARGO_TARGET_DIR": os.path.join(scratch.root, "target"),
    }
    if virtualenv := find_virtualenv(repo, folder):
        variables["UV_PROJECT_ENVIRONMENT"] = str(virtualenv)
    return variables


def lacks_build_output(repo: Repo) -> bool:
    """Does the working tree have built files, which a scratch tree may go without?"""
    return any(is_built(repo, name) for name in ignored_paths(repo))


def was_built_since(repo: Repo, moment: float) -> bool:
    builds = (Path(repo.root, name) for name in ignored_paths(repo) if is_built(repo, name))
    files = (path for build in builds for path in chain([build], build.rglob("*")))
    with suppress(OSError):  # a build is under way
        return any(path.lstat().st_ctime > moment for path in islice(files, _MOST_BUILT_FILES))
    return True


def drop_bytecode(root: str, paths: list[str]) -> None:
    """Python trusts bytecode whose source has the same size and second, which two quick edits can have."""
    for source in (Path(root, path) for path in paths if path.endswith(".py")):
        for folder in (source.parent / "__pycache__", bytecode_folder().joinpath(*source.parent.parts[1:])):
            with suppress(OSError):
                for cached in os.scandir(folder):
                    if (
                        cached.name.startswith(f"{source.stem}.")
                        and cached.stat().st_mtime <= source.stat().st_ctime
                    ):
                        os.remove(cached.path)


def bytecode_folder() -> Path:
    """For a project with no ignore rule for bytecode, which would otherwise litter its `git status`."""
    return store.user_folder("cache") / "bytecode"


def _lay_out(repo: Repo, tree: str, root: Path, from_git_alone: bool = False) -> Repo:
    git_dir = root / ".git"
    scratch = Repo(str(root), str(git_dir), str(git_dir))
    if not (git_dir / "HEAD").exists():
        root.mkdir(parents=True, exist_ok=True)
        scratch.git(
            "init", "--quiet", "--template=", *(["--object-format=sha256"] if len(tree) == 64 else [])
        )
        (git_dir / "objects/info").mkdir(parents=True, exist_ok=True)
        (git_dir / "objects/info/alternates").write_bytes(
            os.fsencode(os.path.join(repo.common_dir, "objects"))
        )
    is_new = not (git_dir / "index").exists()
    changing = [] if is_new else scratch.git_list("diff-index", "--cached", "--name-only", "-z", tree, "--")
    scratch.git("clean", "-ffdxq", *(f"--exclude={name}" for name in _WARM_CACHES))
    # Through the real repository, whose settings for line ends and large files then apply.
    there = [*_PLAIN_GIT, f"--work-tree={root}"]
    repo.git(
        *there, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree, index=str(git_dir / "index")
    )
    if names := _present_beyond_the_sparse_set(repo, scratch):
        write = ("checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin")
        repo.git(*there, *write, stdin=os.fsencode("\0".join(names) + "\0"), index=str(git_dir / "index"))
    (git_dir / "HEAD").write_text(
        scratch.git(*ENGINE_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", "scratch", tree)
    )
    drop_bytecode(str(root), changing)
    if from_git_alone:
        return scratch
    for fields, _, path in (row.partition("\t") for row in repo.git_list("ls-tree", "-r", "-d", "-z", tree)):
        if fields.startswith("160000"):
            _lay_out_submodule(repo, root, path, commit=fields.split(" ")[2])
    bring_ignored(repo, root, tree)
    return scratch


def _present_beyond_the_sparse_set(repo: Repo, scratch: Repo) -> list[str]:
    """A scratch tree is as sparse as the working tree, in which a change may have written other files."""
    if not os.path.exists(os.path.join(repo.git_dir, "info", "sparse-checkout")):
        return []
    left_out = (row[2:] for row in scratch.git_list("ls-files", "-t", "-z") if row.startswith("S "))
    return [name for name in left_out if os.path.lexists(os.path.join(repo.root, name))]


def _lay_out_submodule(repo: Repo, root: Path, path: str, commit: str) -> None:
    if os.path.exists(os.path.join(repo.root, path, ".git")):
        inner = Repo.around(os.path.join(repo.root, path))
        if tree := inner.resolve(f"{commit}^{{tree}}"):
            _lay_out(inner, tree, root / path)


def bring_ignored(repo: Repo, root: Path, tree: str | None = None) -> None:
    """Dependencies, generated version files, compiled extensions and local settings are not in git.

    Build output would stand in for other source than its own, so only what holds for `tree` comes along.
    """
    room, ignored = _COPIED_BYTES, ignored_paths(repo)
    holding = builds_that_hold(repo, tree, ignored) if tree else []
    for name in ignored:
        source, target = Path(repo.root, name), root / name
        if not target.parent.is_dir() or os.path.lexists(target):
            continue
        if source.name == "node_modules":
            _link_modules(repo, root, source, target)
        elif (source / "pyvenv.cfg").is_file():
            _link(source, target)
        elif name in holding:
            _copy(source, target)  # a link would let a check rebuild the person's own
        elif source.name in BYPRODUCTS or source.name in _TOOL_STATE or name.endswith(_COMPILER_STATE):
            continue
        elif not is_built(repo, name):
            room = _copy_or_link(source, target, room)


def ignored_paths(repo: Repo) -> list[str]:
    return repo.git_list(
        *("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"),
        *("--exclude=node_modules", "--exclude=.venv"),
    )


def _link_modules(repo: Repo, root: Path, source: Path, target: Path) -> None:
    """Link one by one, because a workspace's own packages and programs must lead into the scratch tree."""
    target.mkdir()
    for entry in os.scandir(source):
        if (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir(follow_symlinks=False):
            _link_modules(repo, root, Path(entry.path), target / entry.name)
        elif not entry.name.startswith((".cache", ".vite")):
            real = Path(os.path.realpath(entry.path))
            in_workspace = (
                real.is_relative_to(repo.root) and "node_modules" not in real.relative_to(repo.root).parts
            )
            _link(root / real.relative_to(repo.root) if in_workspace else real, target / entry.name)


def _copy_or_link(source: Path, target: Path, room: int) -> int:
    """A copy keeps the scratch run from writing to the person's files. Returns the room that is left."""
    size = 0
    for path in source.rglob("*") if source.is_dir() else [source]:
        size += path.lstat().st_size + 20_000  # many small files cost time too
        if size > room:
            _link(source, target)
            return room
    _copy(source, target)
    return room - size


def _copy(source: Path, target: Path) -> None:
    with suppress(OSError):  # sockets and pipes cannot be copied, and no check of a tree needs them
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy2(source, target, follow_symlinks=False)


def _link(source: Path, target: Path) -> None:
    # Windows refuses links outside developer mode. The run then fails to set up, which excuses nothing.
    with suppress(OSError):
        target.symlink_to(source, target_is_directory=source.is_dir())


def _remove_unused(trees: Path) -> None:
    for ready in trees.glob("*/ready"):
        with suppress(OSError):
            if time.time() - ready.stat().st_mtime > _UNUSED_SECONDS:
                ready.unlink()
                shutil.rmtree(ready.parent)
                os.remove(f"{ready.parent}.lock")
