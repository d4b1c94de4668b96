"""What subagents said as they finished, taken from the host and not from the main agent's retelling."""

import os

import msgspec

from donewell.project import store
from donewell.project.findings import digest
from donewell.project.repo import Repo

MAX_REPLY_CHARACTERS = 100_000


class Reply(msgspec.Struct, frozen=True):
    agent: str  # a role, or the host's name for another agent
    lens: str
    text: str
    tree: str  # the identity of the working tree when it finished
    relayed: bool = False  # by `dw reply`, where no hook sees a subagent finish

    @property
    def speaker(self) -> str:
        return self.lens or self.agent


def expect_replies(repo: Repo, occasion: str = "") -> None:
    """Begin afresh, unless the occasion is the same. The hook keeps replies only while this folder exists."""
    marker = repo.local_state("replies", "occasion")
    if not occasion or store.load(marker, str) != occasion:
        forget_replies(repo)
        store.save(marker, occasion)


def is_expecting_replies(repo: Repo) -> bool:
    return os.path.isdir(repo.local_state("replies"))


def forget_replies(repo: Repo) -> None:
    if is_expecting_replies(repo):
        import shutil

        shutil.rmtree(repo.local_state("replies"), ignore_errors=True)


def keep_reply(repo: Repo, reply: Reply) -> None:
    """A speaker's later reply replaces its earlier one."""
    store.save(repo.local_state("replies", f"{digest(reply.agent, reply.lens)}.json"), reply)


def replies(repo: Repo) -> list[Reply]:
    names = os.listdir(repo.local_state("replies")) if is_expecting_replies(repo) else []
    stored = (
        store.load(repo.local_state("replies", name), Reply) for name in names if name.endswith(".json")
    )
    return sorted(filter(None, stored), key=lambda reply: reply.speaker)
