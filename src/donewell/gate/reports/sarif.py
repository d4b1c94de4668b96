"""Reads SARIF 2.1, the usual report of linters and security scanners."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from donewell.gate.launch import Launch, Unreadable
from donewell.gate.outcome import Diagnostic


def read_sarif(launch: Launch, report: Path) -> list[Diagnostic]:
    runs = json.loads(report.read_bytes())["runs"]
    if any(call.get("executionSuccessful") is False for run in runs for call in run.get("invocations", [])):
        raise Unreadable(f"{report.name} says that the tool did not finish")
    return [
        _diagnostic(launch, result)
        for run in runs
        for result in run.get("results") or []
        if not result.get("suppressions") and result.get("kind", "fail") == "fail"
    ]


def _diagnostic(launch: Launch, result: Any) -> Diagnostic:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    path = unquote(urlparse(place.get("artifactLocation", {}).get("uri", "")).path)
    return Diagnostic(
        launch.locate(path) or launch.locate(path.lstrip("/")) or path,
        place.get("region", {}).get("startLine"),
        result["message"].get("text", ""),
        result.get("ruleId", ""),
        is_warning=result.get("level", "warning") != "error",
    )
