"""The real Claude Code, with a scratch home, a dummy key, a scripted model and no network.

    claude = Claude(tmp_path / "host", box.root)
    run = claude.ask("go", [shell("touch x"), say("Made it.")], "--plugin-dir", plugin)
    run.model.results(), run.model.saw("text"), run.hook_outputs("Stop"), run.session

This shows what the host does with a model's reply, not whether a real model would give that reply.
"""

import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.model import ScriptedModel
from support.offline import offline
from support.terminal import Terminal

MODEL_PORT = 8001
DUMMY_KEY = "dummy-key"
PERMISSIONS = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill")


def program(path, body):
    """Write a shell script, never through a link to a real program."""
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@dataclass
class Run:
    returncode: int
    stdout: str
    stderr: str
    model: ScriptedModel

    @property
    def events(self):
        return [json.loads(line) for line in self.stdout.splitlines() if line.startswith("{")]

    @property
    def session(self):
        return self.events[-1]["session_id"]

    def hook_results(self, event):
        responses = [found for found in self.events if found.get("subtype") == "hook_response"]
        return [response for response in responses if response["hook_event"] == event]

    def hook_outputs(self, event):
        return [result["output"] for result in self.hook_results(event)]


class Claude:
    def __init__(self, folder, project):
        installed = shutil.which("claude")
        assert installed, "Claude Code is not on PATH: run these tests with `make test-hosts`"
        self.project = Path(project)
        self.home = Path(folder) / "home"
        self.config = self.home / ".claude"
        self.bin = Path(folder) / "bin"  # first on the host's PATH, on which there is no `dw`
        self.servers = {}  # further loopback ports, and their request handlers
        for made in (self.config, self.bin, self.home / "tmp"):
            made.mkdir(parents=True)
        (self.bin / "claude").symlink_to(installed)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        self.env = {
            "HOME": self.home,
            "TMPDIR": self.home / "tmp",
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "CLAUDE_CONFIG_DIR": self.config,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{MODEL_PORT}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "BASH_DEFAULT_TIMEOUT_MS": "280000",  # a busy machine must not change what a test sees
        }

    def run(self, command, script=()):
        """Run any program, named by its full path, where the host would run."""
        model = ScriptedModel(script)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self._start(command, model, text=True, **pipes) as process:
            stdout, stderr = process.communicate(timeout=300)
        return Run(process.returncode, stdout, stderr, model)

    def cli(self, *arguments, script=()):
        return self.run([self.bin / "claude", *arguments], script)

    def ask(self, prompt, script=(), *flags):
        """One headless turn, in which edits, the shell and skills are allowed."""
        output = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
        return self.cli("-p", prompt, *PERMISSIONS, *output, *flags, script=script)

    @contextmanager
    def interactive(self, script=(), *flags):
        """Yield the terminal, at the host's prompt, and the model."""
        self._answer_first_run_dialogs()
        model = ScriptedModel(script)
        with closing(Terminal()) as terminal:
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.device)
            with self._start([self.bin / "claude", *PERMISSIONS, *flags], model, **streams):
                terminal.wait_for("accept edits on")
                yield terminal, model

    def _start(self, command, model, **options):
        handlers = {MODEL_PORT: model.handler, **self.servers}
        return offline(command, handlers, env=self.env, cwd=self.project, **options)

    def _answer_first_run_dialogs(self):
        path = self.config / ".claude.json"
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | answers))
