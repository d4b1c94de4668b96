"""Rules for what test results cannot show."""

from collections.abc import Callable, Iterable

from donewell.project.change import Change
from donewell.project.findings import Finding

RULES: list[Callable[[Change], Iterable[Finding]]] = []


def inspect_change(change: Change) -> list[Finding]:
    return [found for rule in RULES for found in rule(change)]
