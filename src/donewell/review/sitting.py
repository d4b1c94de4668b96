"""A review that is used alone, kept between its commands."""

import os
from contextlib import suppress

import msgspec

from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.review.reconciling import Claim
from donewell.review.remarks import Merged, Remark
from donewell.review.scope import Scope
from donewell.review.selection import Choice


class Sitting(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    scope: Scope | None = None
    plan: str = ""  # instead of a scope: its path
    plan_text: str = ""  # as it was when the reviewers began
    about: str = ""  # what the author says of the change
    files: int = 0
    tier: int
    found_tree: str = ""  # the working tree when it began
    first_base: str = ""  # the base of the first round
    ledger: list[Choice]
    earlier: list[Remark] = []  # what a second round has to see fixed
    unfixed: list[str] = []  # ids among them for which no fix stood
    persist: bool = False
    reviewers: list[str] = []  # that were started
    replies: dict[str, str] = {}
    merged: Merged | None = None
    accepted: list[str] = []  # ids of the remarks that are being fixed
    before_fixes: str = ""  # the working tree when they were accepted
    after_fixes: str = ""  # and when they were last checked
    kept: list[str] = []  # ids of those whose fix then stood
    claims: list[Claim] = []


def pending(repo: Repo) -> Sitting | None:
    """The review whose replies are not all merged yet."""
    return store.load(_path(repo, "pending"), Sitting)


def latest(repo: Repo) -> Sitting | None:
    """The last review that was merged."""
    return store.load(_path(repo, "latest"), Sitting)


def latest_with_findings(repo: Repo) -> tuple[Sitting, Scope, Merged]:
    sitting = latest(repo)
    if not (sitting and sitting.scope and sitting.merged):
        raise DwError("no review of code has just been merged here. Start one with /dw:review.")
    return sitting, sitting.scope, sitting.merged


def keep_pending(repo: Repo, sitting: Sitting) -> None:
    store.save(_path(repo, "pending"), sitting)


def keep_latest(repo: Repo, sitting: Sitting) -> None:
    store.save(_path(repo, "latest"), sitting)


def drop_pending(repo: Repo) -> None:
    with suppress(FileNotFoundError):
        os.remove(_path(repo, "pending"))


def _path(repo: Repo, name: str) -> str:
    return repo.local_state("review", f"{name}.json")
