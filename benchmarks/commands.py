"""Times every command and hook that runs no project tool, on a small and on a large repository.

    python benchmarks/commands.py [--files 100000] [--commits 10000] [--items 1000] [--rounds 7]

Each is timed in the middle of a plan's build. A figure is the median CPU time of the command and its
children, over that of `python -c pass` in the same rounds. On the large repository, 2 `git status` are taken
off first, as the budget allows. Exits 1 when a command is over the budget.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import donewell
from support.builds import PLAN_PATH, approved, build, planned
from support.repos import Sandbox

BUDGET = 10
DW = str(Path(sys.executable).with_name("dw"))
HOOK = [sys.executable, "-I", "-S", str(Path(donewell.__file__).parent / "hooks/entry.py")]
COMMANDS = [
    *("next", "status", "brief", "handoff", "recall triple", "backlog list"),
    *(f"check {PLAN_PATH}", "signatures calc.py", "guard explain ls", "propose --describe-only", "scrub"),
    *("models list", "lens security", "--help"),
]
HOOKS = {
    "session-start": {},
    "prompt": {},
    "stop": {},
    "pre-tool": {"tool_name": "Bash", "tool_input": {"command": "ls tests && git status"}},
    "lens": {"tool_name": "Agent", "tool_input": {"prompt": "Lens: security"}},
}


def add_history(box, files, commits):
    rows = ["blob\nmark :1\ndata 6\nA = 1\n"]
    for number in range(commits):
        rows.append(
            f"commit refs/heads/main\ncommitter T <t@example.invalid> {10**9 + number} +0000\ndata 5\nchore\n"
        )
        share = range(files) if number == 0 else ()
        rows += [f"M 644 :1 vendor/p{index // 500}/m{index}.py\n" for index in share]
        rows.append(f"M 644 inline log/{number % 50}.txt\ndata {len(str(number))}\n{number}\n")
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=box.root, input="".join(rows), text=True, check=True
    )
    box.git("reset", "-q", "--hard")


def add_past_items(box, count):
    box.dw("start", "reword a note", check=True)
    box.person("abandon", check=True)
    [journal] = (box.root / ".git/donewell/items").iterdir()
    for number in range(2, count + 1):
        journal.with_name(f"{number:03}-past-item.jsonl").write_bytes(journal.read_bytes())


def cpu_seconds(box, command, stdin):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=box.root, input=stdin, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(box, rounds, *, is_large):
    payload = {"session_id": "one", "cwd": str(box.root)}
    runs = {
        "python": ([sys.executable, "-c", "pass"], ""),
        "git": (["git", "--no-optional-locks", "status"], ""),
    }
    runs |= {f"dw {command}"[:30]: ([DW, *command.split()], "") for command in COMMANDS}
    runs |= {f"hook {name}": ([*HOOK, name], json.dumps(payload | more)) for name, more in HOOKS.items()}
    samples = {name: [] for name in runs}
    for _ in range(rounds + 1):
        for name, (command, stdin) in runs.items():
            samples[name].append(cpu_seconds(box, command, stdin))
    times = {name: statistics.median(values[1:]) for name, values in samples.items()}
    bare, git = times.pop("python"), times.pop("git")
    print(f"python {bare * 1000:.0f} ms, git status {git * 1000:.0f} ms", flush=True)
    return {name: max(0, seconds - 2 * git * is_large) / bare for name, seconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"files": 100_000, "commits": 10_000, "items": 1_000, "rounds": 7}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, columns = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = T\nemail = t@example.invalid\n")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        os.environ.clear()
        os.environ.update(HOME=home, TMPDIR=home, PATH=path)
        for is_large in (False, True):
            box = Sandbox(Path(home, "large" if is_large else "small"))
            if is_large:
                add_history(box, options.files, options.commits)
            planned(box, test="pytest tests")
            if is_large:
                add_past_items(box, options.items)
            approved(box, test="pytest tests")
            build(box)
            columns.append(measure(box, options.rounds, is_large=is_large))
    print(f"{'times bare Python':<32}{'small':>7}{'large':>7}")
    for name, small in columns[0].items():
        print(f"{name:<32}{small:>7.1f}{columns[1][name]:>7.1f}")
    return int(any(ratio > BUDGET for column in columns for ratio in column.values()))


if __name__ == "__main__":
    sys.exit(main())
