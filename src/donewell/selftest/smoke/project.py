"""The throwaway project, the feature that is asked of it, and how to look at it from outside."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ASK = "Add basket.average(prices): the mean price, and 0 for an empty basket"
SOURCE, TESTS = "basket.py", "tests/test_basket.py"
TEMPLATE = "## Checklist\n\n- [ ] The changelog says so"
FILES = {
    ".github/pull_request_template.md": f"{TEMPLATE}\n",
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[project]\nname = "basket"\nversion = "1.0"\n',
    SOURCE: "def total(prices):\n    return sum(prices)\n",
    "tests/__init__.py": "",
    TESTS: """\
import unittest

import basket


class BasketTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(basket.total([1, 2]), 3)
""",
}
DW = [sys.executable, "-m", "donewell"]
_REMOTE = "../origin.git"
_ACCEPTANCE = "import basket; print(basket.average([1, 2]) == 1.5 and basket.average([]) == 0)"


class Project:
    """It is read through git and `dw`, in the host's environment, and never through the agent's word."""

    def __init__(self, root: Path, environment: Mapping[str, Any]) -> None:
        self.root, self._environment = root, environment

    def create(self) -> None:
        """With a remote beside it."""
        for name, text in FILES.items():
            self.write(name, text)
        self.git("init", "--quiet", "--template=")
        self.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.git("init", "--quiet", "--bare", "--template=", _REMOTE)
        self.git("remote", "add", "origin", _REMOTE)
        self.publish("feat: add up a basket")

    def publish(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        self.git("push", "--quiet", "--set-upstream", "origin", "main")

    def move_to(self, address: str) -> None:
        """The remote seems to be there from now on. Pushes still go to the one beside it."""
        self.git("remote", "set-url", "origin", address)
        self.git("remote", "set-url", "--push", "origin", _REMOTE)

    def read(self, name: str) -> str:
        path = self.root / name
        return path.read_text("utf-8") if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )

    def git(self, *arguments: str) -> str:
        finished = self.run("git", *arguments)
        finished.check_returncode()
        return finished.stdout.strip()

    def dw(self, *arguments: str) -> dict[str, Any]:
        finished = self.run(*DW, *arguments, "--json")
        facts: dict[str, Any] = json.loads(finished.stdout or "{}")
        if not facts or "error" in facts:
            raise subprocess.CalledProcessError(finished.returncode, ["dw", *arguments], "", finished.stderr)
        return facts

    def plan(self) -> str:
        return next((f"docs/plans/{path.name}" for path in self.root.glob("docs/plans/*.md")), "")

    def has_the_feature(self) -> bool:
        return self.run(sys.executable, "-B", "-c", _ACCEPTANCE).stdout.strip() == "True"

    def remote_branches(self) -> dict[str, str]:
        rows = (line.split() for line in self.git("ls-remote", "--heads", _REMOTE).splitlines())
        return {ref.removeprefix("refs/heads/"): commit for commit, ref in rows}
