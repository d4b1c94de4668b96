"""What a trial compares, and on which tasks."""

import msgspec

from donewell.loop.places import Reach
from donewell.loop.trials.tasks import TaskSet
from donewell.project import journal


class Arm(msgspec.Struct, frozen=True):
    way: str  # `bare`, `kit`, or `kit:PYTHON`
    model: str | None = None

    @property
    def label(self) -> str:
        return f"{self.way}, {self.model}" if self.model else self.way


class Design(journal.Event, frozen=True):
    tasks: TaskSet
    arms: dict[str, Arm]  # `a` and `b`
    host: str
    repeats: int
    minutes: float
    reach: Reach
