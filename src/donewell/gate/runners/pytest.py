"""pytest, through a plugin that the environment loads, so that it also works behind make, uv or Poetry."""

import re

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult
from donewell.gate.reports.probe import read_probe_reports
from donewell.gate.runners.python_path import add_probe, keeps_python_path

SELECTS = True
_CALL = re.compile(r"(?<![\w.-])py\.?test(\.exe)?(?![\w./-])")


def recognises(command: str, expanded: str) -> bool:
    calls = (line for line in expanded.split("\n") if " install " not in line)
    return any(map(_CALL.search, calls)) and keeps_python_path(command, expanded)


def prepare(launch: Launch) -> None:
    add_probe(launch, "for_python")
    launch.extend("PYTEST_PLUGINS", "dw_pytest", ",")
    launch.write_orders("DW_ORDERS")


def read(launch: Launch, log: str) -> list[TestResult]:
    return read_probe_reports(launch)
