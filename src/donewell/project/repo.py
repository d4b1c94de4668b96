"""Runs git in one checkout, unaffected by the caller's git variables."""

import os
import subprocess
from functools import cached_property

from donewell.guard.checkout import Checkout, find_checkout
from donewell.project.errors import DwError

# Git exports these to its hooks. They would point every command at the wrong index or repository.
_LOCATING_VARIABLES = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
}
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
ENGINE_IDENTITY = (
    "-c",
    "user.name=Donewell",
    "-c",
    "user.email=donewell@example.invalid",
)  # for scratch commits


class GitError(DwError):
    """Git refused a command."""


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}


class Repo(Checkout):
    @classmethod
    def find(cls, folder: str | os.PathLike[str]) -> "Repo | None":
        found = find_checkout(os.fspath(folder))
        return cls(found.root, found.git_dir, found.common_dir) if found else None

    @classmethod
    def around(cls, folder: str | os.PathLike[str]) -> "Repo":
        if repo := cls.find(folder):
            return repo
        raise DwError(f"{folder} is not inside a git repository. Change to one, or run `git init`.")

    def run(
        self, *arguments: str, stdin: bytes = b"", index: str | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and leave the exit code to the caller. `index` stands in for the person's index."""
        environment = clean_environment() | {"GIT_OPTIONAL_LOCKS": "0"}
        if index:
            environment["GIT_INDEX_FILE"] = index
        try:
            return subprocess.run(
                ["git", *arguments], cwd=self.root, env=environment, input=stdin, capture_output=True
            )
        except FileNotFoundError:
            raise DwError("git is not on PATH. Install it, then try again.") from None

    def git_bytes(self, *arguments: str, stdin: bytes = b"", index: str | None = None) -> bytes:
        done = self.run(*arguments, stdin=stdin, index=index)
        if done.returncode:
            reason = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"`git {arguments[0]}` failed: {reason}")
        return done.stdout

    def git(self, *arguments: str, stdin: bytes = b"", index: str | None = None) -> str:
        return os.fsdecode(self.git_bytes(*arguments, stdin=stdin, index=index)).rstrip("\n")

    def git_list(self, *arguments: str, index: str | None = None) -> list[str]:
        """The NUL-separated output of a command that was given `-z`."""
        return os.fsdecode(self.git_bytes(*arguments, index=index)).split("\0")[:-1]

    def git_or_none(self, *arguments: str) -> str | None:
        done = self.run(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")

    def resolve(self, revision: str) -> str | None:
        return self.git_or_none("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    def empty_tree(self) -> str:
        return self.git("mktree")

    @cached_property
    def known_trees(self) -> dict[str, str]:
        """By the commit's hash. Its tree never changes, so git is asked once."""
        return {}

    def tree_of(self, commit: str | None) -> str:
        """The tree of a commit. None, the head of a repository without commits, has the empty tree."""
        if not commit:
            return self.empty_tree()
        return self.known_trees.get(commit) or self.commit_and_tree(commit)[1]

    def commit_and_tree(self, revision: str) -> tuple[str, str]:
        commit, tree = self.git("rev-parse", f"{revision}^{{}}", f"{revision}^{{tree}}").split()
        self.known_trees[commit] = tree
        return commit, tree

    def read_blobs(self, names: list[str]) -> list[bytes | None]:
        """The content of each object, or None where there is none, from one git process."""
        if not names:
            return []
        output = self.git_bytes("cat-file", "--batch", "--buffer", stdin=os.fsencode("\n".join(names) + "\n"))
        blobs: list[bytes | None] = []
        position = 0
        for _ in names:
            end = output.index(b"\n", position)
            size = output[position:end].rpartition(b" ")[2]
            if size.isdigit():
                blobs.append(output[end + 1 : end + 1 + int(size)])
                end += int(size) + 1
            else:
                blobs.append(None)
            position = end + 1
        return blobs

    def exclude(self, pattern: str) -> None:
        """Have git ignore it through its private list, so that no file of the project changes."""
        path = os.path.join(self.common_dir, "info", "exclude")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a+b") as file:
            file.seek(0)
            if pattern.encode() not in (text := file.read()).splitlines():
                file.write(b"\n" * (text[-1:] not in (b"", b"\n")) + pattern.encode() + b"\n")

    def operation_in_progress(self) -> str | None:
        present = os.listdir(self.git_dir)
        return next((name for marker, name in _OPERATIONS.items() if marker in present), None)

    def relative(self, folder: str | os.PathLike[str]) -> str:
        """A folder's path from the root, with forward slashes. The root itself is the empty string."""
        path = os.path.relpath(os.path.realpath(folder), self.root).replace(os.sep, "/")
        return "" if path == "." else path
