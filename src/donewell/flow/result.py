"""What checking a step comes to. Checks run without the item's lock, and their events are recorded later."""

from typing import NamedTuple

from donewell.flow.events import ItemEvent, Refused
from donewell.gate.verdict import Report


class Result(NamedTuple):
    events: list[ItemEvent]
    remark: str = ""
    report: Report | None = None


def refused(reason: str, tree: str | None = None) -> Result:
    return Result([Refused(reason, tree)])


def not_yet(remark: str) -> Result:
    """There was nothing to check, so no attempt is used."""
    return Result([], remark)
