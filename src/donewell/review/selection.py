"""Chooses the reviewers that have real work in a change or a plan, and says why for each."""

from typing import TYPE_CHECKING, NamedTuple

import msgspec

from donewell.project.change import Change
from donewell.project.findings import counted, listing

if TYPE_CHECKING:
    from donewell.documents.model import Document

LENSES = (
    *("architecture", "security", "simplification", "error-handling"),
    *("test-coverage", "deep-modules", "complexity", "security-audit"),
)
_KINDRED = (
    {"architecture", "deep-modules"},
    {"simplification", "complexity"},
    {"security", "security-audit"},
)
_SEATS = ((30, 1), (200, 2), (600, 3))  # up to this many changed lines, so many reviewers besides security
_MOST_SEATS = 4


class Choice(msgspec.Struct, frozen=True):
    name: str
    selected: bool
    reason: str
    overlaps: list[str] = []
    source: str = "lens"  # or "agent" or "skill", for a reviewer from the person's own set-up
    known_as: str = ""  # what the host calls that agent or skill
    file: str = ""  # that holds its instructions


class Work(NamedTuple):
    """What one lens would have to read. From a weight of 1 it is worth a reviewer."""

    weight: float
    reason: str


def choose_reviewers(change: Change, *, tier: int, risks: list[str]) -> list[Choice]:
    """Every lens, the selected first. Any change beyond docs gets at least one."""
    from donewell.review.work_in_code import work_in_code

    work, lines = work_in_code(change)
    seats = next((seats for most, seats in _SEATS if lines <= most), _MOST_SEATS)
    crowded = f"but {counted(lines, 'changed line')} get {counted(seats, 'general reviewer')}"
    return _choose(work, tier, risks, seats, crowded, at_least_one=True)


def choose_plan_reviewers(plan: "Document", *, tier: int, risks: list[str]) -> list[Choice]:
    """Every lens, the selected first. A plan with no weak section and no risk gets none."""
    from donewell.review.work_in_plans import work_in_plan

    crowded = "but weaker sections come first"
    return _choose(work_in_plan(plan), tier, risks, _MOST_SEATS - 1, crowded, at_least_one=False)


def _choose(
    work: dict[str, Work], tier: int, risks: list[str], seats: int, crowded: str, *, at_least_one: bool
) -> list[Choice]:
    general = sorted((name for name in work if name != "security"), key=lambda name: -work[name].weight)
    wanted = [name for name in general if work[name].weight >= 1]
    if at_least_one and not wanted and work[general[0]].weight:
        wanted = general[:1]
    rows = {name: (name in wanted[:seats], work[name].reason) for name in general}
    rows |= {name: (False, f"{work[name].reason}, {crowded}") for name in wanted[seats:]}
    security = Work(1, f"risk: {listing(risks)}") if risks else work["security"]
    rows["security"] = (security.weight >= 1, security.reason)
    rows["security-audit"] = (tier >= 3, "tier 3 needs an audit" if tier >= 3 else "only at tier 3")
    choices = [
        Choice(name, *rows[name], [other for kin in _KINDRED if name in kin for other in kin - {name}])
        for name in LENSES
    ]
    return sorted(choices, key=lambda choice: not choice.selected)
