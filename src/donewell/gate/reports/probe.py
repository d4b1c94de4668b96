"""Reads the reports that Donewell's own probes write from inside a test runner."""

import json
from functools import cache

from donewell.gate.launch import Launch, Unreadable
from donewell.gate.outcome import TestResult


def read_probe_reports(launch: Launch) -> list[TestResult]:
    paths = [
        path for path in sorted(launch.reports.glob("tests-*.json")) if not path.name.endswith(".jest.json")
    ]
    if not paths:
        raise Unreadable("the test runner ended without a report")
    locate = cache(launch.locate)
    results = []
    for report in (json.loads(path.read_bytes()) for path in paths):
        if report.get("not_reached"):
            raise Unreadable(f"the run ended before {report['not_reached']} of its tests had run")
        launch.stopped_early |= bool(report.get("stopped_early"))
        launch.callers |= report.get("callers", {})
        for row in report["tests"]:
            row["path"] = locate(row.get("path"))
            if (home := locate(row.pop("defined_in", None))) not in (None, row["path"]):
                row["inherited_from"], row["line"] = home, None
            row.setdefault("id", " > ".join([row["path"] or "", *row["titles"]]))
            row["line"] = row.pop("failed_at", None) or row.get("line")
            results.append(TestResult(**row))
    return results
