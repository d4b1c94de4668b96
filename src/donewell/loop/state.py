"""A run of the loop: what it was started with, and a journal from which all the rest follows."""

import os
import re
import threading
import time
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import mean
from typing import Literal

import msgspec

from donewell.loop.evaluator import Measurement
from donewell.loop.judging import Judged
from donewell.loop.noise import Comparison, varies
from donewell.loop.places import Reach, state_home
from donewell.loop.sending import Status
from donewell.project import journal, store
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.loop_config import Loop
from donewell.project.repo import Repo
from donewell.run.runs import Called


class Inputs(msgspec.Struct, frozen=True):
    """A resume goes on only if none of these has changed. The config holds the evaluator's digest."""

    config: str
    gate: str
    base: str
    routes: dict[str, str]


class Started(journal.Event, frozen=True):
    config_path: str
    loop: Loop
    inputs: Inputs
    reach: Reach


class Attempt(msgspec.Struct, frozen=True, kw_only=True):
    number: int  # 0 is the baseline
    round: int = 0
    parent: str = ""
    replies: dict[str, str] = {}  # by role
    commit: str | None = None
    files: list[str] = []
    gate: Judged | None = None
    comparison: Comparison | None = None
    result: Literal["baseline", "accepted", "rejected", "inconclusive"] | None = None
    reason: str = ""

    @property
    def idea(self) -> str:
        """The agent's own words for what it tried."""
        reply = self.replies.get("implementer", "")
        marked = re.findall(r"^[\s*_`#>-]*IDEA[*_`]*:[*_` ]*(.+)", reply, re.MULTILINE)
        return " ".join((marked[-1] if marked else reply.strip().partition("\n")[0]).split())[:200]


class Progressed(journal.Event, frozen=True):
    attempt: Attempt


class Measured(journal.Event, frozen=True):
    key: str  # the same when a killed run comes to this measurement again
    commit: str
    measurement: Measurement


class Stood(journal.Event, frozen=True):
    status: Status
    seconds: float  # that the run has been at work
    reason: str = ""
    limit: str = ""


Event = Started | Progressed | Measured | Called | Stood


class Run:
    def __init__(self, repo: Repo, run_id: str) -> None:
        self.repo, self.id = repo, run_id
        self.folder = home_of(repo) / run_id
        self.stop_request = self.folder / "stop"
        self.attempts: dict[int, Attempt] = {}
        self.measured: dict[str, Measured] = {}
        self.calls: list[Called] = []
        self.stood = Stood("running", 0)
        self._winners: list[Attempt] = []
        self._journal = str(self.folder / "journal.jsonl")
        self._lock = threading.RLock()
        for event in journal.read(self._journal, Event):
            self._apply(event)

    @property
    def loop(self) -> Loop:
        return self.started.loop

    @property
    def base(self) -> str:
        return self.started.inputs.base

    @property
    def tried(self) -> list[Attempt]:
        return [attempt for attempt in list(self.attempts.values()) if attempt.number]

    @property
    def best(self) -> Attempt | None:
        """The one that was accepted last. None until the baseline is measured."""
        return self._winners[-1] if self._winners else None

    @property
    def is_noisy(self) -> bool:
        """Whether any one commit has ever had two different scores."""
        scores: dict[str, list[float]] = {}
        for event in self.measured.values():
            scores.setdefault(event.commit, []).append(event.measurement.value)
        return any(map(varies, scores.values()))

    def first_measurement(self, attempt: Attempt) -> Measurement | None:
        event = self.measured.get(f"{attempt.number:03}-00")
        return event.measurement if event else None

    def score_of(self, attempt: Attempt) -> float | None:
        if attempt.comparison:
            return mean(attempt.comparison.scores)
        first = self.first_measurement(attempt)
        return first.value if first else None

    def worktree_of(self, winner: Attempt) -> Path:
        return self.folder / "winners" / f"winner-{winner.number:03}"

    def running(self) -> AbstractContextManager[None]:
        return store.locked(str(self.folder / "lock"), seconds=1)  # `status` holds it for an instant

    def status(self) -> Status:
        if self.stood.status != "running":
            return self.stood.status
        try:
            with store.locked(str(self.folder / "lock"), seconds=0):
                return "interrupted"
        except store.Busy:
            return "running"

    def note(self, event: Event) -> None:
        with self._lock:
            journal.append(self._journal, event)
            self._apply(event)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Started):
            self.started = event
        elif isinstance(event, Progressed):
            self.attempts[event.attempt.number] = event.attempt
            if event.attempt.result in ("baseline", "accepted"):
                self._winners.append(event.attempt)
        elif isinstance(event, Measured):
            self.measured[event.key] = event
        elif isinstance(event, Called):
            self.calls.append(event)
        else:
            self.stood = event


def home_of(repo: Repo) -> Path:
    home = state_home()
    if home.is_relative_to(repo.root):
        raise DwError(f"the loop's state, {home}, would lie inside the checkout. Set XDG_STATE_HOME.")
    return home / f"{Path(repo.root).name}-{digest(repo.root)[:8]}"


def new_run(repo: Repo, started: Started) -> Run:
    run = Run(repo, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")
    run.folder.mkdir(parents=True, mode=0o700)
    run.note(started)
    return run


def find_run(repo: Repo, run_id: str | None) -> Run:
    """With no id, the newest."""
    journals = (path for path in home_of(repo).glob("*/journal.jsonl") if path.stat().st_size)
    known = sorted(path.parent.name for path in journals)
    if not known:
        raise DwError("no loop has run in this checkout. Start one with `dw loop run`.")
    if run_id and run_id not in known:
        raise DwError(f"there is no run {run_id} here. The newest are {', '.join(known[-5:])}.")
    return Run(repo, run_id or known[-1])
