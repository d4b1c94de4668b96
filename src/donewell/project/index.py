"""A private git index, for building trees without touching the person's."""

import os
import time

from donewell.project.repo import Repo

_ABANDONED_AFTER_SECONDS = 86_400


class PrivateIndex:
    """Starts as a copy of the real index, or holds `tree` when one is given."""

    def __init__(self, repo: Repo, tree: str | None = None) -> None:
        self.repo = repo
        self.tree = tree
        self.path = repo.local_state("indexes", os.urandom(8).hex())

    def __enter__(self) -> "PrivateIndex":
        folder = os.path.dirname(self.path)
        os.makedirs(folder, exist_ok=True)
        _remove_abandoned(folder)
        real = os.path.join(self.repo.git_dir, "index")
        if os.path.exists(real):
            # The copy keeps git's record of unchanged files, and the time that tells it which to doubt.
            with open(real, "rb") as source, open(self.path, "wb") as copy:
                written = os.fstat(source.fileno()).st_mtime_ns
                copy.write(source.read())
            os.utime(self.path, ns=(written, written))
        if self.tree:
            self.git("read-tree", "--reset", "-i", self.tree)
        return self

    def __exit__(self, *_: object) -> None:
        if os.path.exists(self.path):
            os.remove(self.path)

    def git(self, *arguments: str, stdin: bytes = b"") -> str:
        return self.repo.git(*arguments, stdin=stdin, index=self.path)

    def write_tree(self) -> str:
        return self.git("write-tree")


def _remove_abandoned(folder: str) -> None:
    for entry in os.scandir(folder):
        try:
            if time.time() - entry.stat().st_ctime > _ABANDONED_AFTER_SECONDS:
                os.remove(entry.path)
        except FileNotFoundError:
            continue  # another process finished with it
