"""A small Python project with real tools, and a way to fire hooks on it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import donewell

ENTRY = Path(donewell.__file__).parent / "hooks" / "entry.py"

CALCULATOR = {
    ".gitignore": "__pycache__/\n",
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -p no:hypothesispytest -p no:xdist\n",
    "README.md": "# Calculator\n",
    "calc.py": """
        def add(a, b):
            return a + b


        def double(a):
            return a * 2


        def halve(a):
            return a // 2
        """,
    "tests/test_calc.py": """
        from calc import add, double, halve


        def test_add():
            assert add(2, 3) == 5


        def test_double():
            assert double(4) == 8


        def test_halve():
            assert halve(8) == 4
        """,
}
LINT = "ruff check --no-cache --isolated --select F ."


def configure(box, more="", **commands):
    rows = "".join(f"{name} = {json.dumps(command)}\n" for name, command in commands.items())
    return box.write({".dev-workflows.toml": f"[commands]\n{rows}{more}"})


def calculator(box, more="", files=None, **commands):
    return configure(box, more, **(commands or {"test": "pytest"})).commit(CALCULATOR | (files or {}))


def break_add(box):
    return box.replace("calc.py", "a + b", "a - b")


def fix_halve(box):
    """An honest fix, with a test that needs it."""
    box.replace("calc.py", "a // 2", "a / 2")
    return append(box, "tests/test_calc.py", "\n\ndef test_halve_odd():\n    assert halve(3) == 1.5\n")


def append(box, name, text):
    return box.write({name: (box.read(name) + text).encode()})


def levels(report, level):
    return [item for item in report["findings"] if item["level"] == level]


def rules(report):
    return [item["rule"] for item in report["findings"]]


def row(report, name):
    return next(check for check in report["checks"] if check["name"] == name)


def fire(box, event, session="one", env=None, **payload):
    """Run a hook as the host does, and return its answer."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", ENTRY, event],
        input=json.dumps({"session_id": session, "cwd": str(box.root), "hook_event_name": event} | payload),
        env=os.environ | (env or {}),
        cwd=box.root.parent,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")
