"""Finds the commits that carry a plan's units: tagged, this plan's, not empty and not reverted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, kind_by_folder, stem
from donewell.project.base import choose_base
from donewell.project.folders import contains
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_TAG = re.compile(r"(?!revert|fixup!|squash!)[^:\"]*: (U\d+)(?: |$)", re.IGNORECASE)
_UNDOES = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.MULTILINE)
_PLAN_TRAILER = re.compile(r"^Plan: (.+)$", re.MULTILINE)
_MOST_COMMITS = 2_000


class _Commit(NamedTuple):
    id: str
    message: str
    before: dict[str, str]  # each path that it changed, with the blob that was there


def plan_start(repo: Repo, plan: Document, snapshot: Snapshot) -> str | None:
    """The commit before the work: where the branch forked or, with no branch, before the plan came."""
    fork = choose_base(repo, snapshot).commit
    if fork != snapshot.head or not snapshot.head or plan.path.startswith("../"):
        return fork
    if repo.git_or_none("cat-file", "-e", f"HEAD:{plan.path}") is None:
        return _before_the_last_run_of_units(repo) or fork
    adding = ("log", "-1", "--no-show-signature", "--format=%H %P", "--diff-filter=A")
    added, *parents = repo.git(*adding, "--", f":(literal){plan.path}").split()
    return parents[0] if parents else added


def unit_commits(repo: Repo, plan: Document, start: str | None, snapshot: Snapshot) -> dict[str, str]:
    """Each unit's newest commit whose work is still in the tree."""
    if not snapshot.head:
        return {}
    files = {unit.id: unit.files for unit in plan.live_units}
    claims = [
        (tag[1].upper(), commit)
        for commit in _of_this_plan(plan, _not_reverted(_log(repo, start)))
        if (tag := _TAG.match(commit.message)) and tag[1].upper() in files
    ]
    paths = sorted({path for _, commit in claims for path in commit.before if "\n" not in path})
    now = dict(zip(paths, _blobs(repo, snapshot.tree, paths), strict=True))
    found = {}
    for unit, commit in claims:
        work = [path for path, blob in commit.before.items() if now.get(path) != blob]
        work = [path for path in work if kind_by_folder(path) != "plan"]
        if work and (_PLAN_TRAILER.search(commit.message) or _touches(files[unit], work)):
            found[unit] = commit.id[:10]
    return found


def _touches(stated: list[str], paths: list[str]) -> bool:
    return not stated or any(contains(place.rstrip("/"), path) for place in stated for path in paths)


def _of_this_plan(plan: Document, oldest_first: list[_Commit]) -> Iterator[_Commit]:
    """Every plan has a U1. A commit that names no plan belongs to the one that was added last."""
    is_its_turn = not any(plan.path in _plans_added(commit) for commit in oldest_first)
    for commit in oldest_first:
        if added := _plans_added(commit):
            is_its_turn = stem(plan.path) in map(stem, added)
        named = _PLAN_TRAILER.search(commit.message)
        if stem(named[1]) == stem(plan.path) if named else is_its_turn:
            yield commit


def _plans_added(commit: _Commit) -> list[str]:
    new = (path for path, blob in commit.before.items() if not blob)
    return [path for path in new if path.startswith(FOLDERS["plan"]) and kind_by_folder(path)]


def _not_reverted(newest_first: list[_Commit]) -> list[_Commit]:
    standing, undone = [], list[str]()
    for commit in newest_first:
        if not commit.id.startswith(tuple(undone)):  # a reverted revert undoes nothing
            undone += _UNDOES.findall(commit.message)
            standing.append(commit)
    return standing[::-1]


def _log(repo: Repo, start: str | None) -> list[_Commit]:
    listed = repo.git_list(
        *("log", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-merges", "--no-show-signature"),
        *(f"--max-count={_MOST_COMMITS}", "--format=%H %B", "HEAD", *([f"^{start}"] if start else []), "--"),
    )
    commits: list[_Commit] = []
    fields = iter(listed)
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            blob = field.split(" ")[2]
            commits[-1].before[next(fields)] = blob if blob.strip("0") else ""
        else:
            commit, _, message = field.partition(" ")
            commits.append(_Commit(commit, message, {}))
    return commits


def _blobs(repo: Repo, tree: str, paths: list[str]) -> list[str]:
    names = "".join(f"{tree}:{path}\n" for path in paths).encode(errors="surrogateescape")
    rows = repo.git("cat-file", "--batch-check=%(objectname)", stdin=names).split("\n") if paths else []
    return ["" if row.endswith(" missing") else row for row in rows]


def _before_the_last_run_of_units(repo: Repo) -> str | None:
    """For a plan that is kept out of git, on the default branch: its commits are the latest tagged ones."""
    rows = repo.git("log", "--first-parent", "--no-show-signature", "--max-count=200", "--format=%H %s")
    commits = [row.partition(" ") for row in rows.split("\n")]
    tags = [tag[1].upper() if (tag := _TAG.match(subject)) else "" for *_, subject in commits]
    if "U1" not in tags or repo.git("ls-tree", "HEAD", "--", f"{FOLDERS['plan']}/"):
        return None  # where plans are committed, those units are an earlier plan's
    return commits[min(tags.index("U1") + 1, len(commits) - 1)][0]
