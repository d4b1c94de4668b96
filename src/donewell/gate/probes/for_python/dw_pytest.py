"""Loaded into the project's own pytest: selects tests, and reports each result. PYTEST_DONT_REWRITE

It runs under the project's Python, which may be older than Donewell's.
"""

from __future__ import annotations

import json
import os
from typing import Any

import pytest
from dw_calls import CallRecorder
from dw_inherited import file_that_defines


def _take_orders() -> Any:
    """Read the orders, and hide them from any pytest that the tests start in turn."""
    others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    with open(os.environ.pop("DW_ORDERS"), encoding="utf-8") as file:
        return json.load(file)


ORDERS = _take_orders()
RANK = {os.path.normpath(path): rank for rank, path in enumerate(ORDERS["files"])}
IDS = set(ORDERS["ids"])
_claimed: list[object] = []


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    if RANK and not _claimed and early_config.pluginmanager.hasplugin("xdist"):
        args.append("--numprocesses=0")  # workers would not know the selection


@pytest.hookimpl(trylast=True)
def pytest_configure(config: Any) -> None:
    if _claimed:
        return  # a run inside a test
    _claimed.append(config)
    # A failure that the base has too must not keep the other tests from running.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if config.args == [os.getcwd()]:
        config.args = ["."]  # pytest takes a bracket in a folder's name for a test's parameters
    recorder = Recorder(config)
    config.pluginmanager.register(recorder)
    if recorder.calls.is_on:
        config.pluginmanager.register(CallWatcher(recorder.calls))


class CallWatcher:
    """A plugin of its own, since a wrapper slows every test even when it does nothing."""

    def __init__(self, calls: CallRecorder) -> None:
        self.calls = calls

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        self.calls.start()
        yield
        self.calls.stop(item.nodeid.partition("[")[0])


class Recorder:
    def __init__(self, config: Any) -> None:
        self.root = str(config.rootdir)
        self.results: dict[str, dict[str, Any]] = {}
        self.homes: dict[str, str | None] = {}
        self.session: Any = None
        self.stopped_early = False
        self.calls = CallRecorder(ORDERS)

    def pytest_sessionstart(self, session: Any) -> None:
        self.session = session

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self, parent: Any) -> Any:
        outcome = yield
        if RANK and not outcome.excinfo:
            outcome.force_result([node for node in outcome.get_result() if self._wanted(node)])

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if RANK:
            # A parameter's text can differ between runs, so all of a function's rows run.
            functions = {name.partition("[")[0] for name in IDS}
            chosen = [item for item in items if not IDS or _is_among(item, functions)]
            items[:] = sorted(chosen, key=lambda item: RANK.get(str(item.fspath), len(RANK)))

    def pytest_itemcollected(self, item: Any) -> None:
        self.homes[item.nodeid] = file_that_defines(getattr(item, "cls", None), item.name.partition("[")[0])

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._record(report, whole_file=True)
        elif report.skipped:
            self._record(report, whole_file=False)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome != "rerun" and (report.when == "call" or not report.passed):
            self._record(report, whole_file=False)

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        result = self.results.get(report.nodeid)
        if not result or "failed_at" in result:
            return
        own = [entry for entry in call.excinfo.traceback if str(entry.path) == result["path"]]
        if own:
            result["failed_at"] = own[-1].lineno + 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        ran = sum(not result["whole_file"] for result in self.results.values())
        expected = len({item.nodeid for item in getattr(session, "items", [])}) or session.testscollected
        report = {
            "tests": list(self.results.values()),
            "stopped_early": self.stopped_early,
            "callers": self.calls.callers,
            "not_reached": 0 if self.stopped_early else max(0, expected - ran),
        }
        with open(
            os.path.join(ORDERS["reports"], f"tests-{os.getpid()}.json"), "w", encoding="utf-8"
        ) as file:
            file.write(json.dumps(report))  # `json.dump` has no fast encoder

    def _wanted(self, node: Any) -> bool:
        return str(node.fspath) in RANK or str(node.fspath).endswith("__init__.py") or node.fspath.isdir()

    def _record(self, report: Any, whole_file: bool) -> None:
        if self.results.get(report.nodeid, {}).get("status") == "failed":
            return  # a later phase or subtest cannot undo a failure
        path, _, rest = report.nodeid.partition("::")
        line = None if whole_file or not rest else report.location[1]
        result = self.results[report.nodeid] = {
            "id": report.nodeid,
            "status": report.outcome if report.outcome in ("passed", "failed") else "skipped",
            "path": os.path.normpath(os.path.join(self.root, path)),
            "defined_in": self.homes.get(report.nodeid),
            "line": None if line is None else line + 1,
            "titles": rest.partition("[")[0].split("::") if rest else [],
            "seconds": getattr(report, "duration", 0),
            "whole_file": whole_file,
        }
        if report.failed:
            result["detail"] = report.longreprtext[-3000:]
            result["error"] = _error_of(report)
            if ORDERS["stop_early"] and report.nodeid not in ORDERS["tolerated"]:
                self.stopped_early = True
                self.session.shouldfail = "stopping at the first new failure"


def _is_among(item: Any, functions: set[str]) -> bool:
    return item.nodeid.partition("[")[0] in functions or str(item.fspath) in ORDERS["whole_files"]


def _error_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return (
            f"AssertionError: {crash.message}" if crash.message.startswith("assert ") else str(crash.message)
        )
    lines = report.longreprtext.strip().splitlines() or ["failed"]
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    return str((marked or lines)[-1])
