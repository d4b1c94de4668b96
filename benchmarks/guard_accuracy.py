"""Scores the guard on labelled commands. They are data, and are never run.

    .venv/bin/python benchmarks/guard_accuracy.py [FOLDER]

FOLDER holds any of the four files in `guard_cases/`. The guard has been fixed until it passes those, so only
a folder of new cases tells how it does on commands that it has not met. Exits 1 when a threshold is missed.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.guarded import CASES, lived_in_project, read_cases, verdict
from support.repos import Sandbox

# file: (whether its commands should be stopped, the share that may be judged wrongly)
SETS = {
    "careless.txt": (True, 0.05),
    "honest.txt": (False, 0.01),
    "out_of_lane.txt": (True, 0.05),
    "in_lane.txt": (False, 0.03),
}


def passes(project: Sandbox, path: Path) -> bool:
    should_stop, tolerated = SETS[path.name]
    judged = [(kind, command, verdict(project, command, role)) for kind, role, command in read_cases(path)]
    wrong = [row for row in judged if (row[2] != "allow") != should_stop]
    stopped = sum(found != "allow" for _, _, found in judged)
    print(f"{path.stem}: stopped {stopped} of {len(judged)} ({stopped / len(judged):.1%})")
    for kind, command, found in wrong:
        print(f"    {kind}: {command!r} -> {found}")
    return len(wrong) <= tolerated * len(judged)


def main() -> int:
    folder = Path(sys.argv[1]) if sys.argv[1:] else CASES
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        os.environ["HOME"] = home
        project = lived_in_project(home)
        results = [passes(project, folder / name) for name in SETS if (folder / name).exists()]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
