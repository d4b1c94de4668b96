"""Measures the review commands that run no project tool, beside bare Python.

    .venv/bin/python benchmarks/review.py

Exits 1 when a command passes its budget on the small or the feature-sized change. On 1,000 files,
git's own diff takes up the budget, so those rows only show that cost grows no faster than the job.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from recall import cpu_seconds

from support.repos import DW, Sandbox

BUDGET = 10
ROUNDS = 7
REVIEWERS = 4
# name: changed files, and findings from each reviewer
SIZES = {"small": (1, 2), "feature": (15, 10), "wide": (1_000, 10), "huge": (1_000, 1_000)}
MODULE = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(25))


def project_with(files: int, findings: int, folder: Path) -> tuple[Path, list[str]]:
    """A repository with a change, and the files that hold its reviewers' replies."""
    paths = [f"src/part{number % 20}/module{number}.py" for number in range(files)]
    box = Sandbox(folder / "project").commit(dict.fromkeys(paths, MODULE))
    box.write({path: MODULE.replace("value + 7", f"int(value) - {n}") for n, path in enumerate(paths)})
    replies = [folder / f"reviewer{number}.md" for number in range(REVIEWERS)]
    for offset, reply in enumerate(replies, 1):
        places = (f"{paths[n * offset % files]}:{n % 90 + 1}" for n in range(findings))
        bullets = (f"- `{place}` (confidence: 75) {'It fails on empty input. ' * 8}\n" for place in places)
        reply.write_text("## High\n" + "".join(bullets))
    return box.root, [str(reply) for reply in replies]


def main() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{'change':<9}{'files':>6}{'bullets':>9}{'bare':>8}{'ledger':>19}{'run':>19}{'merge':>19}")
    is_over = False
    for name, (files, findings) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            root, replies = project_with(files, findings, Path(folder))
            commands = [
                [sys.executable, "-c", "pass"],
                [*DW, "review"],
                [*DW, "review", "run", "--no-gate"],
                [*DW, "review", "merge", *replies],
            ]
            rounds = [[cpu_seconds(command, root) for command in commands] for _ in range(ROUNDS)]
        bare, *costs = map(statistics.median, zip(*rounds, strict=True))
        cells = "".join(f"{f'{cost * 1000:,.0f} ms, {cost / bare:.1f}x':>19}" for cost in costs)
        print(f"{name:<9}{files:>6,}{findings * REVIEWERS:>9,}{bare * 1000:>5.0f} ms{cells}")
        is_over |= files < 1_000 and max(costs) > BUDGET * bare
    print(f"CPU time, git's included, medians of {ROUNDS}. The budget is {BUDGET}x.")
    return int(is_over)


if __name__ == "__main__":
    raise SystemExit(main())
