"""node:test, vitest, jest and mocha, through NODE_OPTIONS, so that they also work behind package scripts."""

import json
import re

from donewell.gate.launch import PROBES, Launch, Unreadable
from donewell.gate.outcome import TestResult
from donewell.gate.reports.jest import read_jest_report
from donewell.gate.reports.junit import read_junit
from donewell.gate.reports.probe import read_probe_reports

SELECTS = True
_BUILT_IN = re.compile(r"\b(node|tsx)\b[^;&|\n]*\s--test(?![\w-])")
_PACKAGED = re.compile(r"(?<![\w.:-])(vitest|jest|mocha)(\.[cm]?js)?(?![\w./:-])")
_OVERWRITE = re.compile(r"\bNODE_OPTIONS=(?!.{0,80}\$\W?NODE_OPTIONS)|\bbunx?\b.*--bun\b")


def recognises(command: str, expanded: str) -> bool:
    return bool(_BUILT_IN.search(expanded) or _PACKAGED.search(expanded)) and not _OVERWRITE.search(expanded)


def prepare(launch: Launch) -> None:
    launch.environment.setdefault("CI", "true")  # no watching, and no snapshot is written
    launch.environment.pop("NODE_TEST_CONTEXT", None)
    options = [f"--require {json.dumps(str(PROBES / 'for_node/preload.cjs'), ensure_ascii=False)}"]
    if _BUILT_IN.search(launch.expanded):
        # Node wants as many destinations as reporters, once there is more than one.
        options += [f"--test-reporter={(PROBES / 'for_node/reporter.mjs').as_uri()}"]
        options += ["--test-reporter-destination=stdout"]
        if "--test-reporter" not in launch.expanded:
            options += ["--test-reporter=spec"]
        if "--test-reporter-destination" not in launch.expanded:
            options += ["--test-reporter-destination=stdout"]
    launch.extend("NODE_OPTIONS", " ".join(options), " ")
    launch.write_orders("DW_ORDERS")


def read(launch: Launch, log: str) -> list[TestResult]:
    packaged = [
        test for path in sorted(launch.reports.glob("*.jest.json")) for test in read_jest_report(launch, path)
    ]
    packaged += [test for path in sorted(launch.reports.glob("*.xml")) for test in read_junit(launch, path)]
    if _BUILT_IN.search(launch.expanded):
        return packaged + read_probe_reports(launch)
    if not any(launch.reports.glob("tests-*")):
        raise Unreadable("the test runner ended without a report")
    return packaged
