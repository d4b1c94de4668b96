"""What the rigs of all hosts share: a scratch home, a dummy key, a scripted model and no network.

This shows what a host does with a model's reply, not whether a real model would give that reply.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from donewell.selftest.rigs.model import Block, Reply, Script, ScriptedModel
from donewell.selftest.rigs.offline import Handler, offline

MODEL_PORT = 8001
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
DUMMY_KEY = "dummy-key"

Command = list[str | Path]


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str
    model: ScriptedModel

    @property
    def events(self) -> list[Block]:
        return [json.loads(line) for line in self.stdout.splitlines() if line.startswith("{")]


class Rig:
    """A subclass configures its host, says how to `ask` it, and has a method for each verb of a script."""

    host = ""  # as in `dw install HOST`, and the name of its program
    seconds = 300  # for one run
    Result = Run

    def __init__(self, folder: Path, project: Path) -> None:
        self.project = Path(project)
        self.home = Path(folder) / "home"
        self.bin = Path(folder) / "bin"  # first on the host's PATH, on which there is no `dw`
        self.servers: dict[int, Handler] = {}  # further loopback ports, and their request handlers
        for made in (self.bin, self.home / "tmp"):
            made.mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        self.env: dict[str, str | Path] = {
            "HOME": self.home,
            "TMPDIR": self.home / "tmp",
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }

    def run(self, command: Command, script: Script = ()) -> Run:
        """Run any program, named by its full path, where the host would run."""
        model = self.model(script)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start(command, model, text=True, **pipes) as process:
            stdout, stderr = process.communicate(timeout=self.seconds)
        return self.Result(process.returncode, stdout, stderr, model)

    def cli(self, *arguments: str, script: Script = ()) -> Run:
        return self.run([self.bin / self.host, *arguments], script)

    def dw(self, *arguments: str, script: Script = ()) -> Run:
        return self.run([sys.executable, "-m", "donewell", *arguments], script)

    def model(self, script: Script) -> ScriptedModel:
        return ScriptedModel(script, self.translate)

    def start(
        self, command: Command, model: ScriptedModel, **options: Any
    ) -> AbstractContextManager[subprocess.Popen[Any]]:
        handlers = {MODEL_PORT: model.handler, **self.servers}
        return offline(command, handlers, env=self.env, cwd=self.project, **options)

    def translate(self, reply: Block, request: Block) -> list[Reply]:
        if reply["type"] != "verb":
            return [reply]
        replies: list[Reply] = getattr(self, f"_{reply['name']}")(**reply["input"])
        return replies

    def link(self, name: str, folder: Path | None = None) -> None:
        """Put a program on the host's PATH: one from a folder of installed hosts, or from our own PATH."""
        found = shutil.which(name, path=folder)
        assert found, f"`{name}` is not installed: run these tests with `make test-hosts`"
        (self.bin / name).symlink_to(Path(found).resolve())
