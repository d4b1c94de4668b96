"""The lowest tier that an ask or a change may have, and why.

A cached gate needs only `Floor`, so the rules load on first use.
"""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from donewell.project.change import Change

_MOST_REASONS = 6


class Floor(msgspec.Struct, frozen=True):
    tier: int
    reasons: list[str]  # never empty; the weightiest first
    risks: list[str]  # the triggers that call for a security review


class Signal(NamedTuple):
    """One thing seen, and the tier that it calls for."""

    tier: int
    reason: str
    risk: str | None = None


def floor_of_ask(ask: str, at_least: int = 0) -> Floor:
    """Where the tier is `at_least` 2 anyway, 0 is not told from 1, which saves time."""
    from donewell.gate.tiers.ask import signals_in_ask

    return _floor(signals_in_ask(ask, at_least))


def floor_of_change(change: Change) -> Floor:
    from donewell.gate.tiers.diff import signals_in_change

    return _floor(signals_in_change(change))


def _floor(signals: Iterable[Signal]) -> Floor:
    ranked = sorted(signals, key=lambda signal: (-signal.tier, not signal.risk))
    tier = ranked[0].tier
    reasons = dict.fromkeys(signal.reason for signal in ranked if signal.tier == tier or signal.risk)
    risks = dict.fromkeys(signal.risk for signal in ranked if signal.risk)
    return Floor(tier, list(reasons)[:_MOST_REASONS], list(risks))
