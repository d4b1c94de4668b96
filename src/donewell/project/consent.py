"""A person's yes to one act outside the steps of a work item, such as a push. It is bound to its content.

A command offers the act and ends. The person answers as they answer any step, and the same command, run
again, takes the answer.
"""

import os
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from donewell.project import store
from donewell.project.dialog import NOT_YET, Dialog
from donewell.project.findings import digest
from donewell.project.repo import Repo


class Offer(msgspec.Struct, frozen=True):
    dialog: Dialog
    command: str  # that takes the answer
    answer: str | None = None  # one of the options, or the person's own words


def offer_for(content: object, question: str, options: list[str], command: str) -> Offer:
    """`content` is everything that the person agrees to. Three options at most fit a host's dialog."""
    tagged = f"{' '.join(question.split())} [dw consent {digest(content, question, options)[:8]}]"
    return Offer(Dialog(tagged, [*options, NOT_YET], "N" if options[1:] else ""), command)


def take_answer(repo: Repo, offer: Offer) -> str | None:
    """The answer to exactly this offer, which counts once. With none yet, the offer waits for one."""
    stored = _stored(repo)
    if stored and stored.answer and stored.dialog == offer.dialog:
        withdraw(repo)
        return stored.answer
    store.save(_path(repo), offer)
    return None


def waiting_offer(repo: Repo) -> Offer | None:
    stored = _stored(repo)
    return stored if stored and not stored.answer else None


def record_answer(repo: Repo, offer: Offer, answer: str) -> None:
    """Whoever calls this has established that a person is there."""
    store.save(_path(repo), replace(offer, answer=answer))


def withdraw(repo: Repo) -> None:
    with suppress(FileNotFoundError):
        os.remove(_path(repo))


def _stored(repo: Repo) -> Offer | None:
    return store.load(_path(repo), Offer)


def _path(repo: Repo) -> str:
    return repo.local_state("offer.json")
