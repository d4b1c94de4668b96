"""What a trial shows: each arm's figures, and the difference with its 95% interval.

Repeats of one task are alike, so the task is the unit: one difference for each, and an interval across them.
"""

from collections.abc import Callable
from statistics import fmean

import msgspec

from donewell.loop.intervals import interval
from donewell.loop.trials.running import Slot, Trial, Worked
from donewell.run.answers import Answer

RATES = ("pass_rate", "false_done")
_READINGS: dict[str, Callable[[Worked, bool], float | None]] = {
    "pass_rate": lambda worked, passed: passed,
    "false_done": lambda worked, passed: worked.says_done and not passed,
    "tokens": lambda worked, _: _tokens(worked.answer),
    "usd": lambda worked, _: None if worked.answer.usd is None else float(worked.answer.usd),
    "seconds": lambda worked, _: worked.answer.seconds,
}


class Contrast(msgspec.Struct, frozen=True):
    a: float
    b: float
    difference: float  # b less a
    interval: tuple[float, float] | None  # None with one task
    tasks: int

    @property
    def is_clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def contrast(by_task: list[tuple[float, float]], *, is_rate: bool) -> Contrast:
    a, b = (fmean(side) for side in zip(*by_task, strict=True))
    differences = [second - first for first, second in by_task]
    ends = None
    if differences[1:] and is_rate:
        # Three wins out of three have no spread, yet prove little. One imagined win and one loss add some.
        low, high = interval([*differences, 1, -1])
        ends = max(low, -1), min(high, 1)
    elif differences[1:]:
        ends = interval(differences)
    return Contrast(a, b, b - a, ends, len(by_task))


def contrasts(trial: Trial) -> dict[str, Contrast | None]:
    """Only whole pairs count. None: some figure is not known, and leaving it out would flatter its arm."""
    found: dict[str, Contrast | None] = {}
    for name, read in _READINGS.items():
        readings = [
            [[read(trial.worked[slot.name], trial.passed[slot.name]) for slot in pair] for pair in pairs]
            for pairs in _pairs_by_task(trial)
        ]
        by_task = [_means(pairs) for pairs in readings]
        known = [means for means in by_task if means]
        found[name] = contrast(known, is_rate=name in RATES) if known and all(by_task) else None
    return found


def _pairs_by_task(trial: Trial) -> list[list[list[Slot]]]:
    repeats = range(1, trial.design.repeats + 1)
    every = [[[Slot(task, n, arm) for arm in "ab"] for n in repeats] for task in trial.design.tasks.tasks]
    whole = ([pair for pair in pairs if all(slot.name in trial.passed for slot in pair)] for pairs in every)
    return [pairs for pairs in whole if pairs]


def _means(pairs: list[list[float | None]]) -> tuple[float, float] | None:
    if any(None in pair for pair in pairs):
        return None
    return fmean(pair[0] or 0 for pair in pairs), fmean(pair[1] or 0 for pair in pairs)


def _tokens(answer: Answer) -> int | None:
    return answer.tokens.total if answer.tokens and answer.is_counted else None
