"""Runs a command with only the files and the addresses that it was given."""

import os

from donewell.project.repo import Repo

RECORD = "sandbox.json"


def is_confined(repo: Repo) -> bool:
    """Every gate asks, so the answer loads nothing more of this package."""
    return os.path.exists(repo.local_state(RECORD))
