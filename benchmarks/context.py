"""Measures the text that the plugin puts before the model, in the real Claude Code.

    make test-hosts    # once, to install the host
    .venv/bin/python benchmarks/context.py

A request's size is that of its compact JSON. Exits 1 when a budget is passed.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from donewell.hosts import load_host, runtime  # noqa: E402
from donewell.hosts.package import write_package  # noqa: E402
from support.claude import Claude  # noqa: E402
from support.repos import Sandbox  # noqa: E402

EVERY_REQUEST_BUDGET = 2_400
ONE_TEXT_BUDGET = 4_000


def request_size(claude: Claude, *flags: str) -> int:
    request = claude.ask("hello", [], *flags).model.requests()[0]
    return len(json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode())


def added_to_every_request(folder: Path) -> int:
    project = Sandbox(folder / "project").commit({"Makefile": "test:\n\ttrue\n"})
    project.dw("init", "--yes", check=True)
    plugin = write_package(folder / "plugin", load_host("claude").package()).folder
    claude = Claude(folder / "host", project.root)
    added = request_size(claude, "--plugin-dir", plugin) - request_size(claude)
    if added <= 0:
        raise SystemExit("the host did not load the plugin")
    return added


def main() -> int:
    os.environ["PATH"] = os.pathsep.join([str(ROOT / ".tools/node_modules/.bin"), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as folder:
        rows = [("added to every request", added_to_every_request(Path(folder)), EVERY_REQUEST_BUDGET)]
    for path in [*runtime.skill_files(), *runtime.role_files()]:
        rows.append((path.relative_to(runtime.KIT).as_posix(), path.stat().st_size, ONE_TEXT_BUDGET))
    print(f"{'':<28}{'bytes':>7}{'budget':>8}")
    for name, size, budget in rows:
        print(f"{name:<28}{size:>7,}{budget:>8,}{'  OVER' if size > budget else ''}")
    return int(any(size > budget for _, size, budget in rows))


if __name__ == "__main__":
    raise SystemExit(main())
