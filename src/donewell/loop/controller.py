"""The loop itself. A round is: agents side by side, then gates, then the evaluator with nothing beside it.

Each step first asks the journal whether it is done, so a run goes on from wherever it was killed.
"""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from donewell.flow.worktrees import add_worktree
from donewell.loop import noise, prompts
from donewell.loop.evaluator import Invalid, evaluate, trusted_script
from donewell.loop.jobs import Done, Job
from donewell.loop.judging import judge
from donewell.loop.places import Places, commit_of
from donewell.loop.planning import Setup, roles_of
from donewell.loop.report import write_report
from donewell.loop.sending import Front, Halt, Sender, Status, is_no_verdict, side_by_side
from donewell.loop.state import Attempt, Measured, Progressed, Run, Stood, home_of
from donewell.loop.summary import describe_attempt
from donewell.loop.wording import describe_comparison
from donewell.models.spending import Call, Ledger
from donewell.project import store
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.trees import keep
from donewell.run.calling import Task
from donewell.run.runs import Called
from donewell.sandbox.git_hooks import without_git_hooks

if TYPE_CHECKING:
    from donewell.loop.cluster import Cluster

_MAKERS = ("planner", "implementer")


@contextmanager
def only_loop(repo: Repo) -> Iterator[None]:
    """A second one would disturb the timings of the first."""
    with ExitStack() as held:
        try:
            held.enter_context(store.locked(str(home_of(repo) / "lock"), seconds=0))
        except store.Busy:
            raise DwError("a loop is running in this checkout. See `dw loop status`.") from None
        yield


def check_unchanged(run: Run, setup: Setup) -> None:
    was, now = run.started.inputs, setup.check_all()
    changes = {
        "the config has changed": was.config != now.config,
        f"HEAD has moved from {was.base[:10]}": was.base != now.base,
        "the gate, or Donewell itself, has changed": was.gate != now.gate,
        f"the models were {', '.join(was.routes.values())}": was.routes != now.routes,
    }
    if change := next((said for said, is_so in changes.items() if is_so), None):
        raise DwError(f"the run cannot be resumed: {change}. Put that back, or start a new run.")


class Controller:
    def __init__(self, run: Run, setup: Setup, front: Front, cluster: "Cluster | None" = None) -> None:
        self.run, self.repo, self.loop, self.front = run, run.repo, run.loop, front
        loop = self.loop
        self.places = Places(run.repo, run.folder / "work", run.started.reach)
        self.ledger = Ledger(run.repo, run.id, setup.config, cap_usd=loop.max_paid_usd, width=loop.width)
        self.sender = Sender(
            self.places,
            self.ledger,
            front,
            config=setup.config,
            host=loop.harness,
            width=loop.width,
            logs=run.folder / "calls",
            cluster=cluster,
        )
        self.began = time.monotonic() - run.stood.seconds

    def go(self) -> None:
        """Until the target, a limit or a fault. `run.stood` then says which."""
        run = self.run
        with run.running(), without_git_hooks():
            self.places.clear()
            run.stop_request.unlink(missing_ok=True)
            self._stand()
            try:
                self._check_not_paused()
                self._baseline()
                while True:
                    self._round()
            except Halt as halt:
                self._end(halt)
            except DwError as error:
                self._end(Halt("paused", str(error)))
            except KeyboardInterrupt:
                self._end(Halt("interrupted", "the run was interrupted, and its work is kept."))

    def _baseline(self) -> None:
        base = self.run.base
        if self.run.best:
            return
        baseline = self._gate(self.run.attempts.get(0) or Attempt(number=0, commit=base))
        repeats = self.loop.evaluator.baseline_repeats
        try:
            scores = [self._measure(baseline, step, base) for step in range(repeats)]
        except Invalid as error:
            raise Halt("paused", f"on the baseline, {error}.") from None
        self._close(baseline, "baseline", "", comparison=noise.Comparison("accepted", 0, scores))

    def _round(self) -> None:
        self._check_target()
        if not self._open():
            self._begin_round()
        halt = None
        try:
            for role in self._roles(_MAKERS):
                self._ask(role, self._open())
        except Halt as early:
            halt = early  # what the other attempts have made is still judged
        ungated = [partial(self._gate, attempt) for attempt in self._open() if attempt.commit]
        side_by_side(ungated, min(self.loop.width, os.cpu_count() or 1), self.sender.cancel)
        for attempt in self._most_promising_first():
            self._decide(attempt)
            self._check_target()
        if halt:
            raise halt

    def _begin_round(self) -> None:
        loop, tried, best = self.loop, self.run.tried, self._best
        self._check_not_paused()
        rounds = tried[-1].round if tried else 0
        if len(tried) >= loop.max_iterations:
            raise Halt(
                "exhausted", f"the limit of {counted(len(tried), 'attempt')} is reached.", "iterations"
            )
        if rounds - best.round >= loop.max_stagnant:
            raise Halt("exhausted", f"{counted(loop.max_stagnant, 'round')} brought no gain.", "stagnation")
        self._check_may_call()
        assert best.commit
        for number in range(len(tried) + 1, min(len(tried) + loop.width, loop.max_iterations) + 1):
            self.run.note(Progressed(Attempt(number=number, round=rounds + 1, parent=best.commit)))

    def _ask(self, role: str, attempts: list[Attempt]) -> None:
        waiting = {f"{each.number:03}-{role}": each for each in attempts if role not in each.replies}
        if waiting:
            self._check_may_call()
            jobs = [self._job(name, role, attempt) for name, attempt in waiting.items()]
            self.sender.send_all(jobs, lambda job, call, done: self._take(waiting[job.name], job, call, done))

    def _job(self, name: str, role: str, attempt: Attempt) -> Job:
        task = Task(
            prompt=prompts.prompt_for(role, self.run, attempt),
            role=role if role == "implementer" else "reviewer",  # the others only read
            folder=self.run.started.config_path.rpartition("/")[0],
            seconds=min(self.loop.agent_timeout_seconds, self._seconds_left()),
            addresses=self.run.started.reach.allow,
        )
        return Job(name=name, role=role, commit=attempt.commit or attempt.parent, task=task)

    def _take(self, attempt: Attempt, job: Job, call: Call, done: Done) -> None:
        answer = done.answer
        self.run.note(Called(call.id, job.name, call.billing.kind, replace(answer, reply="")))
        if is_no_verdict(answer):
            return
        attempt = replace(attempt, replies=attempt.replies | {job.role: scrub(answer.reply)})
        if answer.failure or done.spoilt:
            self._close(attempt, "rejected", done.spoilt or f"the {job.role} ran out of {answer.failure}")
        elif job.role == "implementer" and done.tree:
            self._commit(attempt, done.tree)
        else:
            self._update(attempt)

    def _commit(self, attempt: Attempt, tree: str) -> None:
        repo, goal = self.repo, self.loop.goal
        if not (files := Change(repo, repo.tree_of(attempt.parent), tree).paths):
            self._close(attempt, "rejected", "it changed nothing that git tracks")
            return
        message = f"perf: improve {goal.name}, attempt {attempt.number}\n\n{attempt.idea}\n"
        commit = commit_of(repo, tree, message.replace("\0", ""), attempt.parent)
        keep(repo, f"loop/{self.run.id}/{commit}", commit)
        self._update(attempt, commit=commit, files=files[:100])

    def _gate(self, attempt: Attempt) -> Attempt:
        if attempt.gate:
            return attempt
        assert attempt.commit
        path, seconds = self.run.started.config_path, self._seconds_left()
        with self._doing(attempt, "gate"):
            judged = judge(
                self.places,
                self.loop,
                path,
                base=self.run.base,
                commit=attempt.commit,
                seconds=seconds,
                cancel=self.sender.cancel,
            )
        if self.sender.cancel.is_set():
            return attempt
        if not judged.fault:
            return self._update(attempt, gate=judged)
        self._seconds_left()  # a gate that the run's own limit cut short says nothing
        if not attempt.number:
            raise Halt("paused", f"on the baseline, {judged.fault}.")
        return self._close(attempt, "rejected", judged.fault, gate=judged)

    def _most_promising_first(self) -> list[Attempt]:
        gains = {}
        for attempt in self._open():
            if attempt.gate and attempt.commit:
                try:
                    gains[attempt.number] = self.loop.goal.gain(0, self._measure(attempt, 0, attempt.commit))
                except Invalid as error:
                    self._close(attempt, "rejected", str(error))
        return [self.run.attempts[number] for number in sorted(gains, key=lambda number: -gains[number])]

    def _decide(self, attempt: Attempt) -> None:
        try:
            comparison = attempt.comparison or self._compare(attempt)
        except Invalid as error:
            self._close(attempt, "rejected", str(error))
            return
        attempt = self._update(attempt, comparison=comparison)
        reason = describe_comparison(comparison, self.loop)
        if comparison.verdict != "accepted":
            rival = self._best
            lost = f"it lost to attempt {rival.number} of its round: " if rival.round == attempt.round else ""
            self._close(attempt, comparison.verdict, lost + reason)
            return
        # Reviews come last, so that none is paid for a change that would not be kept.
        for role in self._roles(("reviewer", "security-auditor")):
            self._ask(role, [attempt])
            if (attempt := self.run.attempts[attempt.number]).result:
                return
            if objection := prompts.objection(attempt.replies[role]):
                self._close(attempt, "rejected", f"the {role} objected: {objection}")
                return
        self._close(attempt, "accepted", reason)
        self._check_out(attempt)

    def _compare(self, attempt: Attempt) -> noise.Comparison:
        best, steps = self._best, itertools.count(1)
        ours, theirs = attempt.commit, best.commit
        assert ours and theirs and best.comparison

        def measure_best() -> float:
            try:
                return self._measure(attempt, next(steps), theirs)
            except Invalid as error:
                raise Halt("paused", f"on the best commit so far, {error}.") from None

        return noise.compare(
            self.loop,
            first_look=self._measure(attempt, 0, ours),
            best_scores=best.comparison.scores,
            was_noisy=self.run.is_noisy,
            measure_candidate=lambda: self._measure(attempt, next(steps), ours),
            measure_best=measure_best,
            coin=Random(f"{self.run.id} {attempt.number}"),  # a resume replays the same tosses
        )

    def _measure(self, attempt: Attempt, step: int, commit: str) -> float:
        key = f"{attempt.number:03}-{step:02}"
        if not (known := self.run.measured.get(key)) or known.commit != commit:
            folder = self.run.folder / "evidence" / key
            with self._doing(attempt, f"measurement {step + 1}"):
                try:
                    measurement = evaluate(self.places, self.loop, commit, folder, self._seconds_left())
                except Invalid:
                    self._seconds_left()
                    raise
            self.run.note(Measured(key, commit, measurement))
        return self.run.measured[key].measurement.value

    def _check_out(self, winner: Attempt) -> None:
        if winner.number and winner.commit and not self.run.worktree_of(winner).exists():
            self.repo.run("worktree", "remove", str(self.run.worktree_of(winner)))  # git may remember it
            add_worktree(self.repo, self.run.worktree_of(winner), at=winner.commit)

    def _check_target(self) -> None:
        best = self._best
        self._check_out(best)
        if best.comparison and noise.reaches_target(self.loop, best.comparison.scores):
            raise Halt(
                "success", "the target is reached." if best.number else "the baseline meets the target."
            )

    def _check_may_call(self) -> None:
        if self.run.stop_request.exists():
            raise Halt("cancelled", "the run was asked to stop.")
        self._seconds_left()
        trusted_script(self.loop.evaluator, self.repo)  # or the call would be paid for in vain

    def _check_not_paused(self) -> None:
        if reason := self.ledger.paused():
            raise Halt("paused", reason)

    def _seconds_left(self) -> float:
        """Raises once there are none."""
        if (left := 60 * self.loop.max_minutes - (time.monotonic() - self.began)) <= 0:
            raise Halt("exhausted", f"the limit of {self.loop.max_minutes:g} minutes is reached.", "time")
        return left

    @property
    def _best(self) -> Attempt:
        assert self.run.best
        return self.run.best

    def _roles(self, among: tuple[str, ...]) -> list[str]:
        return [role for role in roles_of(self.loop) if role in among]

    def _open(self) -> list[Attempt]:
        return [attempt for attempt in self.run.tried if not attempt.result]

    @contextmanager
    def _doing(self, attempt: Attempt, activity: str) -> Iterator[None]:
        name = f"{attempt.number:03}" if attempt.number else "baseline"
        self.front.doing(name, activity)
        try:
            yield
        finally:
            self.front.doing(name, None)
            self._stand()

    def _update(self, attempt: Attempt, **changes: Any) -> Attempt:
        attempt = replace(attempt, **changes)
        self.run.note(Progressed(attempt))
        self._stand()
        return attempt

    def _close(self, attempt: Attempt, result: str, reason: str, **changes: Any) -> Attempt:
        attempt = self._update(attempt, result=result, reason=scrub(reason), **changes)
        self.front.say(describe_attempt(self.run, attempt))
        return attempt

    def _stand(self, status: Status = "running", reason: str = "", limit: str = "") -> None:
        self.run.note(Stood(status, time.monotonic() - self.began, reason, limit))

    def _end(self, halt: Halt) -> None:
        if halt.status in ("success", "exhausted"):
            for attempt in self._open():
                self._close(attempt, "inconclusive", "the run ended before it was judged")
        self._stand(halt.status, halt.reason, halt.limit)
        write_report(self.run)
