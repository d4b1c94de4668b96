"""One run of a check, as a test runner's adapter sees it."""

import json
import os
from pathlib import Path
from typing import Protocol

import msgspec

from donewell.gate.outcome import Selection, TestResult

PROBES = Path(__file__).parent / "probes"


class Unreadable(Exception):
    """A report that should be there is absent, damaged or cut short."""


class Launch(msgspec.Struct):
    command: str
    expanded: str  # with the scripts and recipes that it leads to
    root: Path  # of the tree that is being checked
    cwd: Path
    environment: dict[str, str]
    reports: Path
    selection: Selection | None = None
    stop_early: bool = False  # at the first failure of a test that is not `tolerated`
    tolerated: list[str] = []
    record_calls: bool = False
    stopped_early: bool = False
    callers: dict[str, list[str]] = {}

    def extend(self, variable: str, value: str, separator: str) -> None:
        self.environment[variable] = separator.join(filter(None, [value, self.environment.get(variable)]))

    def write_orders(self, variable: str) -> None:
        """Tell a probe inside the runner what to select, and where to report."""
        selection = self.selection or Selection([])
        orders = {
            "reports": str(self.reports),
            "files": [str(self.root / path) for path in selection.files],
            "ids": selection.ids,
            "whole_files": [str(self.root / path) for path in selection.whole_files],
            "root": str(self.root),
            "record_calls": self.record_calls,
            "stop_early": self.stop_early,
            "tolerated": self.tolerated,
        }
        (self.reports / "orders").write_text(json.dumps(orders), encoding="utf-8")
        self.environment[variable] = str(self.reports / "orders")

    def locate(self, path: str | None) -> str | None:
        """A path as a tool printed it, from the repository's root. None if it is no file in the tree."""
        for folder in (self.cwd, self.root) if path else ():
            candidate = Path(os.path.normpath(folder / str(path)))
            if candidate.is_relative_to(self.root) and os.path.isfile(candidate):
                return candidate.relative_to(self.root).as_posix()
        return None


class Runner(Protocol):
    """A module that knows one test runner."""

    SELECTS: bool  # can it run part of the suite?

    def recognises(self, command: str, expanded: str) -> bool: ...

    def prepare(self, launch: Launch) -> None:
        """Adjust the command and its environment, so that it reports test by test."""

    def read(self, launch: Launch, log: str) -> list[TestResult] | None:
        """The results, or None when only the exit code can tell."""
