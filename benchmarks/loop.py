"""Measures the goal loop. It needs what `make test-hosts` installs, except for `noise`.

python benchmarks/loop.py noise [RUNS]    false alarms and power, from the loop's own decision code
python benchmarks/loop.py whole [RUNS]    the same from whole runs, with git, the sandbox and the gate
python benchmarks/loop.py width [SECONDS] four attempts on Claude Code, whose scripted model waits that long
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
os.environ["PATH"] += f"{os.pathsep}{ROOT / '.tools' / 'node_modules' / '.bin'}"

from support import loops  # noqa: E402
from support.noise import NOISES, simulate  # noqa: E402
from support.repos import Sandbox  # noqa: E402

# Seeded by the run and by the measurement's folder.
NOISY = """
dice = random.Random(f"SEED {pathlib.Path(os.environ['DW_REPORT_DIR']).parent.name}")
value = dice.gauss(100, 3) - 10 * os.path.exists("ui/better.txt")
"""


def noise(runs=1000):
    print(f"{runs} runs each. Accepted: anything, in a run of N attempts at noise; or one true gain.")
    print(f"{'':<24}{'N=3':>8}{'N=10':>8}{'gain 10':>9}{'gain 5':>8}{'measurements for noise, for 10':>33}")
    for kind in NOISES:
        rates, costs = [], []
        for attempts, gain in ((3, 0), (10, 0), (10, 10), (10, 5)):
            loop = loops.loop_with(goal={"direction": "maximize"}, max_iterations=attempts)
            found = [simulate(loop, seed, kind, gain) for seed in range(runs)]
            rates.append(sum("accepted" in verdicts for verdicts, _ in found) / runs)
            costs.append(sum(count for _, count in found) / sum(len(verdicts) for verdicts, _ in found))
        print(f"{kind:<24}{rates[0]:8.1%}{rates[1]:8.1%}{rates[2]:9.1%}{rates[3]:8.1%}", end="")
        print(f"{costs[1]:25.1f}{costs[2]:8.1f}", flush=True)


def whole(runs=20):
    for name, attempts in (("same", 3), ("better", 1)):
        verdicts, accepting = Counter(), 0
        for seed in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                more = NOISY.replace("SEED", str(seed))
                host = _app(folder, more, {"baseline_repeats": 5}, max_iterations=attempts)
                loops.stand_in(host, {"Attempt": f"echo x >> ui/{name}.txt"})
                results = loops.results(loops.dw(host, "loop", "run"))
            verdicts.update(results)
            accepting += "accepted" in results
        print(
            f"{name}: {accepting} of {runs} runs accepted something. Attempts: {dict(verdicts)}", flush=True
        )


def width(seconds=30):
    edits = [f"sed -i '1,{10 * number}s/^ *//' ui/styles.css" for number in range(1, 5)]
    took = {}
    for count in (4, 1):
        with tempfile.TemporaryDirectory() as folder:
            host = _app(folder, "", {"baseline_repeats": 5}, max_iterations=4, width=count)
            script, began = loops.by_attempt(host, edits, wait=seconds), time.monotonic()
            run = loops.dw(host, "loop", "run", script=script)
            took[count] = time.monotonic() - began
        print(f"width {count}: {took[count]:.1f} s, best {run['best_score']:g}, {loops.results(run)}")
    print(f"{took[1] / took[4]:.2f} times sooner, at a load of {os.getloadavg()[0]:.1f}")


def _app(folder, more, evaluator, **changes):
    box = Sandbox(Path(folder, "app"))
    host = loops.claude_in(box, Path(folder))
    os.environ["HOME"] = str(host.home)  # for git's identity
    loops.app_with_a_loop(box, Path(folder), more, evaluator, **changes)
    return host


if __name__ == "__main__":
    parts = {"noise": noise, "whole": whole, "width": width}
    if not sys.argv[1:] or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
