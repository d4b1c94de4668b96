"""What can happen to a work item. Its journal is a list of these, and its state is their sum."""

from typing import Literal

import msgspec

from donewell.flow.stages import Stage, UnitStep
from donewell.gate.verdict import Verdict
from donewell.project.base import Base
from donewell.project.findings import digest
from donewell.project.journal import Event


class Started(Event, frozen=True, kw_only=True):
    ask: str
    tier: int
    reasons: list[str]
    base: Base  # the working tree as it was, so the person's unfinished work is part of it
    folder: str
    attempts: int
    dirty_submodules: dict[str, str] = {}
    branch: str = ""
    risks: list[str] = []
    only: Stage | None = None  # for a command that is used alone: the document that it ends with
    output: str = "md"
    design: str | None = None  # an approved brainstorm from before this item
    approach: str = ""
    facts: str = ""
    plan: str | None = None  # for `dw execute`: the plan that was there before this item


class Scaffolded(Event, frozen=True):
    stage: Stage
    documents: dict[str, str]  # each path, with the digest of its content
    facts: str


class Drafted(Event, frozen=True, kw_only=True):
    """A stage's documents passed their checks."""

    stage: Stage
    tree: str
    documents: dict[str, str]
    approaches: list[str]
    findings: str
    reviewers: list[str] = []  # the lenses that a weak plan calls for

    @property
    def code(self) -> str:
        return digest(self.documents)[:6]


class DraftApproved(Event, frozen=True, tag="draft-approved"):
    stage: Stage
    approach: str
    via: str


class PlannedUnit(msgspec.Struct, frozen=True):
    id: str
    title: str
    files: list[str]
    is_solo: bool  # one agent does it all, with the same proofs
    ends_phase: bool = False


class Planned(Event, frozen=True, kw_only=True):
    """The approved plan's units are ready to be built, on their branch."""

    plan: str
    tree: str
    units: list[PlannedUnit]
    change_type: str
    message: str  # for whatever is not a unit's commit
    branch: str
    head: str | None
    commits_units: bool
    needs_survey: bool  # some units may be done already


class Surveyed(Event, frozen=True):
    """Which units are done, found by running their checks."""

    head: str | None
    done: list[str]
    note: str = ""


class HandedOver(Event, frozen=True, tag="handed-over"):
    """A step of the present unit passed the engine's checks."""

    step: UnitStep
    tree: str
    notices: list[str] = []
    missing: str = ""  # of an audit: what it did not find


class UnitFinished(Event, frozen=True, kw_only=True, tag="unit-finished"):
    unit: str
    before: str
    tree: str
    message: str
    head: str | None
    is_withheld: bool  # its commit waits for the go


class UnitReleased(Event, frozen=True, tag="unit-released"):
    """A withheld commit was made."""

    unit: str
    head: str | None


class Reviewed(Event, frozen=True, kw_only=True):
    """One round, of the plan or of the change."""

    tree: str
    blocking: dict[str, list[str]]  # the open findings by id, each with the lenses that raised it
    classes: list[str]  # of those findings: lens and file
    findings: str  # as they are shown


class Gated(Event, frozen=True, kw_only=True):
    tree: str
    verdict: Verdict
    tier: int
    floor: int
    reasons: list[str]
    message: str  # of the commit
    findings: str  # as they are shown
    files: list[str] = []
    unchecked: list[str] = []  # the checks that were incomplete
    persons_files: list[str] = []  # hold the person's own work, without which the change cannot be committed
    reviewers: list[str] = []  # the lenses that have yet to read this tree
    is_unreviewed: bool = False  # it was edited after the last round that the budget allows

    @property
    def code(self) -> str:
        """Names exactly what a go would commit."""
        return digest(self.tree, self.message, self.verdict, self.persons_files, self.is_unreviewed)[:6]


Topic = Literal["open", "deviation", "paths", "tests", "audit", "findings"]


class Asked(Event, frozen=True):
    text: str
    topic: Topic = "open"
    tree: str | None = None
    paths: list[str] = []  # that the unit changed and the plan does not name


class Answered(Event, frozen=True):
    text: str
    via: str


class Approved(Event, frozen=True):
    code: str
    via: str


class TierSet(Event, frozen=True):
    tier: int
    lowered_from: int | None  # set when a person went below the floor
    replans: bool = False  # the stages follow the new tier


class Reopened(Event, frozen=True):
    step: str
    note: str
    tree: str | None = None


class BaseMoved(Event, frozen=True, tag="base-moved"):
    """The person edited files meanwhile, or history moved. Those edits are not the agent's."""

    tree: str
    unit_start: str | None = None
    handed: str | None = None


class Paused(Event, frozen=True):
    tree: str


class Resumed(Event, frozen=True):
    pass


class Committing(Event, frozen=True):
    """Written first, so that a commit which a kill interrupts is finished and never repeated."""

    parent_tree: str
    tree: str


class Refused(Event, frozen=True):
    """A draft or a step failed its checks, or git refused the commit."""

    reason: str
    tree: str | None = None


class Committed(Event, frozen=True):
    commit: str


class Finished(Event, frozen=True):
    """A command that was used alone has its approval."""


class Abandoned(Event, frozen=True):
    tree: str


ItemEvent = (
    Started
    | Scaffolded
    | Drafted
    | DraftApproved
    | Planned
    | Surveyed
    | HandedOver
    | UnitFinished
    | UnitReleased
    | Reviewed
    | Gated
    | Asked
    | Answered
    | Approved
    | TierSet
    | Reopened
    | BaseMoved
    | Paused
    | Resumed
    | Committing
    | Refused
    | Committed
    | Finished
    | Abandoned
)
