"""Times the commands and hooks that run no project tool, host or network call, on two sizes of repository.

    python benchmarks/commands.py [SCENE...] [--rounds 5] [--files 100000] [--commits 10000] [--items 1000]

Run it with the Python of an installed wheel. A scene uses commands in the order that a user would, and is
played once a round. A figure is the median CPU time of a command and its children, over that of
`python -c pass` run just before it. On the large repository, 2 `git status` are taken off first, as the
budget allows. `--files 0` leaves that repository out. Exits 1 when a command is over the budget.
"""

import argparse
import json
import os
import pty
import resource
import shlex
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from models import write_catalog

from donewell.hosts import HOSTS
from donewell.loop.places import Reach
from donewell.loop.state import Inputs, Started, Stood, new_run
from donewell.project.loop_config import Evaluator, Goal, Loop
from support.builds import PLAN, PLAN_PATH, build, report
from support.learnings import learning
from support.projects import ENTRY, break_add, calculator, fix_halve
from support.repos import Sandbox

BUDGET = 10
DW = [str(Path(sysconfig.get_path("scripts"), "dw"))]
BARE = [sys.executable, "-c", "pass"]
HOOKS = {
    "session-start": {},
    "prompt": {},
    "stop": {},
    "pre-tool": {"tool_name": "Bash", "tool_input": {"command": "ls tests && git status"}},
    "lens": {"tool_name": "Agent", "tool_input": {"prompt": "Lens: security"}},
}
FINDING = "## High\n- `calc.py:10` (confidence: 75) Callers expect a whole number.\n"


class Stopwatch:
    """Runs commands in one repository, and keeps what each cost."""

    def __init__(self, box):
        self.box = box
        self.samples = defaultdict(list)
        self.terminal = pty.openpty()[1]

    def dw(self, line, note="", *, text="", person=False, exits=0):
        """Returns what the command printed. Its name in the table is the line, or else the note."""
        stdin = {"stdin": self.terminal} if person else {"input": text}
        return self.time(f"dw {note or line}", [*DW, *shlex.split(line)], exits, **stdin)

    def hook(self, event, payload, note=""):
        payload = json.dumps({"session_id": "one", "cwd": str(self.box.root)} | payload)
        self.time(f"hook {event}{note}", [sys.executable, "-I", "-S", ENTRY, event], input=payload)

    def time(self, name, command, exits=0, **stdin):
        bare, _ = self._run(BARE, 0)
        seconds, printed = self._run(command, exits, **stdin)
        self.samples[name].append((seconds, bare))
        return printed.strip()

    def figures(self, *, is_large):
        ratios = {
            name: statistics.median(seconds / bare for seconds, bare in samples)
            for name, samples in self.samples.items()
        }
        git = ratios.pop("git status")
        print(f"`git status` costs {git:.1f} times bare Python", flush=True)
        if commit := ratios.pop("git commit --all", None):
            print(f"`git commit --all` costs {commit:.1f} times bare Python", flush=True)
        return {name: max(0, ratio - 2 * git * is_large) for name, ratio in ratios.items()}

    def _run(self, command, exits, **stdin):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, cwd=self.box.root, capture_output=True, text=True, timeout=60, **stdin)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert done.returncode == exits, (command, done.returncode, done.stdout, done.stderr)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def setting_up(box, watch):
    box.write({".dev-workflows.toml": None})
    watch.dw("init --yes")
    for host in HOSTS:
        with tempfile.TemporaryDirectory() as folder:
            watch.dw(f"install {host} --to {folder}", f"install {host} --to")
    for line in ("--help", "scrub", "lens security", "guard explain ls", "trial --dry-run"):
        watch.dw(line)


def small_change(box, watch):
    watch.dw("start 'Fix the rounding in halve'", "start, tier 1")
    watch.dw("ask 'Is 1.5 right?'", "ask")
    watch.dw("answer Yes", "answer", person=True)
    for line in ("pause", "resume", "tier 1"):
        watch.dw(line, person=True)
    break_add(box)
    watch.dw("restore calc.py", "restore")
    finding = break_add(box).dw_json("done", "-m", "fix: keep the half")["gate"]["findings"][0]["id"]
    watch.dw(f"waive {finding} --reason known", "waive", person=True)
    fix_halve(box.replace("calc.py", "a - b", "a + b"))
    box.dw("done", "-m", "fix: keep the half", check=True)
    watch.dw("reopen gate", person=True)
    box.dw("done", check=True)
    watch.dw("approve", "approve, the go", person=True)
    break_add(box)
    watch.time("git commit --all", ["git", "commit", "--all", "--message", "fix: subtract"])


def feature(box, watch):
    watch.dw("backlog add 'Add an export command'", "backlog add")
    item = watch.dw("backlog next").partition(":")[0]
    watch.dw(f"start {item}", "start, tier 2")
    box.dw("ask", "As CSV?", check=True)
    box.person("answer", "Yes", check=True)
    watch.dw("done", "done, the questions")
    watch.dw("done", "done, a document", exits=1)
    watch.dw("abandon", person=True)


def building(box, watch):
    box.write({PLAN_PATH: PLAN})
    watch.dw("execute")
    watch.dw("approve", "approve, a plan", person=True)
    box.dw("done", check=True)
    build(box)
    for line in ("next", "status", "status --json", "brief", "handoff", "backlog list", "signatures calc.py"):
        watch.dw(line)
    watch.dw("status --html ../status.html", "status --html")
    watch.dw("propose --describe-only")
    watch.hook("pre-tool", HOOKS["pre-tool"], ", a step's first")
    for event, payload in HOOKS.items():
        watch.hook(event, payload)
    watch.dw("reply test-writer", "reply", text=report())
    box.person("abandon", check=True)


def documents(box, watch):
    for kind in ("brainstorm", "spec", "plan", "solution"):
        watch.dw(f"new {kind} Cubes", f"new {kind}")
    research = watch.dw("new research Sums", "new research")
    box.write({research: "---\nkind: research\n---\n# Sums\n\nThey are in `calc.py:1`.\n"})
    watch.dw("research find sums", "research find")
    watch.dw(f"research follow-up {research} Why", "research follow-up")
    watch.dw(f"research link {research}", "research link", exits=1)
    box.write({"docs/solutions/general/draft.md": learning("Halves are lost", "1 is not 1.5")})
    watch.dw("learn docs/solutions/general/draft.md", "learn")
    watch.dw("recall halves", "recall")
    box.write({PLAN_PATH: PLAN})
    watch.dw(f"check {PLAN_PATH}", "check")
    watch.dw(f"review plan {PLAN_PATH}", "review plan")
    page = watch.dw(f"render {PLAN_PATH}", "render")
    watch.dw(f"render {page} --edit", "render --edit")


def reviewing(box, watch):
    fix_halve(box)
    watch.dw("review")
    watch.dw("review run error-handling --no-gate", "review run --no-gate")
    box.dw("reply", "reviewer", "--lens", "error-handling", input=FINDING, check=True)
    [finding] = json.loads(watch.dw("review merge --json", "review merge"))["findings"]
    watch.dw("review fix all", "review fix")
    watch.dw(f"review accept {finding['id']} --reason known", "review accept", exits=3)
    box.dw("simplify", check=True)
    break_add(box)
    watch.dw("simplify --undo")


def services(box, watch):
    watch.dw("tracker give ABC-1 --title Cubes", "tracker give", text="- [ ] Cubes work.")
    watch.dw("tracker connect linear", "tracker connect", exits=3)
    watch.dw("tracker disconnect")
    watch.dw("tracker forget ABC-1", "tracker forget")
    with tempfile.TemporaryDirectory() as folder:
        write_catalog(50, folder)
        watch.dw(f"models list --cache-dir {folder}", "models list")
        task = """--role planner --providers provider1 --tokens '{"input": 9000}' --budget-usd 20"""
        watch.dw(f"models route --cache-dir {folder} {task}", "models route", exits=1)
    watch.dw("models roles")
    watch.dw("models spent")
    watch.dw("models confirm anthropic --balance 9", "models confirm", person=True)
    loop = Loop(Goal("speed", "ms", "minimize", 1), Evaluator(["true"], "", ["test"]), 5, 5, 5, 1)
    run = new_run(
        box.repo,
        Started(".dev-workflows.toml", loop, Inputs("", "", box.git("rev-parse", "HEAD"), {}), Reach()),
    )
    run.note(Stood("exhausted", 1))
    watch.dw(f"loop stop --run {run.id}", "loop stop")
    watch.dw(f"loop status --run {run.id}", "loop status")


SCENES = {
    scene.__name__: scene
    for scene in (setting_up, small_change, feature, building, documents, reviewing, services)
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


def measure(box, options, *, is_large):
    if is_large:
        add_history(box, options.files, options.commits)
    calculator(box, test="pytest tests").dw("init", "--yes", check=True)
    if is_large:
        add_past_items(box, options.items)
    watch, start = Stopwatch(box), box.git("rev-parse", "HEAD")
    decided = (decisions := box.root / ".git/donewell/decisions.jsonl").read_bytes()
    for _ in range(options.rounds):
        for name in options.scenes or SCENES:
            watch.time("git status", ["git", "--no-optional-locks", "status"])
            SCENES[name](box, watch)
            box.git("checkout", "-q", "--force", "-B", "main", start)
            box.git("clean", "-q", "--force", "-d", "-x")
            decisions.write_bytes(decided)  # an approval or a waiver would outlast its scene
    return watch.figures(is_large=is_large)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    for name, default in {"files": 100_000, "commits": 10_000, "items": 1_000, "rounds": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    sizes = ["small", "large"] if options.files else ["small"]
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = T\nemail = t@example.invalid\n[gc]\nauto = 0\n")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        os.environ.clear()
        os.environ.update(HOME=home, TMPDIR=home, PATH=path)
        columns = [measure(Sandbox(Path(home, size)), options, is_large=size == "large") for size in sizes]
    print(f"{'times bare Python':<32}{''.join(f'{size:>7}' for size in sizes)}")
    for name in columns[0]:
        print(f"{name:<32}{''.join(f'{column[name]:>7.1f}' for column in columns)}")
    return int(any(ratio > BUDGET for column in columns for ratio in column.values()))


if __name__ == "__main__":
    sys.exit(main())
