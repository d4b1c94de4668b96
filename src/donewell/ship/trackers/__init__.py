"""Linear, Jira Cloud and GitHub Issues. A tracker's module, and HTTP with it, loads on first use."""

import importlib
from typing import TYPE_CHECKING

import msgspec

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


def tracker_class(kind: str) -> "type[Tracker]":
    found: type[Tracker] = getattr(importlib.import_module(f"{__name__}.{kind}"), TRACKERS[kind])
    return found
