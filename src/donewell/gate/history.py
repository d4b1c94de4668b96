"""What earlier runs of a test check showed. It only ever steers which tests are tried first."""

import os
import time
from collections import defaultdict

import msgspec

from donewell.gate.outcome import Outcome
from donewell.project import store
from donewell.project.config import Check
from donewell.project.findings import Finding, digest
from donewell.project.repo import Repo

Callers = dict[str, list[str]]  # "path:function" to the tests that call it
_CALLERS_KEPT_SECONDS = 7 * 86_400


class SuiteHistory(msgspec.Struct, frozen=True):
    seconds: float | None = None
    # Each test function, with all of its rows: its file and its seconds.
    tests: dict[str, tuple[str, float]] = {}
    failed_files: list[str] = []
    debt: list[str] = []

    @classmethod
    def load(cls, repo: Repo, check: Check) -> "SuiteHistory":
        return store.load(_path(repo, check, "runs"), cls) or cls()

    @classmethod
    def of(cls, outcome: Outcome) -> "SuiteHistory":
        tests: dict[str, tuple[str, float]] = {}
        for test in outcome.executed:
            if test.path:
                name = test.id.partition("[")[0]
                # Collecting a test costs time too.
                tests[name] = test.path, tests.get(name, ("", 0))[1] + test.seconds + 0.001
        return cls(outcome.seconds, tests)

    @property
    def seconds_by_file(self) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for path, taken in self.tests.values():
            seconds[path] += taken
        return dict(seconds)

    def save(self, repo: Repo, check: Check) -> "SuiteHistory":
        store.save(_path(repo, check, "runs"), self)
        return self

    def after(self, outcome: Outcome, findings: list[Finding], *, whole: bool) -> "SuiteHistory":
        failed = sorted({item.path for item in findings if item.level == "block" and item.path})
        excused = {(item.path, item.line) for item in findings if item.level == "debt"}
        debt = [test.id for test in outcome.failures if (test.path, test.line) in excused]
        if not whole or outcome.stopped_early or not outcome.executed:
            return SuiteHistory(self.seconds, self.tests, failed, sorted({*self.debt, *debt}))
        return SuiteHistory(outcome.seconds, SuiteHistory.of(outcome).tests, failed, debt)


def load_callers(repo: Repo, check: Check) -> Callers:
    return store.load(_path(repo, check, "callers"), Callers) or {}


def save_callers(repo: Repo, check: Check, callers: Callers) -> None:
    store.save(_path(repo, check, "callers"), callers)


def lacks_callers(repo: Repo, check: Check) -> bool:
    path = _path(repo, check, "callers")
    return not os.path.exists(path) or time.time() - os.path.getmtime(path) > _CALLERS_KEPT_SECONDS


def _path(repo: Repo, check: Check, part: str) -> str:
    return repo.shared_state("suites", f"{digest(check.folder, check.command)}-{part}.json")
