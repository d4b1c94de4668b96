"""Gets the replies for one step of a run: one host process for each role and lens, side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from donewell.flow.build.workplaces import open_workplace, work_in
from donewell.flow.gating import request_for
from donewell.flow.item import Item
from donewell.flow.replying import brief_for_role
from donewell.flow.steps import Step
from donewell.gate.subject import Request, Subject
from donewell.hosts.unattended import load_headless
from donewell.models.spending import Call, Decision, Ledger, NotAllowed, plan_call
from donewell.project.app_config import App
from donewell.project.config import Config
from donewell.project.environment import project_environment
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.models_config import RoleModel
from donewell.project.repo import Repo
from donewell.run import prompts
from donewell.run.answers import Answer
from donewell.run.calling import Task, call_host
from donewell.run.front import Front, Stop
from donewell.run.runs import Called, Choices, Run
from donewell.sandbox.checkouts import confine, confinement_of, release

_WIDTH = 4


class Speaker(NamedTuple):
    role: str  # empty at a step that is no role's
    lens: str

    @property
    def name(self) -> str:
        return self.lens or self.role or "agent"


class Dispatcher:
    def __init__(self, run: Run, front: Front) -> None:
        self.run, self.front, self.choices = run, front, run.record.choices
        self.config = _persons_config(run)
        self.apps = _approved_apps(run)

    def replies(self, step: Step, item: Item, seconds: float, refusal: str) -> dict[Speaker, str]:
        """Raises `Stop` if one of them cannot be had."""
        roles = _roles_to_call(step, item, refusal)
        speakers = [Speaker(role, lens) for role in roles or [""] for lens in step.lenses or [""]]
        occasions = {speaker: f"{item.version} {step.step} {speaker.name}" for speaker in speakers}
        waiting = self.run.waiting_replies()
        missing = [speaker for speaker in speakers if occasions[speaker] not in waiting]
        briefs = {role: brief_for_role(self.run.worktree, role) or "" for role in step.roles}
        cancel, jobs = threading.Event(), []
        ledger = self._ledger(min(len(missing), _WIDTH))
        for number, speaker in enumerate(missing, len(ledger.book().entries) + 1):
            model_role = speaker.role or ("implementer" if item.stage == "change" else "planner")
            call = self._cleared(ledger, f"{number:03}-{step.step}-{speaker.name}", model_role)
            place = self._place(speaker, step)
            if speaker.role:
                begun = work_in(place).paths if step.roles[1:] else []
                prompt = prompts.for_a_role(speaker.role, briefs[speaker.role], speaker.lens, refusal, begun)
            else:
                prompt = prompts.for_the_agent(step, item, refusal)
            task = self._task(prompt, speaker, seconds)
            watch = partial(self.front.working, speaker.name)
            send = partial(call_host, place, task, ledger, call, watch=watch, cancel=cancel)
            jobs.append(partial(self._recorded, send, call, speaker, occasions[speaker]))
        for answer in _side_by_side(jobs, cancel):
            if answer.failure:
                raise self._stop_for(answer)
        waiting = self.run.waiting_replies()
        return {speaker: waiting[occasion] for speaker, occasion in occasions.items()}

    def check_not_paused(self) -> None:
        if reason := self._ledger(1).paused():
            raise Stop("spending", reason)

    def _ledger(self, width: int) -> Ledger:
        run = self.run
        return Ledger(run.worktree, run.record.id, self.config, cap_usd=self.choices.max_usd, width=width)

    def _cleared(self, ledger: Ledger, name: str, role: str) -> Call:
        worktree = self.run.worktree
        environment = project_environment(worktree, self.run.record.folder) | {"PWD": worktree.root}
        call = plan_call(self.config, name, role, self.choices.host, environment)
        if (decision := self.front.clear(ledger, call)).kind != "go":
            raise _not_allowed(decision)
        return call

    def _place(self, speaker: Speaker, step: Step) -> Repo:
        """Roles that write side by side have a worktree each, with the same walls as the run's."""
        worktree = self.run.worktree
        if not step.roles[1:]:
            return worktree
        place = open_workplace(worktree, speaker.role)
        if outer := confinement_of(worktree):
            confine(
                place, outer.kind, read=outer.read, variables=outer.variables, local_ports=outer.local_ports
            )
        else:
            release(place)
        return place

    def _task(self, prompt: str, speaker: Speaker, seconds: float) -> Task:
        handed = self.run.worktree.local_state("review")  # the one part of the state that a brief names
        return Task(
            prompt=prompt,
            role=speaker.role or None,
            folder=self.run.record.folder,
            seconds=seconds,
            turns=self.choices.turns,
            addresses=self.choices.allow,
            read=[handed] if handed in prompt else [],
            apps=self.apps,
        )

    def _recorded(self, send: Callable[[], Answer], call: Call, speaker: Speaker, occasion: str) -> Answer:
        try:
            called = Called(call.id, occasion, call.billing.kind, send())
        except NotAllowed as refusal:
            raise _not_allowed(refusal.decision) from None
        self.run.note(called)
        self.front.answered(speaker.name, called)
        return called.answer

    def _stop_for(self, answer: Answer) -> Stop:
        host, said = self.choices.host, f" It said: {answer.detail}" if answer.detail else ""
        denied = f"\nThe sandbox denied {listing(answer.refused)}. To allow one, add --allow ADDRESS."
        assert answer.failure
        reasons = {
            "login": f"{host} has no login that works. Log in with `{load_headless(host).LOGIN}`.",
            "rate-limit": f"{host}'s provider is limiting this account. Wait until the limit ends.",
            "time": out_of_time(self.choices),
            "turns": f"The step used its {self.choices.turns} turns. --turns allows more.",
            "spending": "The call reached what was left of the cap. --max-usd raises it.",
            "cancelled": "The call was cancelled.",
            "host": f"{host} failed. Its output is in {answer.log}.",
        }
        is_near = answer.refused and answer.failure in ("host", "login")
        paused = self._ledger(1).paused()
        more = (denied if is_near else "") + (f"\nAlso, {paused}" if paused else "")
        return Stop(answer.failure, reasons[answer.failure] + said + more)


def _roles_to_call(step: Step, item: Item, refusal: str) -> list[str]:
    """When one of two was sent back, the other's work stands, and is not paid for again."""
    sent_back = [role for role in step.roles if item.note.startswith((f"The {role}:", f"The {role} edited"))]
    return sent_back if sent_back and not refusal else step.roles


def out_of_time(choices: Choices) -> str:
    return f"The run used its {choices.minutes:g} minutes. Each resume has as many, or --minutes."


def _not_allowed(decision: Decision) -> Stop:
    hint = " For this run alone, give --max-usd." if "max_paid_usd" in decision.reason else ""
    return Stop("refused" if decision.kind == "refused" else "spending", decision.reason + hint)


def _side_by_side(jobs: Sequence[Callable[[], Answer]], cancel: threading.Event) -> list[Answer]:
    """One that fails does not end the others, whose replies are kept. An interrupt ends them all."""
    with ThreadPoolExecutor(_WIDTH) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            for future in futures:
                future.exception()
        except KeyboardInterrupt:
            cancel.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


def _approved_apps(run: Run) -> dict[str, App]:
    with suppress(DwError):  # a config that an agent broke must not keep the next one from mending it
        return Subject(run.worktree, request_for(run.worktree, run.record.folder)).policy.apps
    return {}


def _persons_config(run: Run) -> Config:
    """Models and caps come from the person's checkout, which no agent of a run can write."""
    folder, model = run.record.folder, run.record.choices.model
    config = Subject(Repo.around(run.record.checkout), Request(folder=folder)).policy.config_for(folder)
    if not model:
        return config
    default = replace(config.models.roles.get("default", RoleModel()), model=model, model_key=None)
    return replace(config, models=replace(config.models, roles={"default": default}))
