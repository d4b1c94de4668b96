"""What `dw propose` remembers of a branch between runs, since asking a person ends the command."""

import os
from pathlib import Path

import msgspec

from donewell.project import store
from donewell.project.files import write_atomic
from donewell.project.findings import digest
from donewell.project.repo import Repo

_HINT = "<!-- The first line is the title, and the rest says why. Donewell adds the evidence below it. -->"


class Notes(msgspec.Struct, kw_only=True):
    version: int = 1
    head: str | None = None
    tree: str = ""  # that the why was written for
    why: str = ""
    title: str = ""  # only if a person changed it
    issue: str = ""
    learnings: dict[str, bool] = {}
    title_to_edit: str | None = None  # set while a person has the text
    fresh_gate: str = ""  # what the last uncached gate judged
    fresh_at: float = 0


def load_notes(repo: Repo, branch: str | None) -> Notes:
    """With the person's edit, if they were given the text."""
    notes = store.load(_path(repo, branch, "json"), Notes) or Notes()
    path = Path(_path(repo, branch, "md"))
    if notes.title_to_edit is not None and path.exists():
        edited = path.read_text(encoding="utf-8-sig", errors="replace").replace(_HINT, "")
        title, _, why = edited.strip().partition("\n")
        title = title.lstrip("# ").strip()
        notes.title = notes.title if title == notes.title_to_edit else title
        notes.why = why.strip()
    return notes


def save_notes(repo: Repo, branch: str | None, notes: Notes) -> None:
    store.save(_path(repo, branch, "json"), notes)


def forget_notes(repo: Repo, branch: str | None) -> None:
    for ending in ("json", "md"):
        Path(_path(repo, branch, ending)).unlink(missing_ok=True)


def hand_out_text(repo: Repo, branch: str | None, notes: Notes, title: str, why: str) -> str:
    """The path of a file for a person to edit."""
    path = _path(repo, branch, "md")
    write_atomic(path, os.fsencode(f"{title}\n\n{why}\n\n{_HINT}\n"))
    notes.title_to_edit = title
    save_notes(repo, branch, notes)
    return path


def _path(repo: Repo, branch: str | None, ending: str) -> str:
    return repo.local_state("proposals", f"{digest(branch)[:12]}.{ending}")
