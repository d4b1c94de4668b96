"""Finds the git checkout around a folder without starting git, which would double a hook's cost."""

import os


class Checkout:
    """One working tree, and where git and Donewell keep their files for it."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir

    def local_state(self, *parts: str) -> str:
        """A path for state that belongs to this working tree alone."""
        return os.path.join(self.git_dir, "donewell", *parts)

    def shared_state(self, *parts: str) -> str:
        """A path for state that all working trees of the repository share."""
        return os.path.join(self.common_dir, "donewell", *parts)


def find_checkout(folder: str) -> Checkout | None:
    root = os.path.realpath(folder)
    while True:
        git_dir = os.path.join(root, ".git")
        if os.path.isfile(git_dir):  # a linked worktree or a submodule
            git_dir = _follow(git_dir, prefix="gitdir:")
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            pointer = os.path.join(git_dir, "commondir")
            return Checkout(root, git_dir, _follow(pointer) if os.path.isfile(pointer) else git_dir)
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)


def _follow(pointer: str, prefix: str = "") -> str:
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read()).removeprefix(prefix).strip()
    return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
