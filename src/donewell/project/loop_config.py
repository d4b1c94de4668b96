"""The `[loop]` tables of the config file. `dw loop plan` checks what they say about the machine."""

import math
from decimal import Decimal
from typing import Annotated, Literal

import msgspec

from donewell.project.guard_config import Text
from donewell.project.models_config import HostName, check_amount

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Attempts = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Words = Annotated[list[Text], msgspec.Meta(min_length=1)]
LARGEST_SCORE = 1e100  # so that sums of squares stay finite


class Goal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: Text
    unit: Text
    direction: Literal["maximize", "minimize"]
    target: float
    description: Annotated[str, msgspec.Meta(max_length=10_000)] = ""

    def __post_init__(self) -> None:
        if not abs(self.target) < LARGEST_SCORE:
            raise ValueError("`target` must be a finite number")

    def gain(self, before: float, after: float) -> float:
        """Positive when `after` is the better score."""
        return after - before if self.direction == "maximize" else before - after


class Evaluator(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    argv: Words
    trusted_sha256: str
    required_checks: Words
    require_gate_verdict: Literal["pass"] = "pass"
    timeout_seconds: Seconds = 600
    baseline_repeats: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5
    max_pairs: Annotated[int, msgspec.Meta(ge=20, le=1000)] = 30

    def __post_init__(self) -> None:
        if 1 < self.baseline_repeats < 5:
            raise ValueError("`baseline_repeats` is 5 or more, or else 1 for a score that never varies")


class Loop(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    goal: Goal
    evaluator: Evaluator
    max_iterations: Attempts
    max_minutes: Annotated[float, msgspec.Meta(gt=0, le=1_000_000)]
    max_stagnant: Attempts
    min_improvement: float
    enabled: bool = False
    harness: HostName = "claude"
    tier: Annotated[int, msgspec.Meta(ge=0, le=3)] = 2
    max_paid_usd: Decimal = Decimal(0)
    agent_timeout_seconds: Seconds = 900
    width: Annotated[int, msgspec.Meta(ge=1, le=64)] = 1
    protected: list[Text] = []

    def __post_init__(self) -> None:
        check_amount("max_paid_usd", self.max_paid_usd)
        if not 0 < self.min_improvement < math.inf:
            raise ValueError("`min_improvement` must be a number above 0")
