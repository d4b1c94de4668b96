"""Finds which of the files that learnings cite are gone."""

import os

from donewell.project.repo import Repo


def gone_among(repo: Repo, cited: set[str]) -> set[str]:
    """A file counts as present if its path leads to it from the root, or from any folder below."""
    absent = {name for name in cited if not os.path.lexists(os.path.join(repo.root, name))}
    if not absent:
        return absent
    last_parts = {name.rpartition("/")[2] for name in absent}
    listed = repo.git_list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    namesakes = [
        path
        for path in listed
        if path.rpartition("/")[2] in last_parts and os.path.lexists(os.path.join(repo.root, path))
    ]
    return {name for name in absent if not any(path.endswith(f"/{name}") for path in namesakes)}
