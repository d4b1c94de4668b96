"""`dw restore`: puts files back as the present step found them."""

from donewell.flow.item import Item
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import put_back


def restore(repo: Repo, item: Item, places: list[str]) -> str:
    """Returns what happened, in words."""
    found, now = item.found, take_snapshot(repo).tree
    changed = Change(repo, found, now, renames=False).paths
    if not (paths := [path for path in changed if any(contains(place, path) for place in places)]):
        raise DwError(f"{listing(places)} is as this step found it.")
    return f"Put back {listing(paths)}. The earlier state is kept as {put_back(repo, found, now, paths)}."
