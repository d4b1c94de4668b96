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
    design: str | None = None  # a brainstorm from before this item
    approach: str = ""
    spec: str | None = None  # the folder of a spec from before this item
    unapproved: list[str] = []  # of those two, any that has no approval in this clone as it stands
    facts: str = ""
    plan: str | None = None  # for `dw execute`: the plan that was there before this item
    ticket: str | None = None
    title: str = ""  # names the item, its branch and its documents, where the ask would do so badly


class Scaffolded(Event, frozen=True):
    stage: Stage
    documents: dict[str, str]  # each path, with the digest of its content
    facts: str
    lenses: list[str] = []  # through which researchers study the ask first
    has_pages: bool = False  # the project, or the ask


class Studied(Event, frozen=True):
    replies: dict[str, str]  # by lens


class Drafted(Event, frozen=True, kw_only=True):
    """A stage's documents passed their checks."""

    stage: Stage
    tree: str
    documents: dict[str, str]
    approaches: list[str]
    findings: str
    reviewers: list[str] = []  # the lenses that the plan calls for
    ledger: str = ""  # why each was chosen or not, when the person is to confirm them

    @property
    def code(self) -> str:
        return digest(self.documents)[:6]


class DraftApproved(Event, frozen=True, tag="draft-approved"):
    stage: Stage
    approach: str
    via: str


class PlannedUnit(msgspec.Struct, frozen=True):
    """A unit of the plan, or a stage of the team around them. Each ends in a commit."""

    id: str
    title: str
    first: UnitStep
    files: list[str] = []
    lanes: list[str] = []  # the roles that write its code, if not the implementer
    ends_phase: bool = False
    has_ui: bool = False
    digest: str = ""  # of its text and its criteria's

    @property
    def is_the_plans(self) -> bool:
        return self.first in ("red", "green", "unit")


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
    has_remote: bool = False
    needs_survey: bool  # some units may be done already


class Surveyed(Event, frozen=True):
    """Which units are done, found by running their checks."""

    head: str | None
    done: list[str]
    note: str = ""
    joins: PlannedUnit | None = None  # as for UnitFinished
    uncommitted: list[str] = []  # units whose commits were taken back, and so wait for the go


class Found(msgspec.Struct, frozen=True):
    """What an audit, QA or a design check sends the work back for."""

    text: str
    owners: list[str] = []  # the lanes that must repair it


class HandedOver(Event, frozen=True, tag="handed-over"):
    """A step of the present unit passed the engine's checks."""

    step: UnitStep
    tree: str
    notices: list[str] = []
    found: Found | None = None
    has_red_tests: bool = False  # after a repair
    adds_no_code: bool = False  # after GREEN, so that there is nothing to refactor


class LanesMerged(Event, frozen=True, tag="lanes-merged"):
    tree: str


class UnitFinished(Event, frozen=True, kw_only=True, tag="unit-finished"):
    unit: str
    before: str
    tree: str
    message: str
    head: str | None
    is_withheld: bool  # its commit waits for the go
    joins: PlannedUnit | None = None  # a further stage that the finished change calls for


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
    has_remote: bool = False

    @property
    def code(self) -> str:
        """Names exactly what a go would commit."""
        return digest(self.tree, self.message, self.verdict, self.persons_files, self.is_unreviewed)[:6]


class Previewed(Event, frozen=True):
    proposal: str  # its digest. Empty when it cannot be published
    act: str  # what publishing would do
    text: str


Topic = Literal["open", "deviation", "paths", "whose", "tests", "loop", "findings", "reviewers"]


class Asked(Event, frozen=True):
    text: str
    topic: Topic = "open"
    tree: str | None = None
    paths: list[str] = []  # that changed, and that no approved plan names


class Answered(Event, frozen=True):
    text: str
    via: str
    reviewers: list[str] | None = None  # those that are to read the plan, if that was the question


class Approved(Event, frozen=True):
    code: str
    via: str
    publishes: bool = False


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
    head: str | None = None  # as far as the base has followed it
    commit: str | None = None  # up to which history is not the item's
    files: list[str] = []  # of the change, until then


class Stashed(Event, frozen=True):
    commit: str
    before: str
    after: str
    files: list[str]  # that have yet to come back
    starts: list[str]  # as they were then: the base, and in a build the unit's start and the step's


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
    url: str = ""  # of its pull request
    notes: str = ""
    branch: str = ""


class Finished(Event, frozen=True):
    """A command that was used alone has its approval."""


class Abandoned(Event, frozen=True):
    tree: str
    work: str = ""  # the tree as the item left it, before any pause


ItemEvent = (
    Started
    | Scaffolded
    | Studied
    | Drafted
    | DraftApproved
    | Planned
    | Surveyed
    | HandedOver
    | LanesMerged
    | UnitFinished
    | UnitReleased
    | Reviewed
    | Gated
    | Previewed
    | Asked
    | Answered
    | Approved
    | TierSet
    | Reopened
    | BaseMoved
    | Stashed
    | Paused
    | Resumed
    | Committing
    | Refused
    | Committed
    | Finished
    | Abandoned
)
