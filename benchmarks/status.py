"""CPU time of `dw status` beside bare Python, with no past item and with 1,000."""

import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from donewell.flow import events
from donewell.flow.items import open_item, record
from donewell.flow.parallel import backlog
from donewell.flow.starting import start
from donewell.project.repo import Repo
from donewell.selftest.demo import example_repository
from donewell.selftest.scratch import scratch_home

DW = [sys.executable, "-m", "donewell"]
ROUNDS = 15


def cpu_seconds(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(title: str, repo: Repo) -> None:
    commands = {
        "python": [sys.executable, "-c", "pass"],
        "status": [*DW, "status"],
        "--json": [*DW, "status", "--json"],
        "--html": [*DW, "status", "--html", "../status.html"],
    }
    rounds = [[cpu_seconds(command, repo.root) for command in commands.values()] for _ in range(ROUNDS)]
    medians = dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    cells = (f"{name} {cpu * 1000:.0f} ms ({cpu / medians['python']:.1f}x)" for name, cpu in medians.items())
    print(f"{title:<34}{'  '.join(cells)}", flush=True)


def add_past_items(repo: Repo, count: int) -> None:
    item = open_item(repo)
    assert item
    record(repo, item, events.Finished())
    journal = Path(repo.shared_state("items", f"{item.id}.jsonl"))
    for number in range(2, count + 1):
        shutil.copy(journal, journal.with_name(f"{number:03}-past.jsonl"))


with scratch_home("dw-bench-") as home:
    repo = example_repository(home)
    start(repo, "Fix the uptime label")
    measure("one open item", repo)
    add_past_items(repo, 1_000)
    start(repo, "Fix the footer")
    measure("and 1,000 past items", repo)
    for number in range(3):
        subprocess.run(
            [*DW, "start", "--worktree", f"Fix label {number}"],
            cwd=repo.root,
            check=True,
            capture_output=True,
        )
    for number in range(20):
        backlog.add(repo, f"Add chart {number}")
    measure("and 3 more worktrees, 20 queued", repo)
