"""Reads the JSON report that jest and vitest share."""

import json
from pathlib import Path

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult


def read_jest_report(launch: Launch, report: Path) -> list[TestResult]:
    results = []
    for file in json.loads(report.read_bytes())["testResults"]:
        path = launch.locate(file["name"])
        tests = file.get("assertionResults") or []
        for test in tests:
            titles = [*filter(None, test["ancestorTitles"]), test["title"]]
            detail = "\n".join(test.get("failureMessages") or [])
            results.append(
                TestResult(
                    " > ".join([path or file["name"], *titles]),
                    test["status"] if test["status"] in ("passed", "failed") else "skipped",
                    path,
                    (test.get("location") or {}).get("line"),
                    titles,
                    (test.get("duration") or 0) / 1000,
                    error=_without_stack(detail),
                    detail=detail,
                )
            )
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            detail = (file.get("message") or "").replace("● Test suite failed to run", "").strip()
            error = _without_stack(detail).partition("\n\n")[0]
            results.append(
                TestResult(path or file["name"], "failed", path, error=error, detail=detail, whole_file=True)
            )
    return results


def _without_stack(text: str) -> str:
    return text.partition("\n    at ")[0].strip()
