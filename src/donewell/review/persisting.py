"""Writes a review into a dated folder, for people to read later. Whether git tracks it is up to them."""

import itertools
import re
import time
from pathlib import Path

from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.review.remarks import Merged
from donewell.review.selection import Choice
from donewell.review.wording import describe_ledger, describe_merged

FOLDER = "docs/reviews"


def persist(
    repo: Repo, *, name: str, label: str, ledger: list[Choice], replies: dict[str, str], merged: Merged
) -> str:
    """Returns the folder, from the root. It holds `summary.md`, and each reply as it was given."""
    folder = _free(Path(repo.root, FOLDER), f"{time.strftime('%Y-%m-%d-%H%M%S')}-{_plain(name)}")
    folder.mkdir(parents=True)
    summary = [f"# Review of {label}", describe_merged(merged), describe_ledger(ledger)]
    for title, text in [("summary", "\n\n".join(filter(None, summary))), *replies.items()]:
        _free(folder, _plain(title), ".md").write_bytes(f"{scrub(text).rstrip()}\n".encode(errors="replace"))
    return f"{FOLDER}/{folder.name}"


def _plain(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))[:60] or "review"


def _free(folder: Path, name: str, suffix: str = "") -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for each in names if not (path := folder / f"{each}{suffix}").exists())
