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


def unheard(role: str, lenses: list[str]) -> Result:
    named = "`, `Lens: ".join(lenses)
    relay = f"If it has replied, pipe that reply unchanged to `dw reply {role} --lens NAME`."
    return not_yet(f"No reply has come from the `dw:{role}` with `Lens: {named}`. {relay}")
