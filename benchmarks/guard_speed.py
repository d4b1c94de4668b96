"""Measures the pre-tool hook's CPU time beside cc-safety-net's, in interleaved rounds.

    npm install --prefix .tools --no-save cc-safety-net
    .venv/bin/python benchmarks/guard_speed.py [PATH-TO-cc-safety-net]

The commands are data for the two hooks, and are never run. Exits 1 when the budget is passed.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from donewell.hosts.runtime import PACKAGE, hook_command  # noqa: E402
from support.guarded import lived_in_project, payload_for  # noqa: E402

BUDGET = 0.25
ROUNDS = 30
CALLS = {
    "plain command": ("", "Bash", {"command": "npm test"}),
    "pipeline with git": ("", "Bash", {"command": "git status --short && git log --oneline | head -5"}),
    "tidy-up": ("", "Bash", {"command": "rm -rf node_modules"}),
    "stopped, after asking git": ("", "Bash", {"command": "git reset --hard"}),
    "role's shell write": ("dw:frontend", "Bash", {"command": "sed -i s/a/b/ src/api/app.js"}),
    "Write": ("", "Write", {"file_path": "src/new.py", "content": "x = 1\n"}),
    "Read": ("", "Read", {"file_path": "src/main.py"}),
}


def cpu_milliseconds(command: list[str], payload: dict[str, object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command, input=json.dumps(payload).encode(), cwd=str(payload["cwd"]), capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or b"guard failed" in done.stdout:
        raise SystemExit(f"{command[0]} failed: {done.stdout!r} {done.stderr!r}")
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def read_only_hook(folder: Path) -> list[str]:
    """A copy without bytecode, in which none can be written, even by root."""
    copy = folder / "donewell"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for place in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
        (place / "__pycache__").touch()
        place.chmod(0o555)
    return [word.replace(str(PACKAGE), str(copy)) for word in hook_command("pre-tool")]


def main() -> int:
    peer = sys.argv[1] if sys.argv[1:] else str(ROOT / ".tools/node_modules/.bin/cc-safety-net")
    worst = 0.0
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        os.environ["HOME"] = home
        project = lived_in_project(home)
        hooks = [hook_command("pre-tool"), read_only_hook(Path(home)), [peer, "hook", "--claude-code"]]
        print(f"{'median CPU ms':<28}{'ours':>8}{'read-only':>11}{'peer':>8}{'ratios':>14}")
        for name, (agent, tool, given) in CALLS.items():
            payload = payload_for(
                project, agent, hook_event_name="PreToolUse", tool_name=tool, tool_input=given
            )
            rounds = [[cpu_milliseconds(hook, payload) for hook in hooks] for _ in range(ROUNDS + 1)][1:]
            ours, read_only, theirs = map(statistics.median, zip(*rounds, strict=True))
            ratios = [statistics.median(row[column] / row[2] for row in rounds) for column in (0, 1)]
            worst = max(worst, *ratios)
            print(f"{name:<28}{ours:>8.1f}{read_only:>11.1f}{theirs:>8.1f}{ratios[0]:>9.2f}{ratios[1]:>5.2f}")
    return int(worst > BUDGET)


if __name__ == "__main__":
    sys.exit(main())
