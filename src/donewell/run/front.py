"""What a run shows to the person and asks of them, and why it stops."""

from contextlib import AbstractContextManager
from typing import Literal, Protocol

from donewell.flow.steps import Step
from donewell.flow.work import Progress
from donewell.gate.verdict import Watcher
from donewell.hosts.unattended.contract import Reading
from donewell.models.spending import Call, Decision, Ledger
from donewell.run.answers import Failure
from donewell.run.runs import Called

Ending = Literal["committed", "abandoned", "waiting", "stuck", "refused", "interrupted"] | Failure
_EXIT_CODES = {"committed": 0, "stuck": 1, "abandoned": 1, "login": 2, "refused": 2, "interrupted": 130}


class Stop(Exception):
    """The run ends here. Unless its item is closed, it can be resumed."""

    def __init__(self, ending: Ending, reason: str) -> None:
        super().__init__(reason)
        self.ending, self.reason = ending, reason
        self.exit_code = _EXIT_CODES.get(ending, 3)


class Front(Protocol):
    def begins(self, step: Step) -> None: ...

    def working(self, speaker: str, reading: Reading) -> None:
        """Many times a second, from the call's own thread."""

    def answered(self, speaker: str, called: Called) -> None: ...

    def checking(self) -> AbstractContextManager[Watcher]: ...

    def checked(self, progress: Progress) -> None: ...

    def ask(self, step: Step) -> str | None:
        """One of the dialog's options, or the person's own words. None if nobody answers now."""

    def clear(self, ledger: Ledger, call: Call) -> Decision:
        """The ledger's decision, after asking the person where it needs their yes."""
