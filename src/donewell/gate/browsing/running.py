"""Runs the browser check: one start of the app, and one result for each steps file."""

import posixpath
import threading
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from donewell.browser.app import refuse_if_confined, running
from donewell.browser.chromium import find_browser
from donewell.browser.model import Unavailable, Visit
from donewell.browser.steps import Step, StepsError, read_steps
from donewell.gate.launch import Launch
from donewell.gate.outcome import Outcome, TestResult
from donewell.project.app_config import App
from donewell.project.repo import Repo


def run_steps(
    repo: Repo, app: App, paths: list[str], launch: Launch, seconds: float, cancel: threading.Event
) -> Outcome:
    started = time.monotonic()

    def given_up() -> bool:
        return cancel.is_set() or time.monotonic() - started > seconds

    scripts, results = {}, []
    for path in (path for path in paths if not launch.selection or path in launch.selection.files):
        try:
            scripts[path] = _read_test(launch.root / path, path)
        except StepsError as error:
            results.append(_result(path, error.line, error.fault))
    try:
        refuse_if_confined(repo)
        visits = _follow(app, list(scripts.values()), launch, given_up) if scripts else []
        results += [_result_of(path, visit) for path, visit in zip(scripts, visits, strict=False)]
        outcome = Outcome(ending="exited", tests=results, exit_code=int(any(test.error for test in results)))
    except Unavailable as error:
        # Only an app that ends by itself may be the change's fault, which a run of the base then tells.
        outcome = Outcome(
            ending="unreadable",
            exit_code=int(error.cause == "app-ended"),
            tail=error.finding.detail,
            gap=error.finding,
        )
    if given_up():
        outcome = Outcome(ending="cancelled" if cancel.is_set() else "timeout")
    return replace(outcome, seconds=time.monotonic() - started)


def _read_test(file: Path, path: str) -> list[Step]:
    steps = read_steps(file, path)
    if not any(step.is_expectation for step in steps):
        raise StepsError(path, {steps[-1].line: "it has no `expect`, so it checks nothing."})
    return steps


def _follow(app: App, scripts: list[list[Step]], launch: Launch, given_up: Callable[[], bool]) -> list[Visit]:
    program = find_browser(app.browser)
    from donewell.browser.visiting import Journey, visit_all

    with running(app, launch.cwd, launch.environment, given_up) as home:
        journeys = [Journey(home, steps) for steps in scripts]
        return visit_all(program, journeys, is_own_app=True, given_up=given_up)


def _result_of(path: str, visit: Visit) -> TestResult:
    if not (step := visit.failure):
        return replace(_result(path), seconds=visit.seconds)
    failed = _result(path, step.line or 1, f"`{step.text}`: {step.error}")
    noticed = "\n".join(found.message for found in visit.findings)
    return replace(failed, seconds=visit.seconds, statement=step.text, detail=noticed)


def _result(path: str, line: int = 1, error: str = "") -> TestResult:
    title = posixpath.basename(path).removesuffix(".steps")
    return TestResult(f"{path}::{title}", "failed" if error else "passed", path, line, [title], error=error)
