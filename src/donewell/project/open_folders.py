"""Rewrites only those folders of a git tree that hold an edit. An index would rewrite every file's row."""

import os
import posixpath
import re
from collections.abc import Iterable
from itertools import groupby

from donewell.project.change import Entry
from donewell.project.repo import GitError, Repo

_FOLDER = "40000"
_OBJECT_TYPES = {_FOLDER: "tree", "160000": "commit"}
_Listing = dict[str, tuple[str, str]]  # by name: the mode and the hash


class OpenFolders:
    """The folders of `tree` above `paths`. Git runs once for each depth to read them, and once to write."""

    def __init__(self, repo: Repo, tree: str, paths: Iterable[str]) -> None:
        self._repo = repo
        self._row = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
        self._levels = _folders_by_depth(paths)
        self._files: set[str] = set()
        self._listings = self._read({"": f"{tree}^{{tree}}"})
        for level in self._levels:
            rows = {folder: self._row_of(folder) for folder in level}
            self._listings |= {folder: {} for folder in level}
            self._listings |= self._read({at: name for at, (mode, name) in rows.items() if mode == _FOLDER})

    def mode_of(self, path: str) -> str:
        """Empty unless it is a file."""
        mode, _ = self._row_of(path)
        return "" if mode == _FOLDER else mode

    def put(self, path: str, entry: Entry | None) -> None:
        """None removes a file, and leaves a folder of that name alone."""
        folder, name = posixpath.split(path)
        if entry:
            self._listings[folder][name] = entry.mode, entry.blob
            self._files.add(path)
        elif self.mode_of(path):
            del self._listings[folder][name]

    def write(self) -> str:
        for level in reversed(self._levels):
            folders = [folder for folder in level if folder not in self._files]
            for folder, tree in zip(folders, self._store(folders), strict=True):
                parent, name = posixpath.split(folder)
                if self._listings[folder]:
                    self._listings[parent][name] = _FOLDER, tree
                elif not self.mode_of(folder):
                    self._listings[parent].pop(name, None)  # git keeps no empty folder
        return self._store([""])[0]

    def _row_of(self, path: str) -> tuple[str, str]:
        folder, name = posixpath.split(path)
        return self._listings[folder].get(name, ("", ""))

    def _read(self, trees: dict[str, str]) -> dict[str, _Listing]:
        listings = {}
        for folder, content in zip(trees, self._repo.read_blobs(list(trees.values())), strict=True):
            if content is None:
                raise GitError(f"git no longer has the tree {trees[folder]}.")
            rows = self._row.findall(content)
            listings[folder] = {os.fsdecode(name): (mode.decode(), raw.hex()) for mode, name, raw in rows}
        return listings

    def _store(self, folders: list[str]) -> list[str]:
        lines = []
        for folder in folders:
            for name, (mode, target) in self._listings[folder].items():
                lines.append(f"{mode} {_OBJECT_TYPES.get(mode, 'blob')} {target}\t{name}\0")
            lines.append("\0")
        # A partial clone lacks the content of files that it never checked out.
        return self._repo.git(
            "mktree", "-z", "--batch", "--missing", stdin=os.fsencode("".join(lines))
        ).split()


def _folders_by_depth(paths: Iterable[str]) -> list[list[str]]:
    """Those below the root, the outermost first."""
    folders = set()
    for path in paths:
        if not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
            raise GitError(f"git cannot hold a file at `{path}`. Give a plain path from the root.")
        while path := posixpath.dirname(path):
            folders.add((path.count("/"), path))
    return [[folder for _, folder in level] for _, level in groupby(sorted(folders), lambda each: each[0])]
