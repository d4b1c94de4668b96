"""One call to an agent, as a piece of work that this machine or another can do."""

import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from donewell.gate.scratch import ignored_paths
from donewell.guard.roles import READ_ONLY
from donewell.hosts.unattended.contract import Reading
from donewell.loop.places import Places, tree_left_in
from donewell.models.spending import Call, Ticket
from donewell.project.errors import DwError
from donewell.project.repo import GitError
from donewell.run.answers import Answer
from donewell.run.calling import Task, call_host
from donewell.sandbox.rechecking import Tampered

_MOST_LOG_BYTES = 1_000_000
Watch = Callable[[Reading], None]


class Job(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # the same for each try. A call's id is this and a number
    role: str  # as in [models.roles]
    commit: str
    task: Task
    model: str | None = None  # in place of the role's
    kit: str | None = None  # the Python of a Donewell, which then takes the prompt through `dw run`


class Done(msgspec.Struct, frozen=True):
    answer: Answer
    tree: str | None = None  # as the agent left it. None for a role that only reads, and for spoilt work
    spoilt: str = ""  # why what it left cannot be used
    log: bytes = b""


class Lost(DwError):
    """The worker died, so nobody knows what came of the call."""


def perform(
    places: Places, job: Job, call: Call, ticket: Ticket, watch: Watch, cancel: threading.Event
) -> Done:
    with places.fresh(job.commit) as worktree:
        ignored = ignored_paths(worktree)
        try:
            answer = call_host(worktree, job.task, ticket, call, watch=watch, cancel=cancel)
        except Tampered as error:
            return Done(Answer(is_counted=False), spoilt=str(error))
        log = b"".join(_end_of(Path(answer.log, name)) for name in ("output", "errors"))
        try:
            tree = None if job.task.role in READ_ONLY else tree_left_in(worktree, ignored)
        except GitError as error:
            if cancel.is_set():  # the interrupt reached git too
                raise
            return Done(answer, spoilt=str(error), log=log)
        return Done(answer, tree, log=log)


def _end_of(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _MOST_LOG_BYTES))
        return file.read()
