"""Builds new trees from existing ones, in git's object store alone."""

import os
from collections.abc import Collection, Iterable, Mapping

from donewell.project.change import Change, Entry
from donewell.project.open_folders import OpenFolders
from donewell.project.repo import Repo


def edit_tree(repo: Repo, tree: str, edits: Mapping[str, Entry | str | None]) -> str:
    """`tree` with each path set to an existing entry, set to a text, or removed (None)."""
    if not edits:
        return tree
    folders = OpenFolders(repo, tree, edits)
    for path, edit in edits.items():
        if isinstance(edit, str):
            edit = Entry(path, folders.mode_of(path) or "100644", _store(repo, edit.encode()))
        folders.put(path, edit)
    return folders.write()


def take_files(repo: Repo, paths: Collection[str], *, source: str, onto: str) -> str:
    """`onto`, with each of `paths` as it is in `source`."""
    if not paths:
        return onto
    wanted, files = set(paths), Change(repo, onto, source, renames=False).files
    edits = {file.path: file.new for file in files if file.path in wanted}
    return source if len(edits) == len(files) else edit_tree(repo, onto, edits)


def transplant(
    repo: Repo, *, before: str, after: str, onto: str, skip: Iterable[str] = ()
) -> tuple[str, list[str]]:
    """Apply the edits from `before` to `after` to a third tree, hunk by hunk.

    Returns the new tree, and the paths whose edits could not be told from what `onto` lacks or adds.
    Those stay as they are in `onto`.
    """
    skipped = set(skip)
    if before == onto and not skipped:
        return after, []
    differing = {file.path: file.new for file in Change(repo, before, onto, renames=False).files}
    edits: dict[str, Entry | str | None] = {}
    entangled = []
    for file in Change(repo, before, after, renames=False).files:
        if file.path in skipped:
            continue
        if file.path not in differing or differing[file.path] == file.new:
            edits[file.path] = file.new
        elif merged := _merge(repo, differing[file.path], file.old, file.new):
            edits[file.path] = merged
        else:
            entangled.append(file.path)
    return edit_tree(repo, onto, edits), entangled


def lacking(repo: Repo, *, before: str, after: str, tree: str) -> tuple[set[str], set[str]]:
    """The files in which `tree` lacks edits from `before` to `after`, and those where that cannot be told."""
    merged, entangled = transplant(repo, before=before, after=after, onto=tree)
    return set(Change(repo, tree, merged, renames=False).paths), set(entangled)


def keep(repo: Repo, name: str, tree: str) -> str:
    """Hold a tree under a ref, so that git never prunes it."""
    ref = f"refs/donewell/{name}"
    repo.git("update-ref", ref, tree)
    return ref


def keep_all(repo: Repo, name: str, trees: Iterable[str]) -> None:
    rows = "".join(f"040000 tree {tree}\t{tree}\n" for tree in sorted(set(trees)))
    keep(repo, name, repo.git("mktree", stdin=rows.encode()))


def put_back(repo: Repo, source: str, now: str, paths: Collection[str]) -> str:
    """As `write_files`. Returns the ref that keeps what was there."""
    ref = keep(repo, f"recovery/put-back-{now[:10]}", now)
    write_files(repo, source, now, paths)
    return ref


def write_files(repo: Repo, source: str, now: str, paths: Collection[str]) -> None:
    """Give files of the working tree, `now`, their state in `source`."""
    files = [file for file in Change(repo, source, now, renames=False).files if file.path in paths]
    for file in (file for file in files if not file.old):
        os.remove(os.path.join(repo.root, file.path))
    if existed := [file.path for file in files if file.old]:
        restore = ("--literal-pathspecs", "restore", f"--source={source}", "--pathspec-from-file=-")
        repo.git(*restore, "--pathspec-file-nul", stdin=os.fsencode("\0".join(existed)))


def _merge(repo: Repo, ours: Entry | None, common: Entry | None, theirs: Entry | None) -> Entry | None:
    if not (ours and common and theirs and ours.is_file and common.is_file and theirs.is_file):
        return None
    import tempfile
    from pathlib import Path

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "common", "theirs")]
        for path, content in zip(paths, repo.read_blobs([ours.blob, common.blob, theirs.blob]), strict=True):
            path.write_bytes(content or b"")
        merged = repo.run("merge-file", "--stdout", *map(str, paths))
    if merged.returncode:
        return None
    return Entry(
        ours.path, ours.mode if theirs.mode == common.mode else theirs.mode, _store(repo, merged.stdout)
    )


def _store(repo: Repo, content: bytes) -> str:
    return repo.git("hash-object", "-w", "--stdin", stdin=content)
