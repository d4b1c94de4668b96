"""unittest, and Django's runner, which is built on it."""

import re

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult
from donewell.gate.reports.probe import read_probe_reports
from donewell.gate.runners.python_path import add_probe, keeps_python_path

SELECTS = True
_CALL = re.compile(r"-m\s*unittest\b|(\bmanage\.py|\bdjango-admin|-m\s*django)\s+test\b")


def recognises(command: str, expanded: str) -> bool:
    return bool(_CALL.search(expanded)) and keeps_python_path(command, expanded)


def prepare(launch: Launch) -> None:
    add_probe(launch, "for_python")
    add_probe(launch, "site")
    launch.write_orders("DW_UNITTEST_ORDERS")


def read(launch: Launch, log: str) -> list[TestResult]:
    return read_probe_reports(launch)
