"""What a smoke test found, and the files in which it is kept."""

from pathlib import Path
from typing import Literal

import msgspec

from donewell.gate.verdict import Verdict
from donewell.project import store
from donewell.project.findings import Finding

FINDINGS_FILE, REPORT_FILE = "findings.md", "report.json"


class StageResult(msgspec.Struct, frozen=True):
    name: str
    status: Verdict | Literal["not reached"]
    seconds: float = 0


class Report(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    verdict: Verdict
    model: Literal["scripted", "real"]
    is_offline: bool  # the host ran in a network namespace with only loopback
    tracker: str | None
    stages: list[StageResult]
    findings: list[Finding]
    findings_file: str


def save(report: Report, folder: Path) -> None:
    rows = [f"| {stage.name} | {stage.status} | {stage.seconds:.1f} |" for stage in report.stages]
    blocks = [
        f"# Smoke test: {report.verdict}",
        f"Model: {report.model}. Tracker: {report.tracker or 'none'}.",
        "\n".join(["| Stage | Result | Seconds |", "|---|---|---|", *rows]),
        *([section(item) for item in report.findings] or ["No findings."]),
    ]
    (folder / FINDINGS_FILE).write_text("\n\n".join(blocks) + "\n", "utf-8")
    store.save(str(folder / REPORT_FILE), report)


def section(item: Finding) -> str:
    evidence = "\n".join(f"    {line}" for line in item.detail.splitlines())
    parts = [f"## {item.id} {item.level}: {item.rule}", item.message, evidence, item.remedy]
    return "\n\n".join(filter(None, parts))
