"""`bun test`, which writes JUnit when it is asked to."""

import re

from donewell.gate.launch import Launch
from donewell.gate.outcome import TestResult
from donewell.project.process import quote

SELECTS = False


def recognises(command: str, expanded: str) -> bool:
    """Only where options added to the command reach it: alone, or as a whole package script."""
    return (
        bool(re.fullmatch(r"(bun run [\w:.-]+\n)?bun test[^;&|<>\n]*", expanded))
        and "--reporter" not in expanded
    )


def prepare(launch: Launch) -> None:
    launch.environment.setdefault("CI", "true")  # no snapshot is written
    launch.command += f" --reporter=junit --reporter-outfile={quote(str(launch.reports / 'bun.xml'))}"


def read(launch: Launch, log: str) -> list[TestResult] | None:
    """The gate reads any JUnit file in the report folder. Bun writes none when it finds no test."""
    return None if (launch.reports / "bun.xml").exists() else []
