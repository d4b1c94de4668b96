"""One task through the whole of `dw run`, in a process of its own, so that it can be another release's.

Both ends are here. They share only `Order` and `Answer`, as files.
"""

import os
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Literal, get_args

import msgspec
import tomlkit

from donewell.flow.steps import Step
from donewell.flow.work import Progress
from donewell.gate.verdict import Watcher
from donewell.hosts.unattended.contract import Reading
from donewell.loop.jobs import Done, Job
from donewell.loop.places import Places, Reach, tree_left_in
from donewell.models.spending import WHOLE_RUN, Call, Decision, Ledger, Ticket
from donewell.project import store
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.process import run_command
from donewell.project.repo import Repo, clean_environment
from donewell.run.answers import Answer, Failure
from donewell.run.driving import APPROVABLE, drive
from donewell.run.runs import Called, Choices, Record, Run
from donewell.run.usage import usage_of
from donewell.sandbox.checkouts import confinement_of

_GRACE_SECONDS = 600  # the run keeps its own time, but lets a gate finish
_VERDICTS = {"committed": "DONE", "waiting": "UNFINISHED", "stuck": "UNFINISHED", "abandoned": "UNFINISHED"}


class Order(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    ask: str
    host: str
    model: dict[str, str]  # a table of [models.roles]
    account: str
    usd: Decimal | None  # that the person has allowed on that account
    minutes: float
    reach: Reach


def through_the_kit(
    places: Places, job: Job, call: Call, ticket: Ticket, cancel: threading.Event | None
) -> Done:
    assert job.kit
    mode = "go" if call.billing.kind == "quota" else call.billing.kind
    table = {"model": call.model, "effort": call.effort, "billing_mode": mode}
    order = Order(
        ask=job.task.prompt,
        host=call.host,
        model={key: value for key, value in table.items() if value},
        account=call.billing.account,
        usd=ticket.limit_usd,
        minutes=job.task.seconds / 60,
        reach=places.reach,
    )
    with places.fresh(job.commit) as worktree:
        store.save(worktree.local_state("order.json"), order)
        log = Path(worktree.local_state("kit.log"))
        finished = run_command(
            shlex.join(["exec", _python_of(job.kit), "-I", "-m", __name__]),
            cwd=worktree.root,
            environment=clean_environment(),
            log=log,
            seconds=job.task.seconds + _GRACE_SECONDS,
            cancel=cancel,
        )
        answer, said = store.load(worktree.local_state("answer.json"), Answer), log.read_bytes()
        if not answer:
            return Done(Answer(failure="host", detail=said.decode(errors="replace")[-300:].strip()), log=said)
        if answer.is_counted and not answer.tokens and answer.failure:
            ticket.never_ran()
        elif answer.is_counted:
            ticket.settle(answer.tokens, answer.usd)
        answer = msgspec.structs.replace(answer, seconds=finished.seconds)
        try:
            if confinement := confinement_of(worktree):
                confinement.recheck(worktree, confinement.access_to(worktree))
            return Done(answer, tree_left_in(worktree, []), log=said)
        except DwError as error:
            return Done(answer, spoilt=str(error), log=said)


def _python_of(kit: str) -> str:
    return sys.executable if kit == "kit" else kit.removeprefix("kit:")


class _Unattended:
    def __init__(self, order: Order) -> None:
        self.order = order

    def begins(self, step: Step) -> None:
        print(step.step, flush=True)

    def working(self, speaker: str, reading: Reading) -> None:
        """Nobody watches."""

    def answered(self, speaker: str, called: Called) -> None:
        print(f"{speaker}: {called.answer.reply or called.answer.detail}", flush=True)

    @contextmanager
    def checking(self) -> Iterator[Watcher]:
        yield Watcher()

    def checked(self, progress: Progress) -> None:
        print(progress.remark, flush=True)

    def ask(self, step: Step) -> str | None:
        return None

    def clear(self, ledger: Ledger, call: Call) -> Decision:
        """The person's yes to the task covers its steps, on that account and up to that amount."""
        decision = ledger.decide(call)
        if decision.kind == "ask" and self.order.usd and call.billing.account == self.order.account:
            ledger.authorise(call, decision, WHOLE_RUN)
            return ledger.decide(call)
        return decision


def _run_here() -> None:
    worktree = Repo.around(os.getcwd())
    if not (order := store.load(worktree.local_state("order.json"), Order)):
        sys.exit("This release of Donewell cannot read the trial's order.")
    _set_the_model(worktree, order)
    choices = Choices(
        host=order.host,
        approve=list(APPROVABLE),
        minutes=order.minutes,
        max_usd=order.usd or Decimal(0),
        **msgspec.structs.asdict(order.reach),
    )
    start = worktree.git("rev-parse", "HEAD")
    record = Record(
        id="trial", ask=order.ask, tier=0, checkout=worktree.root, folder="", start=start, choices=choices
    )
    run = Run(worktree, record)
    stop, _ = drive(run, choices, _Unattended(order))
    usage = usage_of(run)
    failures: dict[str, Failure] = {failure: failure for failure in get_args(Failure)}
    answer = Answer(
        reply=_VERDICTS.get(stop.ending, ""),
        failure=None if stop.ending in _VERDICTS else failures.get(stop.ending, "host"),
        detail=stop.reason,
        tokens=usage.tokens,
        usd=usage.usd,
        is_counted=usage.tokens_are_whole,
    )
    store.save(worktree.local_state("answer.json"), answer)


def _set_the_model(worktree: Repo, order: Order) -> None:
    """One for every role, as in the other arm. The trial's own ledger has judged the balance."""
    path = Path(worktree.root, CONFIG_NAME)
    config = tomlkit.parse(path.read_text(encoding="utf-8-sig")).unwrap()
    config["models"] = {"max_balance_age_minutes": 100_000, "roles": {"default": order.model}}
    path.write_text(tomlkit.dumps(config), encoding="utf-8")
    worktree.git("switch", "--quiet", "--create", "dw/trial")
    worktree.git("commit", "--quiet", "--all", "--message", "chore: set the model")


if __name__ == "__main__":
    _run_here()
