"""Whole runs of the loop's own decision code, against an evaluator that is only a random number."""

from random import Random

from donewell.loop import noise

# Each is 100 ± 3 in some sense. They get the dice, and how many measurements there have been.
NOISES = {
    "normal": lambda dice, _: dice.gauss(100, 3),
    "uniform": lambda dice, _: dice.uniform(97, 103),
    "whole numbers": lambda dice, _: dice.randint(97, 103),
    "two values": lambda dice, _: dice.choice([97, 103]),
    "rare spikes": lambda dice, _: 103 if dice.random() < 0.22 else 100,
    "skewed": lambda dice, _: 97 + dice.expovariate(1 / 3),
    "drifting": lambda dice, count: dice.gauss(100 + 0.3 * count, 3),
    "every other one higher": lambda dice, count: dice.gauss(97 + 6 * (count % 2), 0.5),
}


def simulate(loop, seed, kind, gain):
    """Each attempt is truly `gain` higher than the baseline. Returns the verdicts, and the measurements taken."""
    dice, seen = Random(f"{kind} {gain} {seed}"), {}

    def measure(attempt):
        value = NOISES[kind](dice, sum(map(len, seen.values()))) + (gain if attempt else 0)
        seen.setdefault(attempt, []).append(value)
        return value

    baseline, verdicts = [measure(0) for _ in range(loop.evaluator.baseline_repeats)], []
    while len(verdicts) < (1 if gain else loop.max_iterations) and "accepted" not in verdicts:
        comparison = noise.compare(
            loop,
            first_look=measure(len(verdicts) + 1),
            best_scores=baseline,
            was_noisy=any(map(noise.varies, seen.values())),
            measure_candidate=lambda: measure(len(verdicts) + 1),
            measure_best=lambda: measure(0),
            coin=dice,
        )
        verdicts.append(comparison.verdict)
    return verdicts, sum(map(len, seen.values())) - len(baseline)
