"""Any other test command: JUnit files that it leaves in DW_REPORT_DIR, or else its exit code."""

import shlex

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult

SELECTS = False


def recognises(command: str, expanded: str) -> bool:
    return True


def prepare(launch: Launch) -> None:
    """A script often ends in pytest, which then reports test by test."""
    if "junit" not in launch.expanded + launch.environment.get("PYTEST_ADDOPTS", ""):
        report = shlex.quote(f"--junitxml={launch.reports / 'pytest.xml'}")
        launch.extend(
            "PYTEST_ADDOPTS", f"{report} -o junit_family=xunit1 --continue-on-collection-errors", " "
        )


def read(launch: Launch, log: str) -> list[TestResult] | None:
    return None
