"""The score curve of a run, as inline SVG that takes its colours from the page."""

import math

from markupsafe import Markup

from donewell.documents.html.shell import lines
from donewell.loop.state import Attempt, Run
from donewell.loop.summary import spread_of
from donewell.loop.wording import amount

_WIDTH, _HEIGHT = 640, 300
_RIGHT, _TOP, _BOTTOM = 624, 18, 240
_UNSCORED = 262  # the row for attempts that never reached the evaluator
_TEXT = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>')
_LINE = Markup('<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>')


def score_chart(run: Run) -> Markup:
    return _Chart(run).draw() if run.best else Markup()


class _Chart:
    def __init__(self, run: Run) -> None:
        self.run, self.attempts = run, [each for each in run.attempts.values() if each.result]
        values = [run.loop.goal.target]
        for attempt in self.attempts:
            if (score := run.score_of(attempt)) is not None:
                values += [score - spread_of(attempt), score + spread_of(attempt)]
        self.ticks = _round_numbers_around(min(values), max(values))
        self.left = 20 + 11 * max(4, *(len(amount(tick)) for tick in self.ticks))
        self.last = max(attempt.number for attempt in self.attempts)

    def draw(self) -> Markup:
        goal = self.run.loop.goal
        parts = []
        for tick in self.ticks:
            y = self._y(tick)
            parts += [self._across("grid", y), _TEXT.format(self.left - 8, y + 4, "end", amount(tick))]
        for number in range(0, self.last + 1, math.ceil((self.last + 1) / 12)):
            parts.append(_TEXT.format(self._x(number), _HEIGHT - 6, "middle", number))
        y = self._y(goal.target)
        parts += [self._across("target", y), _TEXT.format(self.left + 6, y - 6, "start", "target")]
        if any(self.run.score_of(attempt) is None for attempt in self.attempts):
            parts.append(_TEXT.format(self.left - 8, _UNSCORED + 4, "end", "none"))
        parts += [self._best_so_far(), *map(self._mark, self.attempts)]
        return Markup(
            '<figure class="chart"><svg viewBox="0 0 {} {}" role="img" aria-label="{}">\n{}\n</svg>\n'
            "<figcaption>{}, by attempt; 0 is the baseline. The line is the best so far. Filled: accepted. "
            "Hollow: rejected. Dashed: inconclusive. A cross was rejected with no score, and a bar is one "
            "standard deviation each way.</figcaption></figure>"
        ).format(_WIDTH, _HEIGHT, "The score of each attempt", lines(parts), f"{goal.name} in {goal.unit}")

    def _best_so_far(self) -> Markup:
        winners = [attempt for attempt in self.attempts if attempt.result in ("baseline", "accepted")]
        first, *rest = [(self._x(each.number), self._y(self.run.score_of(each) or 0)) for each in winners]
        steps = "".join(f"H{x:.1f}V{y:.1f}" for x, y in rest)
        return Markup('<path class="best" d="M{:.1f} {:.1f}{}H{}"/>').format(*first, steps, _RIGHT)

    def _mark(self, attempt: Attempt) -> Markup:
        x, score, spread = self._x(attempt.number), self.run.score_of(attempt), spread_of(attempt)
        if score is None:
            return Markup('<path class="cross" d="M{:.1f} {}l8 8m0 -8l-8 8"/>').format(x - 4, _UNSCORED - 4)
        bar = _LINE.format("bar", x, self._y(score - spread), x, self._y(score + spread))
        dot = Markup('<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>')
        title = f"{attempt.number}: {amount(score)}, {attempt.result}"
        return bar + dot.format(attempt.result, x, self._y(score), 6 if self.last < 40 else 3, title)

    def _across(self, kind: str, y: float) -> Markup:
        return _LINE.format(kind, self.left, y, _RIGHT, y)

    def _x(self, number: int) -> float:
        return self.left + (_RIGHT - self.left) * (number + 0.5) / (self.last + 1)

    def _y(self, value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def _round_numbers_around(low: float, high: float) -> list[float]:
    rough = max((high - low) / 5, abs(high) / 10_000, 1e-100) if high or low else 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]
