"""What a proof is given."""

from dataclasses import dataclass

from donewell.gate.intent import Intent
from donewell.gate.lab import Lab
from donewell.gate.outcome import Outcome
from donewell.gate.verdict import Row
from donewell.project.change import Change
from donewell.project.config import Check


@dataclass(frozen=True)
class Suite:
    """A test check that reports test by test, with its whole run on the changed tree."""

    check: Check
    green: Outcome


@dataclass(frozen=True)
class Case:
    change: Change
    lab: Lab  # `project.trees.edit_tree` builds a tree, and `lab.on_tree` runs a suite on it
    suites: list[Suite]
    intent: Intent
    earlier: list[Row]  # the checks and proofs so far
    tier: int = 0
