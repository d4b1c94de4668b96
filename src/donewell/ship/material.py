"""Everything that a request's text is made from, and the reading of it from git."""

import os
import re
from functools import cached_property
from typing import NamedTuple

import msgspec

from donewell.gate.verdict import Report
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.kinds import is_paper
from donewell.project.repo import Repo
from donewell.ship.commits import Commit
from donewell.ship.trackers.ticket import Ticket

_MAY_BE_A_MANIFEST = re.compile(r"\.(toml|mod)$|package\.json$|requirements.*\.(txt|in)$")
_MOST_MANIFESTS = 200


class Edited(NamedTuple):
    path: str
    added: int
    removed: int

    @property
    def lines(self) -> int:
        return self.added + self.removed


class Learning(NamedTuple):
    path: str
    title: str


class Material(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    files: list[Edited]
    commits: list[Commit] = []
    why: str = ""
    report: Report | None = None  # of this very tree
    commands: dict[str, str] = {}  # of the project's checks, by name; empty for the browser's steps
    review: str = ""  # where the review stands, in a sentence
    ticket: Ticket | None = None
    dependencies: list[str] = []  # new ones
    learnings: list[Learning] = []  # that a person confirmed

    @cached_property
    def work(self) -> list[Edited]:
        """A small feature stays small, however many documents it came with."""
        return [file for file in self.files if not is_paper(file.path)] or self.files


def edited_files(repo: Repo, base: str, tree: str) -> list[Edited]:
    fields = iter(repo.git_list("diff-tree", "-r", "-z", "--numstat", "--find-renames", base, tree))
    files = []
    for row in fields:
        added, removed, path = row.split("\t", 2)
        if not path:  # a rename: its two names follow
            next(fields)
            path = next(fields)
        files.append(Edited(path, 0, 0) if added == "-" else Edited(path, int(added), int(removed)))
    return files


def new_dependencies(change: Change, files: list[Edited]) -> list[str]:
    if not (paths := [file.path for file in files if _MAY_BE_A_MANIFEST.search(file.path)]):
        return []
    from donewell.project.manifests import dependencies_in

    def named_in(tree: str) -> set[str]:
        texts = change.read(tree, paths[:_MOST_MANIFESTS])
        return {name for path, text in texts.items() for name in dependencies_in(path, text) or ()}

    return sorted(named_in(change.tree) - named_in(change.base))


def learnings_in(change: Change, files: list[Edited], most: int = 5) -> list[Learning]:
    return [Learning(*found) for found in _titles(change, files, "docs/solutions/", most)]


def plan_title(change: Change, files: list[Edited]) -> str:
    """Of the one plan that the change holds."""
    plans = _titles(change, files, "docs/plans/", 2)
    return plans[0][1] if len(plans) == 1 else ""


def _titles(change: Change, files: list[Edited], folder: str, most: int) -> list[tuple[str, str]]:
    paths = [
        file.path
        for file in files
        if file.added and folder in file.path and file.path.endswith((".md", ".html"))
        if os.path.basename(file.path).lower() not in ("readme.md", "index.md")
    ]
    if not paths:
        return []
    from donewell.documents.reading import parse_document

    titles = []
    for path, text in change.read(change.tree, paths[:most]).items():
        try:
            titles.append((path, parse_document(path, text).title))
        except DwError:
            titles.append((path, ""))
    return titles
