"""Measures `dw check` and `dw render` on large plans, beside bare Python.

    .venv/bin/python benchmarks/documents.py

Exits 1 when checking a 500-unit plan or refusing an oversized one is over the budget, or when cost grows
faster than the plan.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.repos import DW, Sandbox

BUDGET = 10
BUDGETED_UNITS = 500
SIZES = (5, BUDGETED_UNITS, 2_000)
MOST_GROWTH = 1.5  # in the cost of one more unit, from the middle size to the largest
ROUNDS = 9
PLAN = """---
donewell: 1
plan_schema: 2
title: Export every report
detail_level: standard
---

# Export every report

## Acceptance Criteria

{criteria}

## What We're NOT Doing

- Scheduled exports.

## Units

{units}
## Convention Compliance

The project has no rules in a CLAUDE.md or AGENTS.md.
"""
CRITERION = "- AC{0}: The export of report {0} has one row for each record that it shows."
UNIT = """### U{0} — Export report {0}

Files: `shop/reports/report{0}.py`, `tests/test_report{0}.py`

Stream the rows through `write_rows`, in the order of the page, and keep its **column names**.

Test scenarios:
- Two records give two rows (Covers AC{0})
- No record gives the header alone

Verify: `pytest tests/test_report{0}.py`
"""


def plan_of(units: int) -> str:
    numbers = range(1, units + 1)
    return PLAN.format(
        criteria="\n".join(map(CRITERION.format, numbers)), units="\n".join(map(UNIT.format, numbers))
    )


def cpu_seconds(command: list[str], folder: Path, exit_code: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == exit_code, done
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def times_bare(commands: dict[str, list[str]], folder: Path, exit_code: int = 0) -> dict[str, float]:
    """Each command's cost in bare Pythons, measured in turns so that load affects all alike."""
    ratios: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            bare = cpu_seconds([sys.executable, "-c", "pass"], folder, 0)
            ratios[name].append(cpu_seconds(command, folder, exit_code) / bare)
    return {name: statistics.median(values) for name, values in ratios.items()}


def measure(box: Sandbox, units: int) -> dict[str, float]:
    markdown, page = f"docs/plans/{units}-plan.md", f"docs/plans/{units}-page-plan.html"
    box.commit({markdown: plan_of(units)}).dw("render", markdown, "--to", page, check=True)
    commands = {
        "check Markdown": [*DW, "check", markdown],
        "check a page": [*DW, "check", page],
        "render": [*DW, "render", markdown, "--to", "preview.html"],
    }
    return times_bare(commands, box.root)


def growth(small: float, middle: float, large: float) -> float:
    first, second, third = SIZES
    return ((large - middle) / (third - second)) / ((middle - small) / (second - first))


def main() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder)
        costs = {units: measure(box, units) for units in SIZES}
        box.write({"huge-plan.md": plan_of(100_000).encode()})
        refusal = times_bare({"": [*DW, "check", "huge-plan.md"]}, box.root, exit_code=2)[""]
    print(f"{'units':<16}{''.join(f'{units:>9,}' for units in SIZES)}   growth (1 is linear)")
    growths = {name: growth(*(costs[units][name] for units in SIZES)) for name in costs[BUDGETED_UNITS]}
    for name, factor in growths.items():
        print(f"{name:<16}{''.join(f'{costs[units][name]:>8.1f}x' for units in SIZES)}{factor:>9.2f}")
    print(f"Refusing 100,000 units: {refusal:.1f}x")
    print(f"CPU time over that of bare Python, medians of {ROUNDS}. The budget is {BUDGET}x.")
    budgeted = [refusal, *(cost for name, cost in costs[BUDGETED_UNITS].items() if name != "render")]
    return int(max(budgeted) > BUDGET or max(growths.values()) > MOST_GROWTH)


if __name__ == "__main__":
    raise SystemExit(main())
