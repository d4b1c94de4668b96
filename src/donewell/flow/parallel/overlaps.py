"""Warns when the plans of two items in flight touch the same files, which would conflict at the merge."""

import itertools
from contextlib import suppress

from donewell.flow.item import Item
from donewell.flow.worktrees import items_in_flight
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.repo import Repo


def overlap_warnings(repo: Repo, only: str | None = None) -> list[str]:
    """`only` names the one item that is of interest."""
    items = items_in_flight(repo)
    plans = {item.id: _planned_paths(root, item) for root, item in items} if len(items) > 1 else {}
    return [
        f"Warning: the plans of {one} and {other} both touch {listing(shared, 3)}. Merging may conflict."
        for one, other in itertools.combinations(plans, 2)
        if only in (None, one, other) and (shared := _shared(plans[one], plans[other]))
    ]


def _planned_paths(root: str, item: Item) -> set[str]:
    paths = [path for unit in item.build.planned.units for path in unit.files] if item.build else []
    if item.draft and item.draft.stage == "plan":  # the best time to hear of it is before the approval
        from donewell.documents.reading import read_document

        with suppress(DwError):
            plan = read_document(Repo.around(root), list(item.draft.documents)[-1])
            paths = [path for unit in plan.live_units for path in unit.files]
    return {path.removeprefix("./").rstrip("/") for path in paths} - {""}


def _shared(ours: set[str], theirs: set[str]) -> list[str]:
    """A plan may name a folder."""
    pairs = itertools.product(ours, theirs)
    return sorted({max(one, other) for one, other in pairs if contains(one, other) or contains(other, one)})
