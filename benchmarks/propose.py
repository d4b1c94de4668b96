"""Measures `dw propose --describe-only` beside bare Python and the git commands that it cannot do without.

    .venv/bin/python benchmarks/propose.py

Figures are medians of CPU time, taken in turns. Exits 1 when a case is over its budget or the size limit.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from recall import cpu_seconds

from support.repos import DW, Sandbox

BUDGET = 10
LONGEST_BODY = 65_536
CASES = ((1, 1), (50, 5), (5_000, 50))  # files and commits
ROUNDS = 9


def branch_with(files: int, commits: int, folder: Path) -> Sandbox:
    names = [f"src/part{number % 40}/module{number}.py" for number in range(files)]
    box = Sandbox(folder).commit({name: f"NAME = {name!r}\n" + "x = 1\n" * 40 for name in names})
    box.git("config", "gc.auto", "0")
    box.git("remote", "add", "origin", str(folder))
    box.git("fetch", "-q")
    box.git("switch", "-qc", "topic")
    for unit in range(commits):
        edits = {name: box.read(name) + "y = 2\n" * 5 for name in names[unit::commits]}
        box.commit(edits, f"feat(core): U{unit} change a part\n\nDeviation (U{unit}): took way {unit}")
    return box


def main() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    arguments = ["propose", "--describe-only", "--json", "--why", "Because the old way was slow."]
    commands = {
        "bare": [sys.executable, "-c", "pass"],
        "status": ["git", "status", "--porcelain"],
        "diff": ["git", "diff", "--numstat", "main", "topic"],
        "dw": [*DW, *arguments],
    }
    print(f"{'files':>6}{'bare Python':>13}{'git':>9}{'dw':>9}{'less git':>10}{'body':>8}")
    is_within = True
    for files, commits in CASES:
        with tempfile.TemporaryDirectory() as folder:
            box = branch_with(files, commits, Path(folder))
            length = len(json.loads(box.dw(*arguments).stdout)["body"])
            rounds = [
                [cpu_seconds(command, box.root) for command in commands.values()] for _ in range(ROUNDS)
            ]
        bare, status, diff, dw = (1000 * statistics.median(taken) for taken in zip(*rounds, strict=True))
        git = status + diff
        print(f"{files:>6,}{bare:>10.0f} ms{git:>6.0f} ms{dw:>6.0f} ms{(dw - git) / bare:>9.1f}x{length:>8,}")
        is_within &= dw - git <= BUDGET * bare and length <= LONGEST_BODY
    return 0 if is_within else 1


if __name__ == "__main__":
    sys.exit(main())
