"""The rounds of review that a change has had, folded from the item's events."""

from donewell.flow import answers, events

_ROUNDS = 2


class Rounds:
    def __init__(self) -> None:
        self.last: events.Reviewed | None = None
        self.left = _ROUNDS
        self.open: dict[str, list[str]] = {}

    def have_read(self, tree: str) -> bool:
        return bool(self.last and self.last.tree == tree)

    def take(self, reviewed: events.Reviewed) -> events.Asked | None:
        """A round that finds what the one before it found shows that fixing is not working."""
        repeats = self.last and self.open and not set(reviewed.classes).isdisjoint(self.last.classes)
        self.last, self.open, self.left = reviewed, reviewed.blocking, self.left - 1
        if not repeats:
            return None
        return events.Asked("The review found the same kind of fault again after the fixes.", "findings")

    def take_answer(self, asked: events.Asked, answer: str) -> None:
        if asked.topic == "findings" and answer == answers.ACCEPT_FINDINGS:
            self.open = {}
        self.allow_another()

    def allow_another(self) -> None:
        """The person has been heard, so what they asked for is reviewed too."""
        self.left = max(self.left, 1)
