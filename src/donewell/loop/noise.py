"""Decides whether a candidate is really better than the best so far.

Both are measured in pairs, in an order that a coin decides. If they are alike, each pair's gain is as likely
to be positive as negative, whatever the noise's shape and however the machine drifts. So betting on the sign
is a fair game, and the chance of ever turning a stake of 1 into W is at most 1/W (Ville's inequality). That
holds however often we look. A run's allowance of false alarms is split evenly among its attempts.
"""

import math
from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean, mean, pstdev
from typing import Literal

import msgspec

from donewell.loop.intervals import interval, margin
from donewell.project.loop_config import Loop

FALSE_ALARMS = 0.04  # of 5%. The rest is for an evaluator that only seemed exact
_MOST_STAKED = 0.95  # so that one unlucky pair is not the end
_EXACT_PAIRS = 2
_PAIRS_BEFORE_GIVING_UP = 4

Measure = Callable[[], float]
Verdict = Literal["accepted", "rejected", "inconclusive"]


class Comparison(msgspec.Struct, frozen=True):
    verdict: Verdict
    gain: float
    scores: list[float]  # the candidate's
    pairs: int = 0
    interval: tuple[float, float] | None = None  # of the gain, where it varied


def varies(scores: Sequence[float]) -> bool:
    return any(not math.isclose(score, scores[0], rel_tol=1e-12) for score in scores)


def reaches_target(loop: Loop, scores: Sequence[float]) -> bool:
    """A lucky mean is not enough: its whole interval must be there."""
    doubt = margin(scores) if varies(scores) else 0
    return loop.goal.gain(loop.goal.target, mean(scores)) >= doubt


def compare(
    loop: Loop,
    *,
    first_look: float,
    best_scores: Sequence[float],
    was_noisy: bool,
    measure_candidate: Measure,
    measure_best: Measure,
    coin: Random,
) -> Comparison:
    """`first_look` picked the candidate out, so it never counts as evidence for it."""
    spread = pstdev(best_scores)
    gain = loop.goal.gain(mean(best_scores), first_look)
    if was_noisy and not _is_enough(loop, gain + spread):  # the machine may be slower than it was
        gain = max(gain, loop.goal.gain(measure_best(), first_look))
    if not _is_enough(loop, gain + spread):
        is_unclear = _is_enough(loop, gain + 3 * spread)
        return Comparison("inconclusive" if is_unclear else "rejected", gain, [first_look])
    if loop.evaluator.baseline_repeats == 1:
        return Comparison("accepted", gain, [first_look])

    bet = _Bet(loop, gain, spread)
    ours: list[float] = []
    theirs: list[float] = []
    while True:
        for scores, measure in coin.sample([(ours, measure_candidate), (theirs, measure_best)], 2):
            scores.append(measure())
        bet.settle(loop.goal.gain(theirs[-1], ours[-1]))
        if was_noisy or varies([first_look, *ours]) or varies([*best_scores, *theirs]):
            if verdict := bet.verdict():
                return Comparison(verdict, mean(bet.gains), ours, len(ours), interval(bet.gains))
        elif len(ours) == _EXACT_PAIRS:
            return Comparison("accepted", gain, ours, len(ours))


class _Bet:
    def __init__(self, loop: Loop, expected_gain: float, spread: float) -> None:
        self.loop, self.expected_gain, self.spread = loop, expected_gain, spread
        self.gains: list[float] = []
        self.wealth = 1.0
        self.goal = loop.max_iterations / FALSE_ALARMS

    def settle(self, gain: float) -> None:
        """The stake rests on earlier pairs alone, and a loss is as large as the like win."""
        earlier = [self.expected_gain, *self.gains]
        expected = max(fmean(earlier), self.loop.min_improvement)
        deviation = math.hypot(pstdev(earlier), self.spread * math.sqrt(2 / len(earlier)))
        deviation = max(deviation, expected / 100)
        self.wealth *= 1 + _MOST_STAKED * math.tanh((expected / deviation) * (gain / deviation))
        self.gains.append(gain)

    def verdict(self) -> Verdict | None:
        """None: measure another pair. Giving up early can cost a real gain, but never lets in a false one."""
        if len(self.gains) < _PAIRS_BEFORE_GIVING_UP:
            return None
        if self.wealth >= self.goal and _is_enough(self.loop, mean(self.gains)):
            return "accepted"
        if not _is_enough(self.loop, interval(self.gains)[1]):
            return "rejected"
        pairs_left = self.loop.evaluator.max_pairs - len(self.gains)
        is_hopeless = self.wealth * (1 + _MOST_STAKED) ** pairs_left < self.goal
        return "inconclusive" if is_hopeless or not pairs_left or mean(self.gains) <= 0 else None


def _is_enough(loop: Loop, gain: float) -> bool:
    return gain >= loop.min_improvement or math.isclose(gain, loop.min_improvement)  # 0.3 - 0.2 < 0.1
