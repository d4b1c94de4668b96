"""Runs the browser check: one start of the app, and one result for each steps file."""

import posixpath
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from donewell.browser.model import Unavailable, Visit
from donewell.browser.sandboxed import take_in_the_sandbox
from donewell.browser.steps import Step, StepsError, read_steps
from donewell.browser.trips import Journey, Trip, take
from donewell.gate.launch import Launch
from donewell.gate.outcome import Outcome, TestResult
from donewell.project.app_config import App
from donewell.sandbox.checkouts import Walls


def run_steps(
    walls: Walls | None, app: App, paths: list[str], launch: Launch, seconds: float, cancel: threading.Event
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
    trip = Trip(app, app.browser, [Journey("/", steps) for steps in scripts.values()])
    try:
        if not scripts:
            visits = []
        elif walls:
            visits = take_in_the_sandbox(walls, trip, launch.cwd, launch.environment, seconds, cancel)
        else:
            visits = take(trip, launch.cwd, launch.environment, given_up)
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


def _result_of(path: str, visit: Visit) -> TestResult:
    if not (step := visit.failure):
        return replace(_result(path), seconds=visit.seconds)
    failed = _result(path, step.line or 1, f"`{step.text}`: {step.error}")
    noticed = "\n".join(found.message for found in visit.findings)
    return replace(failed, seconds=visit.seconds, statement=step.text, detail=noticed)


def _result(path: str, line: int = 1, error: str = "") -> TestResult:
    title = posixpath.basename(path).removesuffix(".steps")
    return TestResult(f"{path}::{title}", "failed" if error else "passed", path, line, [title], error=error)
