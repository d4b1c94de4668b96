"""Linear, Jira Cloud and GitHub Issues. A tracker's module, and HTTP with it, loads on first use."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from donewell.project import store
from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.ship.trackers.tracker import Tracker

TRACKERS = {"linear": "Linear", "jira": "Jira", "github": "GitHubIssues"}  # module: class


class Connection(msgspec.Struct, frozen=True, kw_only=True):
    """What a person confirmed. It is kept outside the tree, so no commit can redirect a token."""

    version: int = 1
    kind: str
    site: str  # what its tickets' URLs start with
    api: str  # the only address that gets the token
    criteria_field: str = ""
    states: dict[str, str] = {}  # the team's own names, by status


def connection_of(repo: Repo) -> Connection | None:
    return store.load(repo.shared_state("tracker.json"), Connection)


def set_connection(repo: Repo, connection: Connection | None) -> None:
    """Whoever calls this with a connection has established that a person confirmed it."""
    if connection:
        store.save(repo.shared_state("tracker.json"), connection)
    else:
        Path(repo.shared_state("tracker.json")).unlink(missing_ok=True)


def tracker_class(kind: str) -> "type[Tracker]":
    found: type[Tracker] = getattr(importlib.import_module(f"{__name__}.{kind}"), TRACKERS[kind])
    return found
