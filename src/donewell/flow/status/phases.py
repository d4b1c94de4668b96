"""A work item's journey as a list of phases, for the views that people read."""

from typing import Literal, NamedTuple

from donewell.flow import events
from donewell.flow.item import Item


class Phase(NamedTuple):
    name: str
    state: Literal["done", "now", "ahead"]
    detail: str = ""


def phases_of(item: Item) -> list[Phase]:
    """Until a plan is approved, its units are one phase."""
    position = item.stages.index(item.stage) if item.stage else len(item.stages)
    rows = [
        (stage.title(), index < position, "") for index, stage in enumerate(item.stages) if stage != "change"
    ]
    if "change" in item.stages:
        rows += _of_the_change(item)
    is_shipped = isinstance(item.ending, events.Committed)
    present = next((name for name, is_done, _ in rows if not is_done), None) if not item.ending else None
    return [
        Phase(name, "now" if name == present else "done" if is_done or is_shipped else "ahead", detail)
        for name, is_done, detail in rows
    ]


def _of_the_change(item: Item) -> list[tuple[str, bool, str]]:
    is_gated = bool(item.gated and item.gated.verdict != "fail")
    build = item.build
    rows = [("Change", is_gated, "")]
    if build:
        rows = [
            (unit.id, unit.id in build.finished, unit.title + f" ({item.unit_step})" * (unit == build.unit))
            for unit in build.planned.units
        ]
        rows.append(("Gate", is_gated, item.gated.verdict if item.gated else ""))
    if item.tier >= 2:
        is_read = item.gated and (not item.gated.reviewers or item.rounds.have_read(item.gated.tree))
        rows.append(("Review", bool(is_gated and is_read and not item.rounds.open), ""))
    return [*rows, ("Your go", False, "")]
