"""Finds the plan that a command is about."""

from contextlib import suppress

from donewell.documents.finding import named_date
from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, documents_in, kind_by_folder, stem
from donewell.documents.reading import read_document
from donewell.flow.item import Item
from donewell.project.decisions import DocumentApproved, decisions
from donewell.project.errors import DwError
from donewell.project.repo import Repo


def plan_in_view(repo: Repo, item: Item | None, path: str | None) -> Document | None:
    """The one that is named, else the open item's. With no item open, the latest."""
    if path:
        return named_plan(repo, path)
    if not item or item.ending:
        return latest_plan(repo)
    with suppress(DwError):  # the gate says what became of it
        return named_plan(repo, item.approved["plan"][-1]) if "plan" in item.approved else None
    return None


def named_plan(repo: Repo, path: str) -> Document:
    plan = read_document(repo, path)
    if plan.kind != "plan":
        raise DwError(f"{path} is not a plan. Give one from {FOLDERS['plan']}/.")
    if plan.field("plan_schema") != "2":
        raise DwError(
            f"{path} has no `plan_schema: 2`, so its units cannot be tracked. See `dw check {path}`."
        )
    return plan


def latest_plan(repo: Repo) -> Document | None:
    """The one approved last, unless a later one has come from another clone."""
    paths = [path for path in documents_in(repo, FOLDERS["plan"]) if kind_by_folder(path)]
    if not paths:
        return None
    rank = {name: position for position, name in enumerate(approvals(repo), 1)}
    committed = set(repo.git_list("ls-files", "-z", "--", FOLDERS["plan"]) if paths[1:] else [])

    def recency(path: str) -> tuple[bool, str, int, str]:
        return stem(path) in rank or path in committed, named_date(path), rank.get(stem(path), 0), path

    for path in sorted(paths, key=recency, reverse=True)[:5]:
        with suppress(DwError):  # `dw check` says why
            return named_plan(repo, path)
    return None


def approvals(repo: Repo) -> dict[str, str]:
    """The digest that was approved for each document, by its stem, the latest last."""
    found: dict[str, str] = {}
    for decision in decisions(repo):
        if isinstance(decision, DocumentApproved):
            found.pop(stem(decision.path), None)
            found[stem(decision.path)] = decision.digest
    return found
