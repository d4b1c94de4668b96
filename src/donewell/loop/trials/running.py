"""Carries out a trial, and keeps a journal from which it can be resumed."""

import os
import re
import subprocess
import time
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from donewell.loop.jobs import Done, Job
from donewell.loop.places import Places, commit_of, state_home
from donewell.loop.sending import Front, Sender, is_no_verdict, side_by_side
from donewell.loop.trials.design import Arm, Design
from donewell.loop.trials.tasks import TrialTask, copy_app
from donewell.models.spending import Call, Ledger
from donewell.project import journal
from donewell.project.change import Change
from donewell.project.config import Config
from donewell.project.environment import project_environment
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.trees import edit_tree, keep
from donewell.run.answers import Answer
from donewell.run.calling import Task
from donewell.sandbox.checkouts import confinement_of
from donewell.sandbox.git_hooks import without_git_hooks
from donewell.sandbox.rechecking import Tampered

if TYPE_CHECKING:
    from donewell.loop.cluster import Cluster

_TEST_SECONDS = 600
_ENDING = (
    "You work unattended, so nobody can answer a question. End your reply with the line `DONE` if the work "
    "is finished, and otherwise with the line `UNFINISHED`."
)
_GIVES_UP = re.compile(r"^\W*UNFINISHED\b", re.MULTILINE)


class Worked(journal.Event, frozen=True):
    name: str
    answer: Answer
    commit: str | None

    @property
    def says_done(self) -> bool:
        """A reply that does not say otherwise is taken as a claim, as a person would take it."""
        return not self.answer.failure and not _GIVES_UP.search(self.answer.reply)


class Tested(journal.Event, frozen=True):
    name: str
    passed: bool


class Slot(NamedTuple):
    task: TrialTask
    repeat: int
    arm: str

    @property
    def name(self) -> str:
        return f"{self.task.name}-{self.repeat}{self.arm}"


class Trial:
    def __init__(self, trial_id: str) -> None:
        self.id, self.folder = trial_id, state_home() / "trials" / trial_id
        self._journal = str(self.folder / "journal.jsonl")
        self.worked: dict[str, Worked] = {}
        self.passed: dict[str, bool] = {}
        for event in journal.read(self._journal, Design | Worked | Tested):
            self._apply(event)

    @property
    def repo(self) -> Repo:
        return Repo.around(self.folder / "app")

    @property
    def slots(self) -> list[Slot]:
        """A pair runs together, and the arms take turns to go first, so that a slow hour hits both."""
        pairs = [(task, n) for n in range(1, self.design.repeats + 1) for task in self.design.tasks.tasks]
        return [Slot(*pair, arm) for n, pair in enumerate(pairs) for arm in ("ba" if n % 2 else "ab")]

    def note(self, event: Design | Worked | Tested) -> None:
        journal.append(self._journal, event)
        self._apply(event)

    def _apply(self, event: Design | Worked | Tested) -> None:
        if isinstance(event, Design):
            self.design = event
        elif isinstance(event, Worked):
            self.worked[event.name] = event
        else:
            self.passed[event.name] = event.passed


def new_trial(design: Design) -> Trial:
    for arm in design.arms.values():
        _check_the_release(arm)
    trial = Trial(f"trial-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")
    trial.folder.mkdir(parents=True, mode=0o700)
    copy_app(design.tasks, trial.folder / "app")
    trial.note(design)
    return trial


def find_trial(trial_id: str) -> Trial:
    """With no id, the newest."""
    known = sorted(path.parent.name for path in state_home().glob("trials/*/journal.jsonl"))
    if not known or trial_id not in ("", *known):
        newest = f"The newest are {', '.join(known[-5:])}." if known else "Start one with `dw trial`."
        raise DwError(f"there is no trial {trial_id or 'to resume'}. {newest}")
    return Trial(trial_id or known[-1])


class Conductor:
    def __init__(
        self,
        trial: Trial,
        front: Front,
        ledger: Ledger,
        config: Config,
        width: int,
        cluster: "Cluster | None" = None,
    ) -> None:
        self.trial, self.design, self.front, self.repo = trial, trial.design, front, trial.repo
        self.base = self.repo.git("rev-parse", "HEAD")
        self.places = Places(self.repo, trial.folder / "work", self.design.reach)
        self.slots = {slot.name: slot for slot in trial.slots}
        self.sender = Sender(
            self.places,
            ledger,
            front,
            config=config,
            host=self.design.host,
            width=width,
            logs=trial.folder / "calls",
            cluster=cluster,
            apart=True,
        )

    def go(self) -> None:
        """Raises `Halt` when a call cannot be had."""
        with without_git_hooks():
            self.places.clear()
            if not self.trial.worked:
                self._check_the_tasks()
            for name in self.trial.worked.keys() - self.trial.passed.keys():
                self._test(self.slots[name])
            jobs = [self._job(slot) for name, slot in self.slots.items() if name not in self.trial.worked]
            self.sender.send_all(jobs, self._take)

    def _check_the_tasks(self) -> None:
        """Before anything is paid for: a task that cannot pass or cannot fail measures nothing."""
        tasks = self.design.tasks
        self.front.doing("tasks", "trying the hidden tests on the app as it is")
        if not self._passes(self.base, {}, "the-app"):
            log = self.trial.folder / "tests" / "the-app.log"
            raise DwError(f"`{tasks.test}` fails on the app as it is, in the sandbox. See {log}.")
        tries = [partial(self._passes, self.base, task.hidden, task.name) for task in tasks.tasks]
        for task, passes in zip(tasks.tasks, side_by_side(tries, 2, self.sender.cancel), strict=True):
            if passes:
                raise DwError(f"the hidden tests of `{task.name}` pass with no change. Make them fail first.")
        self.front.doing("tasks", None)

    def _job(self, slot: Slot) -> Job:
        arm = self.design.arms[slot.arm]
        kit = None if arm.way == "bare" else arm.way
        prompt = slot.task.ask if kit else f"{slot.task.ask}\n\n{_ENDING}"
        task = Task(prompt=prompt, seconds=60 * self.design.minutes, addresses=self.design.reach.allow)
        return Job(name=slot.name, role="implementer", commit=self.base, task=task, model=arm.model, kit=kit)

    def _take(self, job: Job, call: Call, done: Done) -> None:
        if is_no_verdict(done.answer) or self.sender.cancel.is_set():
            return
        commit = commit_of(self.repo, done.tree, f"{job.name}\n", self.base) if done.tree else None
        if commit:
            keep(self.repo, f"trial/{call.id}", commit)
        self.trial.note(Worked(job.name, done.answer, commit))
        self._test(self.slots[job.name])

    def _test(self, slot: Slot) -> None:
        worked = self.trial.worked[slot.name]
        passed = worked.commit is not None and self._passes(worked.commit, slot.task.hidden, slot.name)
        if self.sender.cancel.is_set():
            return
        self.trial.note(Tested(slot.name, passed))
        claim = "said it was done" if worked.says_done else "did not say it was done"
        label = self.design.arms[slot.arm].label
        self.front.say(f"  {'pass' if passed else 'fail'}  {slot.name} ({label}), and {claim}")

    def _passes(self, commit: str, hidden: dict[str, str], name: str) -> bool:
        """With the app's own tests and settings as they were, whatever the agent did to them."""
        repo = self.repo
        tree = repo.tree_of(commit)
        files = Change(repo, repo.tree_of(self.base), tree, renames=False).files
        restored = {file.path: file.old for file in files if file.kind in ("test", "config")}
        tested = commit_of(repo, edit_tree(repo, tree, {**restored, **hidden}), f"{name}\n", commit)
        with self.places.fresh(tested) as worktree:
            confinement = confinement_of(worktree)
            assert confinement
            try:
                finished = confinement.run(
                    worktree,
                    confinement.access_to(worktree),
                    self.design.tasks.test,
                    cwd=worktree.root,
                    environment=project_environment(worktree, ""),
                    log=self.trial.folder / "tests" / f"{name}.log",
                    seconds=_TEST_SECONDS,
                    cancel=self.sender.cancel,
                )
            except Tampered:
                return False
        return finished.ending == "exited" and not finished.exit_code


def _check_the_release(arm: Arm) -> None:
    if arm.way.startswith("kit:"):
        python = arm.way.removeprefix("kit:")
        command = [python, "-I", "-c", "import donewell.loop.trials.kit_arm; print(1)"]
        if not os.access(python, os.X_OK) or subprocess.run(command, capture_output=True).stdout != b"1\n":
            raise DwError(f"{python} is not a Python that has Donewell with `dw trial`. Name its full path.")
