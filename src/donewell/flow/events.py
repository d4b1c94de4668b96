"""What can happen to a work item. Its journal is a list of these, and its state is their sum."""

from donewell.flow.stages import Stage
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

    @property
    def code(self) -> str:
        return digest(self.documents)[:6]


class DraftApproved(Event, frozen=True, tag="draft-approved"):
    stage: Stage
    approach: str
    via: str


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

    @property
    def code(self) -> str:
        """Names exactly what a go would commit."""
        return digest(self.tree, self.message, self.verdict, self.persons_files)[:6]


class Asked(Event, frozen=True):
    text: str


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
    """The person edited other files meanwhile. Those edits are not the agent's."""

    tree: str


class Paused(Event, frozen=True):
    tree: str


class Resumed(Event, frozen=True):
    pass


class Committing(Event, frozen=True):
    """Written first, so that a commit which a kill interrupts is finished and never repeated."""

    parent_tree: str
    tree: str


class Refused(Event, frozen=True):
    """A draft failed its checks, or git refused the commit."""

    reason: str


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
