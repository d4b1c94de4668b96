"""What reviewers say, once it is merged, and the ladders that grade it."""

from typing import Literal, NamedTuple

import msgspec

from donewell.project.errors import DwError
from donewell.project.findings import listing

Fault = Literal["no anchor", "not found", "struck"]


class Ladder(NamedTuple):
    floors: dict[str, int]  # each severity, gravest first, with the least confidence that is shown
    borrowed: dict[str, str]  # how the other ladder's headings are read

    def severity(self, heading: str | None) -> str:
        """An unknown one is the mildest."""
        known = self.borrowed.get(heading or "", heading or "")
        return known if known in self.floors else list(self.floors)[-1]

    def rank(self, severity: str) -> int:
        return list(self.floors).index(severity)


CODE = Ladder(
    floors={"Critical": 50, "High": 75, "Medium": 75, "Low": 75},
    borrowed={"Must Address": "High", "Consider": "Medium"},
)
PLAN = Ladder(
    floors={"Must Address": 50, "Consider": 75},
    borrowed={"Critical": "Must Address", "High": "Must Address"},
)
BLOCKING = ("Critical", "High", "Must Address")


class Vote(msgspec.Struct, frozen=True):
    """One bullet of one reviewer."""

    reviewer: str
    severity: str
    confidence: int
    text: str


class Remark(msgspec.Struct, frozen=True):
    """All that was said about one place."""

    id: str
    path: str
    line: int
    severity: str
    confidence: int
    reviewers: list[str]
    text: str  # of the weightiest vote
    anchor: str = ""  # `path:line`, or a plan's heading, unit or criterion
    off_diff: bool = False  # the diff does not show this line
    votes: list[Vote] = []  # the weightiest first

    @property
    def is_blocking(self) -> bool:
        return self.severity in BLOCKING


class Stray(msgspec.Struct, frozen=True):
    """A bullet that was dropped, because its anchor does not resolve."""

    fault: Fault
    vote: Vote


class Merged(msgspec.Struct, frozen=True):
    findings: list[Remark] = []
    suppressed: list[Remark] = []  # below the floor of their severity
    dropped: int = 0
    strays: list[Stray] = []
    looks_good: list[str] = []
    reviewers: list[str] = []  # whose reply was a review, even one that found nothing
    unreadable: list[str] = []  # whose reply was none: empty, or an error message

    @property
    def blocking(self) -> list[Remark]:
        return [remark for remark in self.findings if remark.is_blocking]


def pick(merged: Merged, choice: list[str]) -> list[Remark]:
    """`all` that are shown; the `sure` ones, which block or are Medium and certain; or any by their ids."""
    if choice in ([], ["all"]):
        return merged.findings
    if choice == ["sure"]:
        return [r for r in merged.findings if r.is_blocking or (r.severity, r.confidence) == ("Medium", 100)]
    return by_id([*merged.findings, *merged.suppressed], choice)


def by_id(remarks: list[Remark], ids: list[str]) -> list[Remark]:
    wanted = {name.strip("[],") for name in ids}
    known = [remark.id for remark in remarks]
    if unknown := sorted(wanted.difference(known)):
        raise DwError(f"there is no finding {listing(unknown)}. There are: {listing(known, 20) or 'none'}.")
    return [remark for remark in remarks if remark.id in wanted]
