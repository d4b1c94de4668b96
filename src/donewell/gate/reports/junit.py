"""Reads JUnit XML, which nearly every test runner can write."""

from pathlib import Path

from donewell.gate.launch import Launch, Unreadable
from donewell.gate.outcome import TestResult


def read_junit(launch: Launch, report: Path) -> list[TestResult]:
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(report).getroot()
    except ElementTree.ParseError as error:
        raise Unreadable(f"{report.name} is not valid XML ({error})") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise Unreadable(f"{report.name} is not a JUnit report: it starts with <{root.tag}>")
    results = []
    for case in root.iter("testcase"):
        group, name, line = case.get("classname", ""), case.get("name", ""), case.get("line", "")
        fault = next((child for child in case if child.tag in ("failure", "error")), None)
        detail = "" if fault is None else (fault.text or "").strip()
        message = "" if fault is None else fault.get("message") or detail.partition("\n")[0]
        results.append(
            TestResult(
                f"{group}::{name}" if group else name,
                "failed" if fault is not None else "passed" if case.find("skipped") is None else "skipped",
                launch.locate(case.get("file")),
                int(line) or None if line.isdigit() else None,
                [name.partition("[")[0]],
                error=detail.rpartition("\nE ")[2].strip() if message == "collection failure" else message,
                detail=detail,
                whole_file=message == "collection failure",
            )
        )
    return results
