"""Confidence intervals for a mean, by Student's t."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean, stdev


def margin(values: Sequence[float]) -> float:
    """Half the width of the mean's 95% interval. It takes two values at least."""
    return _quantile(len(values) - 1) * stdev(values) / math.sqrt(len(values))


def interval(values: Sequence[float]) -> tuple[float, float]:
    mean, half = fmean(values), margin(values)
    return mean - half, mean + half


@cache
def _quantile(degrees: int) -> float:
    """With t = sqrt(degrees) * tan(angle), the density is cos(angle) ** (degrees - 1), up to a factor."""
    low, high = 0.0, math.pi / 2
    wanted = 0.95 * _cosine_integral(degrees - 1, high)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _cosine_integral(degrees - 1, middle) < wanted else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def _cosine_integral(power: int, angle: float) -> float:
    total = math.sin(angle) if power % 2 else angle
    for step in range(2 + power % 2, power + 1, 2):
        total = (math.cos(angle) ** (step - 1) * math.sin(angle) + (step - 1) * total) / step
    return total
