"""Times the gate, the Stop hook and start-up beside prek, lefthook and pre-commit.

    python benchmarks/gate.py REPOSITORY --edit FILE --breaking OLD NEW --passing OLD NEW [--rounds 5]

REPOSITORY has a committed `.dev-workflows.toml`, its dependencies installed, and a clean tree. The
peers, found on PATH, get the same commands as local hooks over all files. FILE is restored afterwards.
Each figure is the median wall time of interleaved rounds, after one round to warm every cache.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import donewell
from donewell.project.config import CONFIG_NAME, parse_config
from donewell.project.environment import project_environment
from donewell.project.repo import Repo

DW = str(Path(sys.executable).with_name("dw"))
HOOK = [sys.executable, "-I", "-S", str(Path(donewell.__file__).parent / "hooks/entry.py")]
TEN_STOPS = "same failing same failing passing same failing same passing same".split()  # noqa: SIM905


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.root = options.repository.resolve()
        self.file = self.root / options.edit
        self.original = self.file.read_text()
        self.counter = itertools.count(time.time_ns())
        self.environment = project_environment(Repo.around(self.root), "")
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        config = parse_config((self.root / CONFIG_NAME).read_text())
        self.commands = {check.name: check.command for check in config.checks_in("") if check.tier == 0}
        self.peers = self.configure_peers(Path(folder))

    def configure_peers(self, folder):
        shared = {"language": "system", "pass_filenames": False, "always_run": True}
        hooks = [{"id": name, "name": name, "entry": run, **shared} for name, run in self.commands.items()]
        (folder / "hooks.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
        jobs = {name: {"run": run} for name, run in self.commands.items()}
        (folder / "lefthook.json").write_text(json.dumps({"check": {"parallel": True, "commands": jobs}}))
        self.environment["LEFTHOOK_CONFIG"] = str(folder / "lefthook.json")
        options = ["run", "--all-files", "--config", str(folder / "hooks.yaml")]
        return {
            "prek": ["prek", *options],
            "pre-commit": ["pre-commit", *options],
            "lefthook": ["lefthook", "run", "check", "--no-auto-install", "--force"],
        }

    def edit(self, kind):
        """Every edit is new, so that no receipt answers for it."""
        if kind != "same":
            old, new = self.options.breaking if kind == "failing" else self.options.passing
            assert old in self.original, f"{old!r} is not in {self.file}"
            comment = "#" if self.file.suffix == ".py" else "//"
            text = self.original.replace(old, new, 1)
            self.file.write_text(f"{text}\n\n{comment} edit {next(self.counter)}\n")

    def time(self, command, *, fails=False, payload=None):
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True, input=payload or ""
        )
        seconds = time.perf_counter() - started
        failed = bool(done.returncode) or '"decision": "block"' in done.stdout
        assert fails is None or failed == fails, f"{command}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        return seconds

    def after(self, kind, command):
        def timed():
            self.edit(kind)
            return self.time(command, fails=kind == "failing")

        return timed

    def hook(self, event, session, **options):
        payload = json.dumps({"session_id": session, "cwd": str(self.root)})
        return self.time([*HOOK, event], payload=payload, **options)

    def ten_stops(self, peer=None):
        """A whole conversation. A stop that changed nothing follows whatever came before it."""
        self.file.write_text(self.original)
        session = str(next(self.counter))
        total = 0 if peer else self.hook("session-start", session)
        for kind in TEN_STOPS:
            total += 0 if peer else self.hook("prompt", session)
            self.edit(kind)
            total += self.time(peer, fails=None) if peer else self.hook("stop", session, fails=None)
        return total


def compare(title, contestants, rounds):
    samples = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, run in contestants.items():
            samples[name].append(run())
    medians = {name: statistics.median(times[1:]) for name, times in samples.items()}
    print(f"\n{title}")
    for name, seconds in medians.items():
        print(f"  {name:<28}{seconds * 1000:>9.0f} ms", flush=True)
    return medians


def budget(name, ratio, *, at_least=None, at_most=None):
    holds = ratio >= at_least if at_least else ratio <= at_most
    limit = f">= {at_least}" if at_least else f"<= {at_most}"
    print(f"  {'holds ' if holds else 'MISSED'} {name}: {ratio:.2f} (budget {limit})", flush=True)
    return holds


def start_up(bench, rounds):
    bench.time([DW, "gate"])
    bench.hook("session-start", "idle")
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "git status": ["git", "--no-optional-locks", "status"],
        **{f"dw {name}": [DW, name] for name in ("next", "status", "gate")},
    }
    runs = {name: bench.after("same", command) for name, command in commands.items()}
    times = compare("Start-up", runs | {"stop hook": lambda: bench.hook("stop", "idle")}, 6 * rounds)
    bare, allowance = times["python -c pass"], 2 * times["git status"]
    yield budget("idle stop, less 2 git status / python", (times["stop hook"] - allowance) / bare, at_most=4)
    allowance *= bench.options.large
    for name in ("dw next", "dw status", "dw gate"):
        yield budget(f"{name} / python", (times[name] - allowance) / bare, at_most=10)


def gates(bench, rounds):
    plain = ["sh", "-c", " && ".join(bench.commands.values())]
    times = compare("Nothing changed", contest(bench, "same", dw=[DW, "gate"]), rounds)
    yield budget("prek / dw", times["prek"] / times["dw"], at_least=20)
    times = compare("A broken test", contest(bench, "failing", dw=[DW, "gate", "--fail-fast"]), rounds)
    yield budget("prek / dw --fail-fast", times["prek"] / times["dw"], at_least=2)

    def without_proofs():  # only a person may go below the floor, so this one needs a terminal
        bench.edit("passing")
        ours, theirs = os.openpty()
        with open(ours, "rb"), open(theirs, "rb") as terminal:
            started = time.perf_counter()
            place = {"cwd": bench.root, "env": bench.environment}
            subprocess.run(
                [DW, "gate", "--tier", "0"], stdin=terminal, capture_output=True, check=True, **place
            )
            return time.perf_counter() - started

    runs = {"plain": bench.after("passing", plain), "dw, tier 0": without_proofs}
    times = compare("A passing change", runs | {"dw, tier 1": bench.after("passing", [DW, "gate"])}, rounds)
    yield budget("dw / plain", times["dw, tier 0"] / times["plain"], at_most=1)
    yield budget("dw with proofs / plain", times["dw, tier 1"] / times["plain"], at_most=1.5)


def contest(bench, kind, dw):
    return {name: bench.after(kind, command) for name, command in ({"dw": dw} | bench.peers).items()}


def stops(bench, rounds):
    runs = {
        name: lambda peer=peer: bench.ten_stops(peer) for name, peer in ({"dw": None} | bench.peers).items()
    }
    times = compare("Ten stops", runs, max(1, rounds // 3))
    yield budget("fastest peer / dw", min(times[name] for name in bench.peers) / times["dw"], at_least=2)


def main():
    parts = {"start-up": start_up, "gates": gates, "stops": stops}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--edit", required=True, metavar="FILE")
    parser.add_argument("--breaking", nargs=2, metavar=("OLD", "NEW"))
    parser.add_argument("--passing", nargs=2, metavar=("OLD", "NEW"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--large", action="store_true", help="at 100,000 files: allow 2 git status a command")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, folder)
        bench.time([DW, "init", "--yes"])
        try:
            results = [held for name in options.only for held in parts[name](bench, options.rounds)]
        finally:
            bench.file.write_text(bench.original)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
