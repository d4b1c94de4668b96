"""What the rigs of all hosts share: a scratch home, a dummy key, a scripted model and no network.

This shows what a host does with a model's reply, not whether a real model would give that reply.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from donewell.selftest.rigs.model import ScriptedModel
from donewell.selftest.rigs.offline import offline

MODEL_PORT = 8001
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
DUMMY_KEY = "dummy-key"


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str
    model: ScriptedModel

    @property
    def events(self):
        return [json.loads(line) for line in self.stdout.splitlines() if line.startswith("{")]


class Rig:
    """A subclass configures its host, says how to `ask` it, and has a method for each verb of a script."""

    host = ""  # as in `dw install HOST`, and the name of its program
    Result = Run

    def __init__(self, folder, project):
        self.project = Path(project)
        self.home = Path(folder) / "home"
        self.bin = Path(folder) / "bin"  # first on the host's PATH, on which there is no `dw`
        self.servers = {}  # further loopback ports, and their request handlers
        for made in (self.bin, self.home / "tmp"):
            made.mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        self.env = {
            "HOME": self.home,
            "TMPDIR": self.home / "tmp",
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }

    def run(self, command, script=()):
        """Run any program, named by its full path, where the host would run."""
        model = self.model(script)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start(command, model, text=True, **pipes) as process:
            stdout, stderr = process.communicate(timeout=300)
        return self.Result(process.returncode, stdout, stderr, model)

    def cli(self, *arguments, script=()):
        return self.run([self.bin / self.host, *arguments], script)

    def dw(self, *arguments, script=()):
        return self.run([sys.executable, "-m", "donewell", *arguments], script)

    def model(self, script):
        return ScriptedModel(script, self.translate)

    def start(self, command, model, **options):
        handlers = {MODEL_PORT: model.handler, **self.servers}
        return offline(command, handlers, env=self.env, cwd=self.project, **options)

    def translate(self, reply, request):
        if reply["type"] != "verb":
            return [reply]
        return getattr(self, f"_{reply['name']}")(**reply["input"])

    def link(self, name, folder=None):
        """Put a program on the host's PATH: one from a folder of installed hosts, or from our own PATH."""
        found = shutil.which(name, path=folder)
        assert found, f"`{name}` is not installed: run these tests with `make test-hosts`"
        (self.bin / name).symlink_to(Path(found).resolve())
