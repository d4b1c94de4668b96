"""A work item's state, folded from its events."""

from msgspec.structs import replace

from donewell.flow import events


class Item:
    def __init__(self, item_id: str, started: events.Started) -> None:
        self.id = item_id
        self.started = started
        self.base = started.base
        self.tier = started.tier
        self.floor = started.tier
        self.reasons = started.reasons
        self.lowered_from: int | None = None
        self.message = ""
        self.gated: events.Gated | None = None
        self.approved_code: str | None = None
        self.failed_attempts = 0
        self.question: str | None = None
        self.answers = 0
        self.note = ""  # the latest word from the person, or from git, for the agent's next brief
        self.paused: events.Paused | None = None
        self.committing: events.Committing | None = None
        self.ending: events.Committed | events.Abandoned | None = None

    @property
    def is_open(self) -> bool:
        return not self.ending and not self.paused

    @property
    def is_out_of_attempts(self) -> bool:
        return self.failed_attempts >= self.started.attempts

    def apply(self, event: events.ItemEvent) -> None:
        match event:
            case events.Gated():
                self._take_gate(event)
            case events.Asked(text):
                self.question = text
            case events.Answered(text):
                self.question, self.failed_attempts, self.note = None, 0, f"The person answered: {text}"
                self.answers += 1
            case events.Approved(code):
                self.approved_code = code
            case events.TierSet(tier, lowered_from):
                if tier < self.tier:
                    self.failed_attempts = 0
                self.tier, self.lowered_from, self.gated, self.reasons = (
                    tier,
                    lowered_from,
                    None,
                    ["set by hand"],
                )
            case events.Reopened(step, note):
                self.question, self.approved_code, self.failed_attempts, self.note = None, None, 0, note
                self.gated = self.gated if step == "go" else None
            case events.BaseMoved(tree):
                self.base = replace(self.base, tree=tree)
            case events.Paused():
                self.paused = event
            case events.Resumed():
                self.paused = None
            case events.Committing():
                self.committing = event
            case events.CommitRefused(reason):
                self.failed_attempts, self.note = self.failed_attempts + 1, reason
            case events.Committed() | events.Abandoned():
                self.ending, self.paused = event, None

    def _take_gate(self, gated: events.Gated) -> None:
        self.gated, self.message, self.note = gated, gated.message, ""
        self.floor = max(self.floor, gated.floor)
        if gated.verdict == "fail":
            self.failed_attempts += 1
        if gated.tier > self.tier:
            self.tier, self.reasons, self.lowered_from = gated.tier, gated.reasons, None
