"""What `dw run` adds to a step, and the sandbox to a check. The host is a script that answers at once.

python benchmarks/run.py [FILES...]
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from donewell.models.spending import Ledger, plan_call
from donewell.project.config import parse_config
from donewell.project.process import run_command
from donewell.project.repo import Repo
from donewell.run.calling import Task, call_host
from donewell.run.driving import drive
from donewell.run.outlines import outline_ahead
from donewell.run.runs import Choices, new_run
from donewell.sandbox.checkouts import confinement_of

ROUNDS = 15
CONFIG = '[commands]\ntest = "true"\n[models.roles.default]\nbilling_mode = "local"\n'
RESULT = {"type": "result", "subtype": "success", "num_turns": 1, "result": "QUESTION: And now?"}


class Timer:
    """Stands where the display and the person would. Each round is an agent's step and the answer to it."""

    def __init__(self):
        self.starts = []

    def begins(self, step):
        self.starts.append(time.perf_counter())

    def ask(self, step):
        return "Go on" if len(self.starts) <= ROUNDS else None

    def clear(self, ledger, call):
        return ledger.decide(call)

    def checking(self):
        return nullcontext()

    def working(self, *_):
        pass

    answered = checked = working


def project(root, files):
    for number in range(files):
        path = root / f"src/part{number // 50}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def answer{number}(a, b):\n    total = a + b\n    return total * {number}\n")
    (root / ".dev-workflows.toml").write_text(CONFIG)
    for command in (
        "init -q -b main",
        "add -A",
        "-c user.name=a -c user.email=a@example.invalid commit -qm start",
    ):
        subprocess.run(["git", "-c", "gc.auto=0", *command.split()], cwd=root, check=True)
    return Repo.around(root)


def seconds_of(action, rounds=ROUNDS):
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return times


def measure(folder, files):
    run, timer = new_run(project(folder / f"project-{files}", files), "Fix the total", Choices()), Timer()
    time.sleep(1.1)  # git reads every file again while its index is no older than they are
    run.worktree.git("update-index", "--refresh")
    drive(run, Choices(), timer)
    steps = [later - earlier for earlier, later in itertools.pairwise(timer.starts)]

    repo, config = run.worktree, parse_config(CONFIG)
    ledger, confinement = Ledger(repo, "benchmark", config), confinement_of(repo)
    where = {"cwd": repo.root, "environment": dict(os.environ), "log": folder / "log", "seconds": 60}

    def write_tests():
        Path(repo.root, "src/part0/module0.py").write_text(f"def answer_{os.urandom(4).hex()}(): ...\n")
        call = plan_call(config, os.urandom(4).hex(), "test-writer", "claude")
        assert not call_host(repo, Task(prompt="go", role="test-writer"), ledger, call).failure

    host = statistics.median(seconds_of(lambda: run_command("claude", **where)))
    # A run does this while an agent plans. The test-writer waits for it only if the planning is quicker.
    (ahead,) = seconds_of(lambda: outline_ahead(repo).join(), 1)
    time.sleep(1.1)
    first, *later = seconds_of(write_tests, 6)
    inside = seconds_of(lambda: confinement.run(repo, confinement.access_to(repo), "claude", **where))
    figures = (
        statistics.median(steps),
        ahead + host,
        first,
        statistics.median(later),
        statistics.median(inside),
    )
    print(f"{files:>7,}", *(f"{seconds - host:>14.3f}" for seconds in figures))


def main():
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        (folder / "bin").mkdir()
        (folder / "bin/claude").write_text(f"#!/bin/sh\necho '{json.dumps(RESULT)}'\n")
        (folder / "bin/claude").chmod(0o755)
        path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ |= {"PATH": path, "HOME": str(folder / "home")}
        print(f"Median seconds above the host's own. Load: {os.getloadavg()[0]:.1f}")
        print(
            f"{'files':>7}",
            *(
                f"{name:>14}"
                for name in ("step + answer", "made ahead", "first outline", "later outline", "a check")
            ),
        )
        for files in [int(number) for number in sys.argv[1:]] or [100, 2_000, 20_000]:
            measure(folder, files)


if __name__ == "__main__":
    main()
