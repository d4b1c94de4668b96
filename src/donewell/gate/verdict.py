"""What the gate says: one row for each check or proof, the findings, and the verdict that follows."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from donewell.project.findings import LEVELS, Finding, finding

Verdict = Literal["pass", "fail", "incomplete"]
Status = Literal["pass", "fail", "incomplete", "stopped", "running", "skipped"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}
DEBT_REMEDY = "Nothing to do for this change: the base has it too."


class BoundTest(msgspec.Struct, frozen=True):
    name: str
    failed_before: bool  # on the base's source
    passes: bool  # on this tree


class Trace(msgspec.Struct, frozen=True):
    """The evidence for one acceptance criterion."""

    criterion: str
    text: str
    # `proven`: its tests pass, and one of them failed before. `passing`: none of them did.
    state: Literal["proven", "passing", "failing", "unverified", "needs-person"]
    tests: list[BoundTest] = []


class Row(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    status: Status  # `stopped`: --fail-fast ended it, because something else had failed
    cached: bool = False
    seconds: float = 0
    summary: str = ""
    log: str | None = None
    tests: dict[str, str] = {}  # of the red proof: how each new test stands
    uncovered: dict[str, list[int]] = {}  # of the coverage proof: the changed lines that were not reached
    criteria: list[Trace] = []  # of the criteria proof


class Judgement(msgspec.Struct, frozen=True):
    row: Row
    findings: list[Finding] = []
    partial: bool = False  # it ended at its first failure, so there may be more

    def from_receipt(self) -> "Judgement":
        return replace(self, row=replace(self.row, cached=True, seconds=0))

    def taking(self, seconds: float) -> "Judgement":
        return replace(self, row=replace(self.row, seconds=round(seconds, 2)))

    def with_findings(self, findings: list[Finding]) -> "Judgement":
        if findings == self.findings:
            return self
        return replace(self, row=replace(self.row, status=status_of(findings)), findings=findings)


class Report(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    tier: int
    tier_floor: int
    tier_reasons: list[str]
    risks: list[str]
    base: str
    base_tree: str
    tree: str  # the snapshot's identity
    files: int
    checks: list[Row]
    findings: list[Finding]
    criteria: list[Trace] = []  # of the plans that the change holds or that the work item follows
    is_whole: bool = True  # False for the narrower run at a hand-over, whose pass is not the gate's

    @property
    def blocking(self) -> list[Finding]:
        return [item for item in self.findings if item.level == "block"]

    @property
    def gaps(self) -> list[Finding]:
        """Why the verdict is, or would be, `incomplete`."""
        return [item for item in self.findings if item.rule.startswith("incomplete/")]


class Watcher:
    """Is told of a gate's progress. This one shows nothing."""

    def waiting(self) -> None:
        """Another gate is running in this working tree."""

    def update(self, row: Row) -> None: ...


def judged(name: str, findings: list[Finding], summary: str = "", log: str | None = None) -> Judgement:
    """A judgement whose status follows from its findings."""
    return Judgement(Row(name=name, status=status_of(findings), summary=summary, log=log), findings)


def gap(cause: str, name: str, message: str, remedy: str, detail: str = "") -> Finding:
    """Something that could not be checked. It accuses nobody, and rules out a pass."""
    return finding(f"incomplete/{cause}", "notice", f"{name}: {message}", remedy, about=name, detail=detail)


def status_of(findings: list[Finding]) -> Verdict:
    if any(item.level == "block" for item in findings):
        return "fail"
    return "incomplete" if any(item.rule.startswith("incomplete/") for item in findings) else "pass"


def in_reading_order(findings: list[Finding]) -> list[Finding]:
    return sorted(
        findings, key=lambda item: (LEVELS.index(item.level), not item.rule.startswith("incomplete/"))
    )
