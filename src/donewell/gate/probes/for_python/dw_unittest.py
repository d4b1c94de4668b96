"""Wraps unittest's runner in the project's own Python: selects tests, and reports each result."""

from __future__ import annotations

import json
import os
import re
import sys
import time
import unittest
from collections.abc import Iterator
from typing import Any

from dw_calls import CallRecorder
from dw_inherited import file_that_defines

_plain_run = unittest.TextTestRunner.run


def _run(runner: Any, suite: Any) -> Any:
    orders_path = os.environ.pop("DW_UNITTEST_ORDERS", None)
    if not orders_path:
        return _plain_run(runner, suite)  # a run inside a test
    with open(orders_path, encoding="utf-8") as file:
        orders = json.load(file)
    if orders["files"] and type(suite) is unittest.TestSuite:
        suite = _selected(suite, orders)
    results: dict[str, dict[str, Any]] = {}
    calls = CallRecorder(orders)
    runner.failfast = False  # a failure that the base has too must not hide the other tests
    runner.resultclass = _recording(runner.resultclass, results, calls, orders)
    outcome = _plain_run(runner, suite)
    report = {"tests": list(results.values()), "stopped_early": outcome.shouldStop and orders["stop_early"]}
    report["callers"] = calls.callers
    with open(os.path.join(orders["reports"], f"tests-{os.getpid()}.json"), "w", encoding="utf-8") as file:
        file.write(json.dumps(report))
    return outcome


def _recording(base: Any, results: dict[str, dict[str, Any]], calls: Any, orders: Any) -> Any:
    class Recording(base):  # type: ignore[misc]
        def startTest(self, test: Any) -> None:
            results[test.id()] = _describe(test)
            self.began = time.perf_counter()
            super().startTest(test)
            calls.start()

        def stopTest(self, test: Any) -> None:
            calls.stop(test.id())
            super().stopTest(test)
            if test.id() in results:
                results[test.id()]["seconds"] = time.perf_counter() - self.began
            self.collect()

        def stopTestRun(self) -> None:
            self.collect()
            super().stopTestRun()

        taken = (0, 0, 0, 0, 0)

        def collect(self) -> None:
            lists = (
                self.skipped,
                self.expectedFailures,
                self.errors,
                self.failures,
                self.unexpectedSuccesses,
            )
            skipped, expected, errors, failures, surprises = (
                entries[self.taken[position] :] for position, entries in enumerate(lists)
            )
            self.taken = tuple(map(len, lists))  # type: ignore[assignment]
            for test, _ in skipped + expected:
                if not hasattr(test, "test_case"):  # one skipped subtest leaves the others running
                    results.setdefault(test.id(), _describe(test))["status"] = "skipped"
            for test, text in errors + failures + [(test, "UnexpectedSuccess") for test in surprises]:
                test = getattr(test, "test_case", test)
                _fail(results.setdefault(test.id(), _describe(test)), text)
                if orders["stop_early"] and test.id() not in orders["tolerated"]:
                    self.stop()

    return Recording


def _fail(result: dict[str, Any], text: str) -> None:
    if result["status"] == "failed":
        return
    frames = re.findall(r'^  File "(.+)", line (\d+)', text, re.MULTILINE)
    own = [int(line) for path, line in frames if os.path.abspath(path) == result["path"]]
    last = text.rpartition('\n  File "')[2].splitlines()[1:]
    error = "\n".join(line for line in last if not line.startswith("    ")) or text
    result.update(
        status="failed", error=error[:1000], detail=text[-3000:], failed_at=own[-1] if own else None
    )


def _describe(test: Any) -> dict[str, Any]:
    name = getattr(test, "_testMethodName", "")
    result = {
        "id": test.id(),
        "status": "passed",
        "path": _file_of(test),
        "defined_in": file_that_defines(type(test), name),
        "titles": [type(test).__name__, name],
    }
    if type(test).__module__ == "unittest.loader" or not name:  # a failed import or class set-up
        return dict(result, titles=[], whole_file=True)
    method = getattr(test, name, None)
    code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
    return dict(result, line=code.co_firstlineno if code and code.co_filename == result["path"] else None)


def _file_of(test: Any) -> str | None:
    if type(test).__module__ == "unittest.loader":  # the test's name is that of the module that failed
        relative = test._testMethodName.replace(".", os.sep) + ".py"
        paths = (os.path.abspath(os.path.join(folder, relative)) for folder in sys.path)
        return next(filter(os.path.isfile, paths), None)
    doctest = getattr(test, "_dt_test", None)
    module = sys.modules.get(type(test).__module__) if isinstance(test, unittest.TestCase) else None
    path = doctest.filename if doctest else getattr(module, "__file__", None)
    return os.path.abspath(path) if path else None


def _selected(suite: Any, orders: Any) -> unittest.TestSuite:
    rank = {path: position for position, path in enumerate(orders["files"])}
    ids = set(orders["ids"])

    def is_wanted(test: Any) -> bool:
        failed_to_load = type(test).__module__ == "unittest.loader"
        return not ids or test.id() in ids or failed_to_load or _file_of(test) in orders["whole_files"]

    chosen = [test for test in _flat(suite) if _file_of(test) in rank and is_wanted(test)]
    return unittest.TestSuite(sorted(chosen, key=lambda test: rank[str(_file_of(test))]))


def _flat(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from _flat(test)
        else:
            yield test


unittest.TextTestRunner.run = _run  # type: ignore[method-assign, assignment]
