"""Runs a check on any tree, in the working tree or a scratch one, and never the same run twice."""

import os
import re
import shutil
import subprocess
import threading
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from donewell.gate.browsing import steps_tests
from donewell.gate.commands import expand, missing_program, rewrites_files, without_fixing
from donewell.gate.dependencies import replaces_installed_packages
from donewell.gate.execute import execute
from donewell.gate.history import lacks_callers, save_callers
from donewell.gate.launch import Launch, Runner
from donewell.gate.outcome import Diagnostic, Outcome, Selection
from donewell.gate.receipts import Receipts
from donewell.gate.runners import runner_for, unknown
from donewell.gate.runners.python_path import add_probe
from donewell.gate.scratch import bytecode_folder, drop_bytecode, scratch_tree, scratch_variables
from donewell.gate.subject import Subject
from donewell.project import store
from donewell.project.config import Check
from donewell.project.environment import project_environment
from donewell.project.findings import digest
from donewell.project.process import run_command
from donewell.project.repo import Repo
from donewell.sandbox import is_confined

if TYPE_CHECKING:
    from donewell.sandbox.checkouts import Walls

_KEPT_LOGS = 60


class Lab:
    def __init__(
        self, subject: Subject, receipts: Receipts, cancel: threading.Event, deadline: float
    ) -> None:
        self.subject = subject
        self.repo = subject.repo
        self.receipts = receipts
        self.cancel = cancel
        self.deadline = deadline
        shutil.rmtree(self.repo.local_state("reports"), ignore_errors=True)  # of a gate that was killed
        store.keep_newest(self.repo.shared_state("logs"), _KEPT_LOGS)
        self._drop_stale_bytecode()

    def runner_of(self, check: Check) -> Runner:
        return unknown if check.app else runner_for(check.command, self._expanded(check))

    def can_select(self, check: Check) -> bool:
        return bool(check.app) or self.runner_of(check).SELECTS

    def has_run(self, check: Check) -> bool:
        return bool(self._known(self._key(check, self.subject.identity, None, "working tree")))

    def on_change(
        self,
        check: Check,
        selection: Selection | None = None,
        *,
        again: bool = False,
        tolerated: list[str] | None = None,
    ) -> Outcome:
        """Run a check on the tree that is being judged.

        `again` ignores an earlier result. With `tolerated`, the run may end at any other test's failure.
        """
        if not self.subject.is_working_tree or rewrites_files(self._expanded(check)):
            return self.on_tree(check, self.subject.change.tree, selection, again=again, tolerated=tolerated)
        selection = selection if self.can_select(check) else None
        key = self._key(check, self.subject.identity, selection, "working tree")
        if not again and (known := self._known(key)):
            return known
        outcome = self._execute(check, self.repo, selection, tolerated, {}, check.timeout)
        if not again and _worth_keeping(check, outcome):
            self.receipts.hold(key, outcome)
            if not selection and check.kind == "test":
                self.receipts.hold(digest("as it was", check, self.subject.identity), outcome)
        return outcome

    def on_base(self, check: Check, selection: Selection | None = None) -> Outcome:
        """Run a check on the base. A whole run from when the base was the working tree serves best."""
        base = self.subject.change.base
        if self.has_other_packages and (known := self.base_as_it_was(check)):
            return known
        for place in ("working tree", "scratch"):
            if known := self._known(self._key(check, base, None, place)):
                return known
        return self.on_tree(check, base, selection)

    @cached_property
    def has_other_packages(self) -> bool:
        """If so, a run of the base in a scratch tree may fail only because of the change's own upgrade."""
        return replaces_installed_packages(self.subject.change)

    def base_as_it_was(self, check: Check) -> Outcome | None:
        """A whole run from when the base was the working tree, with the packages of that time."""
        return self._known(digest("as it was", check, self.subject.change.base))

    def on_tree(
        self,
        check: Check,
        tree: str,
        selection: Selection | None = None,
        *,
        again: bool = False,
        tolerated: list[str] | None = None,
        variables: dict[str, str] | None = None,
        seconds: float | None = None,
    ) -> Outcome:
        """Run a check on any tree, in a scratch folder."""
        selection = selection if self.can_select(check) else None
        key = self._key(check, tree, selection, "scratch")
        if not again and (known := self._known(key)):
            return known
        if self.cancel.is_set():
            return Outcome(ending="cancelled")
        with scratch_tree(self.repo, tree, check.label) as scratch:
            if not os.path.isdir(os.path.join(scratch.root, check.folder)):
                return Outcome(ending="unreadable", problem=f"{check.folder} is not in this tree")
            variables = scratch_variables(self.repo, scratch, check.folder) | (variables or {})
            outcome = self._execute(check, scratch, selection, tolerated, variables, seconds or check.timeout)
            if rewrites_files(self._expanded(check)):
                outcome = _with_rewrites(outcome, scratch)
        if not again and _worth_keeping(check, outcome):
            self.receipts.put(key, outcome)
        return outcome

    def _execute(
        self,
        check: Check,
        place: Repo,
        selection: Selection | None,
        tolerated: list[str] | None,
        variables: dict[str, str],
        seconds: float,
    ) -> Outcome:
        if program := missing_program(self.repo, check):
            return Outcome(ending="missing-tool", problem=program)
        name = f"{re.sub(r'[^A-Za-z0-9]+', '-', check.label)[:60]}-{os.urandom(3).hex()}"
        reports = Path(self.repo.local_state("reports", name))
        reports.mkdir(parents=True)
        command, cwd = without_fixing(check.command), Path(place.root, check.folder)
        launch = Launch(
            command,
            expand(command, cwd),
            Path(place.root),
            cwd,
            self._environment(check, place) | variables | {"DW_REPORT_DIR": str(reports)},
            reports,
            selection,
            stop_early=tolerated is not None,
            tolerated=tolerated or [],
            record_calls=place is self.repo and not selection and lacks_callers(self.repo, check),
        )
        if place is not self.repo:
            launch.environment |= {"DW_REAL_ROOT": self.repo.root, "DW_SCRATCH_ROOT": place.root}
            add_probe(launch, "site")
        log = Path(self.repo.shared_state("logs", f"{name}.log"))
        try:
            seconds = min(seconds, self.deadline - time.monotonic())
            walls = self._walls(place, check, launch)
            if check.app:
                from donewell.gate.browsing.running import run_steps

                tree = self.subject.change.tree if place is self.repo else "HEAD"
                paths = steps_tests(place, tree, self.subject.policy, check.folder)
                return run_steps(walls, check.app, paths, launch, seconds, self.cancel)
            outcome = execute(check, launch, log, seconds, self.cancel, walls.run if walls else run_command)
        finally:
            shutil.rmtree(reports, ignore_errors=True)
        if launch.record_calls and outcome.executed and not outcome.stopped_early:
            save_callers(self.repo, check, launch.callers)
        return outcome

    def _walls(self, place: Repo, check: Check, launch: Launch) -> "Walls | None":
        if not is_confined(self.repo):
            return None
        from donewell.gate.sandboxed import walls_for

        return walls_for(self.repo, place, check, launch, self.subject.policy.apps)

    def _environment(self, check: Check, place: Repo) -> dict[str, str]:
        environment = project_environment(self.repo, check.folder, place) | {"DW_INSIDE_GATE": place.root}
        environment["MYPY_FORCE_TERMINAL_WIDTH"] = "2000"  # with `pretty`, it would wrap its messages
        for manager in ("npm", "pnpm"):  # or `pnpm run` would first install, and rewrite the lock file
            environment[f"{manager}_config_verify_deps_before_run"] = "false"
        if place is self.repo and self.repo.run("check-ignore", "-q", "__pycache__/a.pyc").returncode:
            environment.setdefault("PYTHONPYCACHEPREFIX", str(bytecode_folder()))
        if is_confined(self.repo):  # nothing of the project's may run outside the sandbox
            return environment
        if place is not self.repo and "poetry" in self._expanded(check) and "VIRTUAL_ENV" not in environment:
            # Poetry finds its environment by the project's path, which a scratch tree does not share.
            cwd = os.path.join(self.repo.root, check.folder)
            found = subprocess.run(
                "poetry env info --path", shell=True, cwd=cwd, env=environment, capture_output=True
            )
            if not found.returncode:
                environment["VIRTUAL_ENV"] = os.fsdecode(found.stdout).strip()
        return environment

    def _drop_stale_bytecode(self) -> None:
        memory, paths = self.repo.local_state("lately-changed.json"), self.subject.change.paths
        drop_bytecode(self.repo.root, [*paths, *(store.load(memory, list[str]) or [])])
        store.save(memory, paths)

    def _expanded(self, check: Check) -> str:
        return expand(without_fixing(check.command), Path(self.repo.root, check.folder))

    def _key(self, check: Check, tree: str, selection: Selection | None, place: str) -> str:
        return digest("outcome", self.subject.surroundings(check), tree, selection, place)

    def _known(self, key: str) -> Outcome | None:
        known = self.receipts.get(key, Outcome)
        return replace(known, cached=True) if known else None


def _worth_keeping(check: Check, outcome: Outcome) -> bool:
    """An audit's answer changes with the world, and a run that could not finish says nothing lasting."""
    finished = outcome.ending == "exited" and not outcome.stopped_early
    ran = bool(outcome.executed) if outcome.tests is not None else not outcome.complaints
    return finished and ran and check.kind != "audit"


def _with_rewrites(outcome: Outcome, scratch: Repo) -> Outcome:
    """A tool that fixes what it finds then reports nothing, so each file that it rewrote is a finding."""
    rewritten = scratch.git_list("diff", "--name-only", "-z", "--no-ext-diff", "--ignore-submodules")
    found = [Diagnostic(path, None, "the check would rewrite this file", "rewrite") for path in rewritten]
    return replace(outcome, diagnostics=[*outcome.diagnostics, *found])
