"""Sends jobs side by side, here or to a cluster. Every call goes through this machine's ledger."""

import itertools
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeVar

from msgspec.structs import replace

from donewell.hosts.unattended import load_headless
from donewell.hosts.unattended.contract import Reading
from donewell.loop import parcels
from donewell.loop.jobs import Done, Job, Lost, perform
from donewell.loop.places import Places
from donewell.models.spending import Call, Decision, Ledger, NotAllowed, Ticket, plan_call
from donewell.project.config import Config
from donewell.project.files import write_atomic
from donewell.project.findings import listing
from donewell.project.models_config import RoleModel
from donewell.project.role_models import table_for
from donewell.run.answers import Answer

if TYPE_CHECKING:
    from donewell.loop.cluster import Cluster

T = TypeVar("T")
Status = Literal["running", "success", "exhausted", "cancelled", "paused", "interrupted"]
_TRIES = 3


class Halt(Exception):
    """No further call is made. `limit` names the one that was reached, if one was."""

    def __init__(self, status: Status, reason: str, limit: str = "") -> None:
        super().__init__(reason)
        self.status, self.reason, self.limit = status, reason, limit


class Front(Protocol):
    """What the person sees. Any thread may call it."""

    def doing(self, name: str, activity: str | None) -> None:
        """None: that piece of work is over."""

    def say(self, line: str) -> None: ...

    def clear(self, ledger: Ledger, call: Call) -> Decision:
        """The ledger's decision, after asking the person where it needs their yes."""


class Sender:
    def __init__(
        self,
        places: Places,
        ledger: Ledger,
        front: Front,
        *,
        config: Config,
        host: str,
        width: int,
        logs: Path,
        cluster: "Cluster | None" = None,
        apart: bool = False,
    ) -> None:
        """`apart` gives each job a repository of its own, where the others' work cannot be seen."""
        self.places, self.ledger, self.front, self.cluster = places, ledger, front, cluster
        self.config, self.host, self.width, self.logs, self.apart = config, host, width, logs, apart
        self.cancel = threading.Event()
        self._halt: Halt | None = None

    def send_all(self, jobs: Sequence[Job], keep: Callable[[Job, Call, Done], None]) -> None:
        """`keep` gets each result as it comes. A `Halt` is raised once the calls in flight have ended."""
        self._halt = None
        for _ in range(_TRIES):
            calls = [self._cleared(job) for job in jobs]  # in order, so that a resume asks the same question
            sends = [partial(self._send, job, call, keep) for job, call in zip(jobs, calls, strict=True)]
            losses = side_by_side(sends, self.width, self.cancel)
            if self._halt:
                raise self._halt
            if not (jobs := [job for job, loss in zip(jobs, losses, strict=True) if loss]):
                return
        raise Halt("paused", f"{jobs[0].name} was lost {_TRIES} times: {next(filter(None, losses))}.")

    def _cleared(self, job: Job) -> Call:
        sent = self.ledger.book().entries
        call_id = next(name for n in itertools.count(1) if (name := f"{job.name}-{n}") not in sent)
        config = with_model(self.config, job.role, job.model)
        environment = {**os.environ, "PWD": os.path.join(self.places.repo.root, job.task.folder)}
        call = plan_call(config, call_id, job.role, self.host, environment, cap_usd=self.ledger.cap_usd)
        if (decision := self.front.clear(self.ledger, call)).kind != "go":
            raise _not_allowed(decision)
        return call

    def _send(self, job: Job, call: Call, keep: Callable[[Job, Call, Done], None]) -> str:
        """Returns why the call was lost, if it was."""
        if self._halt or self.cancel.is_set():
            return ""
        self.front.doing(job.name, "on the cluster" if self.cluster else "starting")
        try:
            with self.ledger.sending(call) as ticket:
                done = self._dispatch(job, call, ticket)
        except NotAllowed as refusal:
            self._halt = self._halt or _not_allowed(refusal.decision)
            return ""
        except Lost as loss:
            self.front.say(f"{call.id} was lost: {loss}.")
            return str(loss)
        finally:
            self.front.doing(job.name, None)
        log = self.logs / f"{call.id}.log"
        write_atomic(log, done.log)
        done = replace(done, answer=replace(done.answer, log=str(log)), log=b"")
        if is_no_verdict(done.answer):
            self._halt = self._halt or Halt("paused", self._why(done.answer))
        keep(job, call, done)
        return ""

    def _dispatch(self, job: Job, call: Call, ticket: Ticket) -> Done:
        def watch(reading: Reading) -> None:
            self.front.doing(job.name, reading.activity or "waits for the model")

        if not self.cluster and not self.apart:
            return perform(self.places, job, call, ticket, watch, self.cancel)
        mode = table_for(self.config.models, job.role).billing_mode
        parcel = parcels.pack(self.places, job, call, ticket, mode)
        if self.cluster:
            returned = self.cluster.carry_out(parcel, self.cancel)
        else:
            self.places.folder.mkdir(parents=True, exist_ok=True)
            returned = parcels.carry_out(parcel, self.places.folder, watch, self.cancel)
        return parcels.unpack(self.places.repo, returned, ticket)

    def _why(self, answer: Answer) -> str:
        host = self.host
        reasons = {
            "login": f"{host} has no login that works. Log in with `{load_headless(host).LOGIN}`.",
            "rate-limit": f"{host}'s provider is limiting this account. Wait until the limit ends.",
        }
        reason = reasons.get(answer.failure or "", f"{host} failed. Its output is in {answer.log}.")
        denied = f" The sandbox denied {listing(answer.refused)}; see --allow." if answer.refused else ""
        return reason + (f" It said: {answer.detail}" if answer.detail else "") + denied


def is_no_verdict(answer: Answer) -> bool:
    """Such a failure says nothing about the work, so the job is sent again on a resume."""
    return answer.failure in ("login", "rate-limit", "host", "cancelled")


def with_model(config: Config, role: str, model: str | None) -> Config:
    """With that model for every role."""
    if not model:
        return config
    table = table_for(config.models, role)
    default = RoleModel(model=model, billing_mode=table.billing_mode, tokens=table.tokens)
    return replace(config, models=replace(config.models, roles={"default": default}))


def side_by_side(works: Sequence[Callable[[], T]], width: int, cancel: threading.Event) -> list[T]:
    """One that fails lets those under way finish. An interrupt sets `cancel`, which ends them."""
    from concurrent.futures import ThreadPoolExecutor, as_completed

    with ThreadPoolExecutor(width) as pool:
        futures = [pool.submit(work) for work in works]
        try:
            for future in as_completed(futures):
                future.result()
        except KeyboardInterrupt:
            cancel.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _not_allowed(decision: Decision) -> Halt:
    if decision.kind == "refused" and "raise `max_paid_usd`" in decision.reason:
        return Halt("exhausted", decision.reason.removesuffix(" To go on, raise `max_paid_usd`."), "spending")
    return Halt("paused", decision.reason)
