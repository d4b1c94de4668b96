"""Fires the installed hooks as the host would, in a scratch repository, and checks what each one does."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tomlkit

from donewell.flow import work
from donewell.flow.conversation import Conversation
from donewell.flow.presence import AGENT_SESSION
from donewell.flow.starting import start
from donewell.guard.host import TAKES_TYPED_APPROVAL
from donewell.guard.host_words import in_words_of
from donewell.hosts import HOSTS, load_host
from donewell.hosts.contract import Diagnosis, InstalledHook
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.process import quote
from donewell.selftest.scratch import scratch_home, set_up_repository

_SECONDS = 60
_SESSION = "doctor"
_SOURCE = "notes.txt"
_ROLE = {"agent_id": "doctor", "agent_type": "dw:reviewer"}
_TOOLS = {
    "lint": f"import pathlib, sys\nsys.exit('broken' in pathlib.Path('{_SOURCE}').read_text())\n",
    "format": f"import pathlib\npathlib.Path('{_SOURCE}').write_text('formatted')\n",
}


class _Misbehaved(Exception):
    """A hook did not start, or did the wrong thing."""


class _Bench:
    """A small project, on which to stand in for the host."""

    def __init__(self, folder: Path, hooks: list[InstalledHook], host: str) -> None:
        self.hooks = hooks
        self.host = host
        self.shell = load_host(host).SHELL_TOOL
        self.root = folder / "project"
        self.exports = folder / "exports.sh"
        self.source = self.root / _SOURCE
        self.root.mkdir(parents=True)
        self.source.write_text("first\n")
        for name, script in _TOOLS.items():
            (self.root / f"{name}.py").write_text(script)
        python = quote(sys.executable)
        config = {"commands": {"lint": f"{python} lint.py"}, "format": {"*.txt": f"{python} format.py"}}
        (self.root / CONFIG_NAME).write_text(tomlkit.dumps(config), "utf-8")
        self.repo = set_up_repository(self.root, "chore: begin")

    def fire(self, event: str, subject: str = "", **fields: object) -> str:
        """What the hooks for an event printed. `subject` is what a matcher has to match."""
        hooks = [h for h in self.hooks if h.event == event and re.fullmatch(h.matcher or ".*", subject)]
        if not hooks:
            raise _Misbehaved(f"no hook is listed for {event} {subject}".rstrip())
        payload = {"session_id": _SESSION, "cwd": self.repo.root, "hook_event_name": event, **fields}
        return "".join(self._run(hook, json.dumps(payload)) for hook in hooks)

    def use_tool(self, event: str, tool: str, given: dict[str, object], **fields: object) -> str:
        return self.fire(event, tool, tool_name=tool, tool_input=given, **fields)

    def reach_the_go(self) -> str:
        start(self.repo, "Reword the notes")
        self.source.write_text("second\n")
        dialog = work.done(self.repo, "docs: reword the notes").step.dialog
        if not dialog:
            raise _Misbehaved("the gate did not pass a sound change, so the hook was not tried")
        return dialog.question

    def has_committed(self) -> bool:
        return self.repo.git("show", f"HEAD:{_SOURCE}") == "second"

    def _run(self, hook: InstalledHook, payload: str) -> str:
        variables = {"CLAUDE_ENV_FILE": str(self.exports), "CLAUDE_PROJECT_DIR": self.repo.root}
        try:
            done = subprocess.run(
                hook.command,
                input=payload,
                cwd=self.root,
                env=os.environ | hook.environment | variables,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except OSError as error:
            raise _Misbehaved(f"{hook.command[0]} does not start: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise _Misbehaved(f"gave no answer in {_SECONDS} s") from None
        last_line = done.stderr.strip().rpartition("\n")[2]
        _expect(done.returncode == 0, f"exited with code {done.returncode}. {last_line}")
        try:
            json.loads(done.stdout or "{}")
        except ValueError:
            raise _Misbehaved(f"printed what the host cannot read: {done.stdout[:80]!r}") from None
        return done.stdout


def _expect(holds: object, otherwise: str, printed: str = "") -> None:
    if not holds:
        said = json.loads(printed or "{}").get("systemMessage")
        raise _Misbehaved(f"{otherwise}. It said: {said}" if said else otherwise.rstrip())


def _session_start(bench: _Bench) -> None:
    start(bench.repo, "Reword the notes")
    printed = bench.fire("SessionStart", "startup", source="startup")
    _expect("Reword the notes" in printed, "did not give the open item's step", printed)
    marked = bench.exports.exists() and AGENT_SESSION in bench.exports.read_text("utf-8")
    _expect(marked or bench.host != "claude", "did not mark the agent's shell")


def _prompt(bench: _Bench) -> None:
    printed = bench.fire("UserPromptSubmit", prompt="Hello")
    _expect(Conversation(bench.repo, _SESSION).found_tree, "did not note the tree", printed)


def _pre_tool(bench: _Bench) -> None:
    printed = bench.use_tool("PreToolUse", bench.shell, {"command": "dw approve"})
    _expect('"deny"' in printed, "let the agent run `dw approve`", printed)
    printed = bench.use_tool("PreToolUse", bench.shell, {"command": "git status"})
    _expect(not printed, "got in the way of `git status`", printed)


def _lens(bench: _Bench) -> None:
    printed = bench.use_tool("PreToolUse", "Agent", {"prompt": "Lens: locator"})
    _expect('"updatedInput"' in printed, "did not hand a role its lens", printed)


def _post_edit(bench: _Bench) -> None:
    bench.source.write_text("untidy\n")
    printed = bench.use_tool("PostToolUse", "Write", {"file_path": str(bench.source), "content": "untidy\n"})
    _expect(bench.source.read_text() == "formatted", "did not format an edited file", printed)


def _stop(bench: _Bench) -> None:
    bench.source.write_text("broken\n")
    printed = bench.fire("Stop", stop_hook_active=False)
    _expect('"block"' in printed, "let a broken change through", printed)
    bench.source.write_text("mended\n")
    printed = bench.fire("Stop", stop_hook_active=True)
    _expect(not printed, "objected to a sound change", printed)


def _roles(bench: _Bench) -> None:
    bench.fire("SubagentStart", **_ROLE)
    bench.use_tool("PreToolUse", bench.shell, {"command": "./generate"}, **_ROLE)
    bench.source.write_text("second\n")
    printed = bench.fire("SubagentStop", **_ROLE, stop_hook_active=False)
    _expect('"block"' in printed, "missed an edit by a read-only role", printed)


def _typed_command(bench: _Bench) -> None:
    bench.reach_the_go()
    printed = bench.fire("UserPromptExpansion", "dw:approve", command_name="dw:approve", command_args="")
    _expect(bench.has_committed(), "did not commit on a typed /dw:approve", printed)


def _question(bench: _Bench) -> None:
    answers = {"answers": {bench.reach_the_go(): "Commit"}}
    printed = bench.use_tool("PostToolUse", "AskUserQuestion", {}, tool_response=answers)
    _expect(bench.has_committed(), "did not commit on a go in the dialog", printed)


class _Trial(NamedTuple):
    name: str
    shows: str
    run: Callable[[_Bench], None]
    hosts: tuple[str, ...] = HOSTS


_TRIALS = (
    _Trial("session-start", "gave the open item's step", _session_start),
    _Trial("prompt", "noted the tree", _prompt),
    _Trial("pre-tool", "refused `dw approve`, and allowed `git status`", _pre_tool),
    _Trial("lens", "handed a role its lens", _lens, ("claude",)),
    _Trial("post-edit", "formatted an edited file", _post_edit, ("claude",)),
    _Trial("stop", "blocked a broken change, and passed its repair", _stop),
    _Trial("role hooks", "caught an edit by a read-only role", _roles),
    _Trial("typed-command", "committed on a typed /dw:approve", _typed_command, TAKES_TYPED_APPROVAL),
    _Trial("question", "committed on a go in the dialog", _question, ("claude",)),
)


def fire_hooks(hooks: list[InstalledHook], repair: str, host: str = "claude") -> list[Diagnosis]:
    found = []
    with scratch_home("dw-doctor-") as home:
        for trial in (trial for trial in _TRIALS if host in trial.hosts):
            try:
                trial.run(_Bench(home / trial.name, hooks, host))
                found.append(Diagnosis(trial.name, "ok", in_words_of(host, trial.shows)))
            except (_Misbehaved, DwError) as fault:
                found.append(Diagnosis(trial.name, "problem", str(fault), repair))
    if all(diagnosis.status == "problem" for diagnosis in found):  # one cause, so one line
        return [Diagnosis("hooks", "problem", f"none of them works; the first: {found[0].message}", repair)]
    return found
