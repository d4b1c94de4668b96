"""A run: a worktree, what the person chose when starting it, and the calls that it has made."""

import os
from decimal import Decimal
from pathlib import Path

import msgspec

from donewell.flow.checkouts import worktrees_of
from donewell.project import journal, store
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.run.answers import Answer
from donewell.sandbox.checkouts import confine, release
from donewell.sandbox.running import choose_sandbox

BRANCH_PREFIX = "dw/"


class Choices(msgspec.Struct, frozen=True, kw_only=True):
    host: str = "claude"
    model: str | None = None
    approve: list[str] = []
    minutes: float = 120
    turns: int = 100
    max_usd: Decimal | None = None
    allow: list[str] = []
    read: list[str] = []
    env: list[str] = []
    local_ports: bool = False
    no_sandbox: bool = False


class Record(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    id: str  # in the record of spending, which outlives the worktree and its name
    ask: str
    tier: int
    checkout: str  # where the person started it
    folder: str
    start: str  # the commit
    choices: Choices


class Called(journal.Event, frozen=True):
    call: str
    occasion: str  # the item's state, the step and the lens
    billing: str
    answer: Answer


class Taken(journal.Event, frozen=True):
    """The answers so far have been handed to the step machine."""


class Run:
    def __init__(self, worktree: Repo, record: Record) -> None:
        self.worktree, self.record = worktree, record
        self.name = Path(worktree.root).name
        self.resume_command = f"dw run --resume {self.name}"
        self._journal = worktree.local_state("calls.jsonl")

    @property
    def is_finished(self) -> bool:
        from donewell.flow.items import current_item

        return bool((item := current_item(self.worktree)) and item.ending)

    def choose(self, choices: Choices) -> None:
        """Also puts up the worktree's walls, or takes them down."""
        if choices.no_sandbox:
            release(self.worktree)
        else:
            confine(
                self.worktree,
                choose_sandbox(),
                read=choices.read,
                variables=choices.env,
                local_ports=choices.local_ports,
            )
        self.record = msgspec.structs.replace(self.record, choices=choices)
        store.save(self.worktree.local_state("run.json"), self.record)

    def note(self, event: Called | Taken) -> None:
        journal.append(self._journal, event)

    def calls(self) -> list[Called]:
        return [event for event in journal.read(self._journal, Called | Taken) if isinstance(event, Called)]

    def waiting_replies(self) -> dict[str, str]:
        """By occasion. A reply that was paid for is not asked for again after a stop or a kill."""
        replies: dict[str, str] = {}
        for event in journal.read(self._journal, Called | Taken):
            if isinstance(event, Taken):
                replies.clear()
            elif not event.answer.failure:
                replies[event.occasion] = event.answer.reply
        return replies


def new_run(checkout: Repo, ask: str, choices: Choices, *, folder: str = "", tier: int = 0) -> Run:
    """Whatever would refuse it is looked at first, so that a refusal leaves no worktree."""
    from donewell.documents.creating import slug
    from donewell.flow import worktrees
    from donewell.flow.work import checked_text

    ask = checked_text(ask, "the ask")
    _check_what_is_committed(checkout, folder)
    if not choices.no_sandbox:
        choose_sandbox()
    words = slug(ask).encode("ascii", errors="ignore").decode().split("-")
    name = worktrees.free_name(checkout, "-".join(filter(None, words[:4])) or "run", BRANCH_PREFIX)
    worktree = worktrees.add_worktree(checkout, name, branch=BRANCH_PREFIX + name)
    record = Record(
        id=f"{name}-{os.urandom(2).hex()}",
        ask=ask,
        tier=tier,
        checkout=checkout.root,
        folder=folder,
        start=worktree.git("rev-parse", "HEAD"),
        choices=choices,
    )
    return Run(worktree, record)


def find_run(repo: Repo, name: str) -> Run:
    """With no name: the one whose worktree this is, or else the only one that is not finished."""
    runs = [run for worktree in worktrees_of(repo) if (run := _run_in(worktree))]
    if chosen := [run for run in runs if (run.name == name if name else run.worktree.root == repo.root)]:
        return chosen[0]
    unfinished = [run for run in runs if not run.is_finished]
    if len(unfinished) == 1 and not name:
        return unfinished[0]
    if not unfinished:
        raise DwError(f"there is no run {name or 'to resume'}. Start one with `dw run ASK`.")
    names = listing([run.name for run in unfinished], 20)
    raise DwError(f"name the run, as in `dw run --resume NAME`. These are not finished: {names}.")


def _run_in(worktree: Repo) -> Run | None:
    path = worktree.local_state("run.json")
    record = store.load(path, Record)
    if os.path.exists(path) and (not record or record.version != 1):
        raise DwError(f"{path} is damaged, or from a newer Donewell. Upgrade, or remove that worktree.")
    return Run(worktree, record) if record else None


def _check_what_is_committed(checkout: Repo, folder: str) -> None:
    from donewell.gate.subject import Request, Subject

    owner = Subject(checkout, Request(folder=folder)).policy.owner(folder) or ""
    config = f"{owner}/{CONFIG_NAME}".removeprefix("/")
    is_ignored = not checkout.run("check-ignore", "--quiet", config).returncode  # then it is copied along
    for path in filter(None, [folder, "" if is_ignored else config]):
        if os.path.exists(os.path.join(checkout.root, path)) and not checkout.resolve(f"HEAD:{path}"):
            raise DwError(f"a run starts from your last commit, which lacks {path}. Commit it first.")
