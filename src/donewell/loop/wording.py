"""The loop's numbers and verdicts in words, for the person and for the next agent."""

from donewell.loop.noise import Comparison
from donewell.project.findings import counted
from donewell.project.loop_config import Loop


def amount(value: float | None) -> str:
    """Five significant digits, but every digit of a whole number."""
    if value is None:
        return "none"
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value + 0.0:,.5g}"


def roughly(value: float) -> str:
    """For a figure that noise has blurred."""
    return amount(float(f"{value:.3g}"))


def describe_comparison(comparison: Comparison, loop: Loop) -> str:
    gain, unit = comparison.gain, loop.goal.unit
    size = roughly(abs(gain)) if comparison.interval else amount(abs(gain))
    said = (
        f"{size} {unit} {'better' if gain > 0 else 'worse'} than the best" if gain else "the same as the best"
    )
    if comparison.interval:
        low, high = map(roughly, comparison.interval)
        said += f" (a gain of {low} to {high}, over {counted(comparison.pairs, 'pair')})"
    if comparison.verdict == "inconclusive":
        return f"{said}, which cannot be told from noise"
    is_too_small = comparison.verdict == "rejected" and gain > 0
    return f"{said}, and a gain counts from {amount(loop.min_improvement)}" if is_too_small else said
