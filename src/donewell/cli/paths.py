"""Paths as people type them."""

import os

from donewell.project.repo import Repo


def from_root(repo: Repo, path: str) -> str:
    """A path counts from the current folder, or else from the root, as `dw` prints them."""
    from_top = os.path.join(repo.root, path)
    return repo.relative(from_top if os.path.exists(from_top) and not os.path.exists(path) else path)
