"""Reads which of a plan's units the commit subjects claim."""

import datetime
import os
import re

from donewell.documents.finding import named_date
from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, documents_in, kind_by_folder
from donewell.documents.reading import read_document
from donewell.project.base import Base
from donewell.project.errors import DwError
from donewell.project.repo import Repo

_TAG = re.compile(r"[^:]*: (U\d+)(?: |$)")
_UNDOES = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.MULTILINE)
_MOST_COMMITS = 2_000


def plan_under_way(repo: Repo, base: Base, head: str | None) -> Document | None:
    """The newest plan, unless it is old and was never begun, or was finished before this branch."""
    paths = [path for path in documents_in(repo, FOLDERS["plan"]) if kind_by_folder(path)]
    try:
        plan = read_document(repo, max(paths, key=lambda path: (named_date(path), path), default=""))
    except DwError:
        return None
    tagged = tagged_commits(repo, plan, base, head)
    claimed = [unit.id in tagged for unit in plan.live_units]
    if any(claimed):
        return plan if not all(claimed) or base.commit != head else None
    is_fresh = named_date(plan.path) >= str(datetime.date.today() - datetime.timedelta(days=14))
    return plan if is_fresh else None


def tagged_commits(repo: Repo, plan: Document, base: Base, head: str | None) -> dict[str, str]:
    """Each unit's newest commit that was not reverted."""
    if not head:
        return {}
    log = ("log", "-z", "--no-show-signature", f"--max-count={_MOST_COMMITS}", "--format=%H%n%s%n%b")
    tagged: dict[str, str] = {}
    undone: list[str] = []
    for entry in repo.git_list(*log, head, *_bounds(repo, plan, base, head), "--"):
        commit, subject, body = entry.split("\n", 2)
        if commit.startswith(tuple(undone)):
            continue  # and if this is itself a revert, what it undid stands again
        undone += _UNDOES.findall(body)
        if not subject.lower().startswith("revert") and (tag := _TAG.match(subject)):
            tagged.setdefault(tag[1], commit[:10])
    return tagged


def _bounds(repo: Repo, plan: Document, base: Base, head: str) -> list[str]:
    """Every plan has a U1, so only commits made since this plan count."""
    adding = (
        "log",
        "-1",
        "--no-show-signature",
        "--format=%H",
        "--diff-filter=A",
        "--",
        f":(literal){plan.path}",
    )
    added = None if plan.path.startswith("../") else repo.git(*adding)
    if added and base.commit and repo.run("merge-base", "--is-ancestor", added, base.commit).returncode == 0:
        # Others have had this plan too, so the shared history may hold its units, or another plan's.
        return [f"^{base.commit}"] if _has_a_later_plan(repo, plan, added) else ["--not", f"{added}^@"]
    if added:
        return ["--not", f"{added}^@"]
    dated = named_date(plan.path)
    if base.commit == head and dated and not repo.git("remote"):
        return [f"--since={dated} 00:00"]  # all work is on one branch, so there is no base to count from
    return [f"^{base.commit}"] if base.commit else []


def _has_a_later_plan(repo: Repo, plan: Document, added: str) -> bool:
    folder = f":(literal){os.path.dirname(plan.path) or '.'}"
    return bool(repo.git("diff", "--name-only", "--diff-filter=A", added, "HEAD", "--", folder))
