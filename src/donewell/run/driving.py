"""The loop of a run: ask the step machine what is next, have it done, and have it checked."""

import time
from contextlib import ExitStack, suppress

from donewell.flow import events, host_input, person, work
from donewell.flow.checkouts import worktrees_of
from donewell.flow.item import Item
from donewell.flow.items import current_item
from donewell.flow.replying import take_reply
from donewell.flow.starting import start
from donewell.flow.steps import Step, next_step
from donewell.flow.work import Progress
from donewell.project import store
from donewell.project.errors import DwError
from donewell.run import prompts
from donewell.run.calling import forget_logins
from donewell.run.dispatching import Dispatcher, out_of_time
from donewell.run.front import Front, Stop
from donewell.run.runs import Choices, Run, Taken
from donewell.sandbox.access import is_inside
from donewell.sandbox.checkouts import confinement_of
from donewell.sandbox.git_hooks import without_git_hooks

# What a person may approve when starting, and the step that each stands for. None of them publishes.
APPROVABLE = {"clarify": "question", "design": "design", "plan": "approval", "go": "go"}
_VIA = "dw run --approve"
_USE_YOUR_JUDGEMENT = (
    "Nobody is here to ask. Choose the simplest reading of the ask, and write down what you assumed."
)
# `dw done` alone does these. An agent is called only when that is refused.
_ENGINES_OWN = ("prepare", "survey", "save", "preview", "commit")
_MOST_IDLE_CALLS = 2
_MOST_ASSUMED_ANSWERS = 4


def drive(run: Run, choices: Choices, front: Front) -> tuple[Stop, Step]:
    """Until the item closes, or something stops the run. Safe to call again after a kill at any point."""
    with ExitStack() as held:
        try:
            held.enter_context(store.locked(run.worktree.local_state("run.lock"), seconds=0))
        except store.Busy:
            raise DwError(f"the run {run.name} is still going, in another process.") from None
        _tidy_after_a_kill(run)
        run.choose(choices)
        if not choices.no_sandbox:
            held.enter_context(without_git_hooks())
        try:
            stop = _Driver(run, front).go_on()
        except Stop as early:
            stop = early
        except KeyboardInterrupt:
            stop = Stop("interrupted", "The run was interrupted, and its work is kept.")
        return stop, next_step(run.worktree)


def _tidy_after_a_kill(run: Run) -> None:
    """It may have come between a call and what follows one. No git command runs before this."""
    for place in worktrees_of(run.worktree):
        if is_inside(place.root, [run.worktree.root]):
            if confinement := confinement_of(place):
                confinement.recheck(place, confinement.access_to(place))
            forget_logins(place)


class _Driver:
    def __init__(self, run: Run, front: Front) -> None:
        self.run, self.repo, self.front, self.choices = run, run.worktree, front, run.record.choices
        self.dispatcher = Dispatcher(run, front)
        self.deadline = time.monotonic() + 60 * self.choices.minutes
        self.refusal = ""  # of the last `done`, if the item did not move
        self.idle_calls = 0
        self.has_outlined = False

    def go_on(self) -> Stop:
        record = self.run.record
        self.dispatcher.check_not_paused()
        is_new = not current_item(self.repo)
        step = (
            start(self.repo, record.ask, folder=record.folder, tier=record.tier)
            if is_new
            else next_step(self.repo)
        )
        while step.actor != "none":
            step = self._persons_step(step) if step.actor == "person" else self._agents_step(step)
        is_abandoned = isinstance(self._item().ending, events.Abandoned)
        return Stop("abandoned" if is_abandoned else "committed", step.brief)

    def _item(self) -> Item:
        item = current_item(self.repo)
        assert item
        return item

    def _agents_step(self, step: Step) -> Step:
        item = self._item()
        self.front.begins(step)
        if step.step in _ENGINES_OWN and not self.refusal and not item.failed_attempts:
            progress = self._done(None)
        else:
            progress = self._with_the_host(step, item)
        self.front.checked(progress)
        if self._item().version != item.version:
            self.refusal, self.idle_calls = "", 0
            return progress.step
        # A refusal that costs no attempt would otherwise go on until the time is up.
        self.refusal, self.idle_calls = progress.remark or "Nothing moved on.", self.idle_calls + 1
        if self.idle_calls < _MOST_IDLE_CALLS:
            return progress.step
        question = f"The {step.step} step does not move on: {self.refusal} How should I go on?"
        self.refusal, self.idle_calls = "", 0
        return work.ask(self.repo, question)

    def _with_the_host(self, step: Step, item: Item) -> Progress:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise Stop("time", out_of_time(self.choices))
        if item.tier >= 2 and item.stage != "change" and not item.build and not self.has_outlined:
            from donewell.run.outlines import outline_ahead

            outline_ahead(self.repo)
            self.has_outlined = True
        replies = self.dispatcher.replies(step, item, seconds, self.refusal)
        self._restore([path for reply in replies.values() for path in prompts.paths_to_restore(reply)])
        if step.role:
            for speaker, reply in replies.items():
                with suppress(DwError):  # `done` refuses it too, and counts the attempt
                    take_reply(self.repo, speaker.role, speaker.lens, reply)
            progress = self._done(None)
        else:
            progress = self._act_on(prompts.read_ending(*replies.values()), item)
        self.run.note(Taken())
        return progress

    def _act_on(self, ending: prompts.Ending, item: Item) -> Progress:
        if ending.question:
            return Progress(work.ask(self.repo, ending.question[: work.MAX_TEXT_CHARACTERS]))
        if ending.tier and ending.tier > item.tier:
            return Progress(work.raise_tier(self.repo, ending.tier), remark=f"Raised to tier {ending.tier}.")
        return self._done(ending.message and ending.message[: work.MAX_TEXT_CHARACTERS])

    def _done(self, message: str | None) -> Progress:
        with self.front.checking() as watcher:
            return work.done(self.repo, message, watcher)

    def _restore(self, paths: list[str]) -> None:
        if paths:
            from donewell.flow.restoring import restore

            with suppress(DwError):  # none of them had changed
                restore(self.repo, self._item(), paths)

    def _persons_step(self, step: Step) -> Step:
        progress = self._pre_approved(step)
        if not progress:
            began = time.monotonic()
            said = self.front.ask(step) if step.dialog else None
            self.deadline += time.monotonic() - began  # the person's time is their own
            if not step.dialog or said is None:
                raise Stop("stuck" if step.step == "stuck" else "waiting", "")
            progress = host_input.answered(self.repo, step.dialog.question, said)
        self.front.checked(progress)
        return progress.step

    def _pre_approved(self, step: Step) -> Progress | None:
        """Only a plain yes: never for an incomplete gate, unreviewed edits or a departure from the plan."""
        if not step.dialog or step.step not in {APPROVABLE[name] for name in self.choices.approve}:
            return None
        if step.step != "question":
            return None if "--" in step.dialog.command else person.approve(self.repo, _VIA, [])
        item = self._item()
        if item.stage == "change" or len(item.dialogue) >= _MOST_ASSUMED_ANSWERS or step.dialog.options:
            return None
        progress = person.answer(self.repo, _VIA, _USE_YOUR_JUDGEMENT)
        return progress._replace(remark=f"Left to the agent: {item.asked.text if item.asked else ''}")
