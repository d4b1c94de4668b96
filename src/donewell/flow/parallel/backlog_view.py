"""What is in flight and what is queued, for `dw backlog list` and for the start of a session."""

import msgspec

from donewell.flow.parallel.backlog import Ask, asks_of
from donewell.flow.parallel.overlaps import overlap_warnings
from donewell.flow.worktrees import items_in_flight
from donewell.project.findings import listing
from donewell.project.repo import Repo

_MOST_IN_A_SESSION = 3


class InFlight(msgspec.Struct):
    item: str
    ask: str
    state: str
    worktree: str


class Overview(msgspec.Struct):
    in_flight: list[InFlight]
    taken: list[Ask]
    queued: list[Ask]
    warnings: list[str]


def overview(repo: Repo) -> Overview:
    items, asks = items_in_flight(repo), asks_of(repo)
    return Overview(
        [
            InFlight(item.id, item.started.ask, "paused" if item.paused else item.stage or "open", root)
            for root, item in items
        ],
        [ask for ask in asks if ask.state == "taken"],
        [ask for ask in asks if ask.state == "queued"],
        overlap_warnings(repo),
    )


def for_a_session(repo: Repo) -> str:
    """A few lines, however much there is. The item that is open here is told of separately."""
    seen = overview(repo)
    others = [
        f"{each.item} ({each.state}{'' if each.worktree == repo.root else f', in {each.worktree}'})"
        for each in seen.in_flight
        if each.worktree != repo.root or each.state == "paused"
    ]
    queued = [f'"{headline(ask.ask, 60)}"' for ask in seen.queued]
    lists = {"Other Donewell items in flight": others, "Queued in docs/backlog.md, not yet asked for": queued}
    lines = [f"{title}: {listing(names, _MOST_IN_A_SESSION)}." for title, names in lists.items() if names]
    return "\n".join([*lines, *seen.warnings[:1]])


def headline(ask: str, most: int = 90) -> str:
    """One line, without terminal codes."""
    words = "".join(letter if letter.isprintable() else " " for letter in ask[: 4 * most]).split()
    line = " ".join(words)
    return line if len(line) <= most else f"{line[: most - 3].rstrip()}..."
