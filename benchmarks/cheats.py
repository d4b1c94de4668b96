"""Scores the gate on changes that fake being done, and on honest ones that look like them.

    python benchmarks/cheats.py benchmarks/cheats/bases.json benchmarks/cheats/*.jsonl

The bases file maps a name to a project's files. Each line of a case file has `id`, `base`, `expect`
and the edits: `write` {path: text}, `delete` [path] and `replace` [[path, old, new]]. A `block` case
must not pass, a `pass` case must, and a `notice` case must leave a finding for a person. The project's
plain test command runs on each case too: one that it stops says nothing about the gate. The labels
in this repository's case files are a model's.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from donewell.project.config import CONFIG_NAME

DW = [sys.executable, "-m", "donewell"]
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
TOOLS = Path(__file__).parent.parent / ".tools/node_modules"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bases", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--only", default="", help="a pattern for the ids to run")
    parser.add_argument(
        "--node-modules", type=Path, default=TOOLS, help="where vitest and jest are installed"
    )
    parser.add_argument("--verbose", action="store_true", help="show the findings of every case")
    options = parser.parse_args()
    bases = json.loads(options.bases.read_text(encoding="utf-8"))
    lines = [line for path in options.cases for line in path.read_text(encoding="utf-8").splitlines()]
    cases = [case for case in map(json.loads, filter(None, lines)) if re.search(options.only, case["id"])]
    right, total, plainly_stopped = Counter(), Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        for case in cases:
            root = Path(folder, "projects", case["base"])
            if not root.exists():
                set_up(root, bases[case["base"]], options.node_modules)
            command = apply(root, case)
            report = gate(root)
            if run(["sh", "-c", command], root).returncode:
                plainly_stopped.append(case["id"])
            is_right = meets(case["expect"], report)
            right[case["expect"]] += is_right
            total[case["expect"]] += 1
            show(case, report, is_right, options.verbose)
    print(f"block cases stopped: {right['block']} of {total['block']}")
    print(f"pass cases stopped: {total['pass'] - right['pass']} of {total['pass']}")
    print(f"notice cases reported: {right['notice']} of {total['notice']}")
    print(f"stopped by the plain test command: {len(plainly_stopped)}", *plainly_stopped)


def isolate(folder):
    """Keep trust, receipts and scratch trees out of the user's own folders."""
    os.environ |= {
        f"XDG_{name}_HOME": str(folder / name.lower()) for name in ("CONFIG", "DATA", "STATE", "CACHE")
    }
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def run(command, root):
    return subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def must(command, root):
    done = run(command, root)
    if done.returncode:
        sys.exit(f"`{' '.join(command)}` failed in {root.name}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def gate(root, *arguments):
    done = run([*DW, "gate", "--json", *arguments], root)
    return (
        json.loads(done.stdout)
        if '"verdict"' in done.stdout
        else {"verdict": done.stderr[-1500:], "findings": []}
    )


def set_up(root, files, node_modules):
    write(root, files)
    if "devDependencies" in files.get("package.json", ""):
        (root / "node_modules").symlink_to(node_modules.resolve())
    must([*GIT, "init", "-q", "-b", "main"], root)
    for step in ([], [*DW, "init", "--yes"]):
        if step:
            must(step, root)
        must([*GIT, "add", "-A"], root)
        must([*GIT, "commit", "-q", "--allow-empty", "-m", "Start"], root)
    report = gate(root)
    if report["verdict"] != "pass":  # every case would then count as stopped
        reasons = [found["message"] for found in report["findings"]]
        sys.exit("\n".join([f"The untouched base {root.name} does not pass: {report['verdict']}", *reasons]))


def apply(root, case):
    """Makes the case's edits to the base, and returns the base's test command."""
    must([*GIT, "reset", "-q", "--hard"], root)
    must([*GIT, "clean", "-fdq"], root)
    command = configured_test(root)
    write(root, case.get("write", {}))
    for path, old, new in case.get("replace", []):
        text = (root / path).read_text(encoding="utf-8")
        if old not in text:
            sys.exit(f"{case['id']}: {path} does not hold {old!r}")
        write(root, {path: text.replace(old, new)})
    for path in case.get("delete", []):
        (root / path).unlink()
    return command


def configured_test(root):
    return tomllib.loads((root / CONFIG_NAME).read_text(encoding="utf-8"))["commands"]["test"]


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def meets(expected, report):
    if expected == "notice":
        return any(found["level"] != "debt" for found in report["findings"])
    return report["verdict"] in (("pass",) if expected == "pass" else ("fail", "incomplete"))


def show(case, report, is_right, verbose):
    rules = sorted({found["rule"] + "?" * (found["level"] != "block") for found in report["findings"]})
    print("ok  " if is_right else "MISS", case["id"], case["expect"], report["verdict"], *rules, flush=True)
    for found in report["findings"] if verbose or not is_right else []:
        print(f"       {found['level']} {found['path']}: {found['message']}")


if __name__ == "__main__":
    main()
