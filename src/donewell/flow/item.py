"""A work item's state, folded from its events."""

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.answers import MINE
from donewell.flow.build.state import ATTEMPTS_PER_ROLE, Build
from donewell.flow.rounds import Rounds
from donewell.flow.stages import THINKING, Stage, UnitStep, depth_for, stages_for
from donewell.project.base import Base
from donewell.project.findings import digest

_CONFIRM_REVIEWERS = "The plan has weak or risky sections. Have them reviewed, or name other reviewers?"


class Item:
    def __init__(self, item_id: str, started: events.Started) -> None:
        self.id = item_id
        self.started = started
        self.base = started.base
        self.head = started.base.commit  # as the base last saw it
        self.files: set[str] = set()  # that the change has been seen to touch
        self.stashes: dict[str, events.Stashed] = {}
        self.tier = started.tier
        self.floor = started.tier
        self.reasons = started.reasons
        self.lowered_from: int | None = None
        self.failed_attempts = 0
        self.asked: events.Asked | None = None
        self.dialogue: list[tuple[str, str]] = []
        self.note = ""  # the latest word from the person or the engine, for the agent's next brief
        self.paused: events.Paused | None = None
        self.ending: events.Committed | events.Finished | events.Abandoned | None = None
        self.version = 0  # how many events there have been
        self.turn = 0  # a subagent's reply holds until this moves on

        self.stages = self._stages_at(started.tier)
        self.scaffolds: dict[Stage, events.Scaffolded] = {}
        self.study: events.Studied | None = None
        self.draft: events.Drafted | None = None
        self.plan_reviewers: list[str] | None = None  # once the person has confirmed them
        self.plan_review: events.Reviewed | None = None
        self.approved: dict[Stage, list[str]] = {}  # with the paths that each approval covered
        self.design = started.design  # the approved brainstorm's path
        self.approach = started.approach
        self.thinking_since: str | None = None  # the tree at which a document was reopened
        self._spec_is_drafted = False

        self.build: Build | None = None
        self.awaits_preparing = False  # a plan has its approval, and its units are not yet read
        self.rounds = Rounds()
        self.message = ""
        self.gated: events.Gated | None = None
        self.preview: events.Previewed | None = None
        self.go: events.Approved | None = None
        self.committing: events.Committing | None = None
        self.is_go_under_way = False  # so the engine itself may have moved HEAD

    @property
    def is_open(self) -> bool:
        return not self.ending and not self.paused

    @property
    def attempts(self) -> int:
        return ATTEMPTS_PER_ROLE if self.roles else self.started.attempts

    @property
    def is_out_of_attempts(self) -> bool:
        return self.failed_attempts >= self.attempts

    @property
    def stage(self) -> Stage | None:
        """None once a command that was used alone has its approval."""
        behind = {*self.approved, *(["spec"] if self._spec_is_drafted else [])}
        return next((stage for stage in self.stages if stage not in behind), None)

    @property
    def lenses_to_study(self) -> list[str]:
        """Those that have yet to report, before the plan is written. Tiers 0 and 1 have no subagents."""
        scaffold = self.scaffolds.get("plan")
        if not (scaffold and scaffold.lenses) or self.stage != "plan" or self.tier < 2 or self.study:
            return []
        is_risky = self.tier == 3 or self.started.risks
        return [*scaffold.lenses, *(["outside-research"] if is_risky else [])]

    @property
    def unit_step(self) -> UnitStep | None:
        return self.build.step(self.tier) if self.build and self.stage == "change" else None

    @property
    def roles(self) -> list[str]:
        """Whose step of the build it is."""
        return self.build.roles(self.tier) if self.build and self.unit_step else []

    @property
    def go_code(self) -> str:
        """Names exactly what a go would commit, and publish."""
        code = self.gated.code if self.gated else ""
        return digest(code, self.preview.proposal)[:6] if self.preview else code

    @property
    def depth(self) -> str:
        return depth_for(self.stage or "plan", self.tier, self.started.risks)

    @property
    def found(self) -> str:
        """The tree as the present step found it."""
        if self.thinking_since and self.stage != "change":
            return self.thinking_since
        return self.build.handed if self.build else self.base.tree

    @property
    def trees(self) -> set[str]:
        """Those that git must not prune."""
        reviewed = [self.rounds.last.tree.partition("+")[0]] if self.rounds.last else []
        stashed = (tree for s in self.stashes.values() if s.files for tree in (s.before, s.after, *s.starts))
        return {self.base.tree, self.found, *reviewed, *stashed, *(self.build.trees if self.build else [])}

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys(path for paths in self.approved.values() for path in paths))

    def base_at(self, tree: str) -> Base:
        """A later tree of this item, under the policy that it began with."""
        return replace(self.base, tree=tree, policy_tree=self.base.policy_tree or self.base.tree)

    def apply(self, event: events.ItemEvent) -> None:
        self.version += 1
        if self.build:
            self.asked = self.build.apply(event) or self.asked
        match event:
            case events.Scaffolded(stage):
                self.scaffolds[stage], self.note = event, ""
            case events.Studied():
                self.study = event
                self._move_on(self.note)
            case events.Drafted():
                self._take_draft(event)
            case events.DraftApproved():
                self._take_approval(event)
            case events.Planned():
                self._take_plan(event)
            case events.Surveyed(note=note):
                self._move_on(note)
            case events.HandedOver(found=found):
                self._move_on(f"Sent back for this: {found.text}" if found else "")
            case events.Previewed():
                self.preview = event
            case events.UnitFinished():
                self._move_on()
            case events.Reviewed():
                self._take_review(event)
            case events.Gated():
                self._take_gate(event)
            case events.Asked():
                self.asked = event
            case events.Answered(reviewers=list(reviewers)):
                self._take_reviewers(reviewers)
            case events.Answered(text):
                self._take_answer(text)
            case events.Approved():
                self.go, self.is_go_under_way = event, False
            case events.TierSet():
                self._take_tier(event)
            case events.Reopened():
                self._reopen(event)
            case events.BaseMoved(tree):
                self.base = replace(self.base, tree=tree, commit=event.commit or self.base.commit)
                self.head = event.head or self.head
                self.files.update(event.files)
            case events.Stashed(commit):
                self.stashes[commit] = event
            case events.Paused():
                self.paused = event
            case events.Resumed():
                self.paused = None
            case events.Committing():
                self.committing, self.is_go_under_way = event, True
            case events.Refused(reason):
                self.failed_attempts, self.note = self.failed_attempts + 1, reason
            case events.Committed() | events.Finished() | events.Abandoned():
                self.ending, self.paused = event, None

    def _stages_at(self, tier: int) -> list[Stage]:
        if self.started.plan:
            return ["plan", "change"]
        return stages_for(self.started.only, tier, has_design=bool(self.started.design))

    def _move_on(self, note: str = "") -> None:
        self.failed_attempts, self.note, self.turn = 0, note, self.turn + 1
        self.gated, self.preview = None if self.unit_step else self.gated, None

    def _take_draft(self, draft: events.Drafted) -> None:
        self._move_on()
        self._spec_is_drafted |= draft.stage == "spec" and "plan" in self.stages
        self.draft = draft if draft.stage == self.stage else None
        if draft.ledger:
            self.asked = events.Asked(_CONFIRM_REVIEWERS, "reviewers")

    def _take_reviewers(self, reviewers: list[str]) -> None:
        self.asked, self.plan_reviewers = None, reviewers
        self.draft = self.draft and replace(self.draft, reviewers=reviewers)

    def _take_approval(self, approval: events.DraftApproved) -> None:
        paths = list(self.draft.documents) if self.draft else []
        if approval.stage == "brainstorm":
            self.design, self.approach = paths[0] if paths else None, approval.approach
        elif "spec" in self.stages:
            self.approved["spec"] = paths
        self.approved[approval.stage], self.draft, self.note = paths, None, ""
        self.awaits_preparing = self.stage == "change"

    def _take_plan(self, planned: events.Planned) -> None:
        if self.build:
            self.build.follow(planned)
        else:
            self.build = Build(planned, self.base.tree)
        self.awaits_preparing, self.message = False, planned.message
        self._move_on()

    def _take_review(self, reviewed: events.Reviewed) -> None:
        self._move_on()
        if self.stage == "change":
            self.asked = self.rounds.take(reviewed)
            return
        self.plan_review = reviewed
        if reviewed.blocking:
            self.draft = None

    def _take_gate(self, gated: events.Gated) -> None:
        self.gated, self.preview, self.message, self.note = gated, None, gated.message, ""
        self.floor = max(self.floor, gated.floor)
        self.files.update(gated.files)
        if gated.verdict == "fail":
            self.failed_attempts += 1
        if gated.tier > self.tier:  # a risk in a finished diff adds checks, never documents
            self.tier, self.reasons, self.lowered_from = gated.tier, gated.reasons, None

    def _take_answer(self, text: str) -> None:
        asked = self.asked or events.Asked("How should I go on?")
        if self.build:
            self.build.take_answer(asked, text)
        self.rounds.take_answer(asked, text)
        if (asked.topic, text) == ("whose", MINE) and self.thinking_since and self.stage != "change":
            self.thinking_since = asked.tree
        self.dialogue.append((asked.text, text))
        earlier = f"{self.note}\n\n" if self.unit_step and self.is_out_of_attempts else ""
        self.asked, self.failed_attempts, self.note = None, 0, f"{earlier}The person answered: {text}"
        # Replies outlast the engine's own question about one, and a question that a study has raised.
        self.turn += asked.topic != "paths" and not self.lenses_to_study

    def _take_tier(self, event: events.TierSet) -> None:
        if event.tier < self.tier:
            self.failed_attempts = 0
        if event.replans:
            self.stages, self.draft = self._stages_at(event.tier), None
        self.tier, self.lowered_from = event.tier, event.lowered_from
        self.gated, self.reasons = None, ["set by hand"]

    def _reopen(self, event: events.Reopened) -> None:
        self.asked, self.go, self.failed_attempts, self.note = None, None, 0, event.note
        self.gated = self.gated if event.step == "go" else None
        self.rounds.allow_another()
        if self.build and event.step in ("red", "green"):
            self.build.go_back_to("red" if event.step == "red" else "green")
            self.turn += 1
        if event.step in THINKING:
            self._spec_is_drafted = event.step == "plan" and "spec" in self.stages
            # One approval covered the spec and the plan, so only the design's can stay.
            for stage in THINKING if event.step == "brainstorm" else ("spec", "plan"):
                self.approved.pop(stage, None)
            self.draft, self.thinking_since = None, event.tree or self.thinking_since
