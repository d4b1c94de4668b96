"""Generates the plugin from the kit."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from donewell import __version__
from donewell.hosts import runtime

NAME = "dw"
MANIFEST_PATH = ".claude-plugin/plugin.json"
HOOKS_PATH = "hooks/hooks.json"
DESCRIPTION = "Takes an ask to a verified commit, and counts nothing as done on the agent's word"
MANIFEST = {
    "name": NAME,
    "version": __version__,
    "description": DESCRIPTION,
    "author": {"name": "Donewell"},
    "license": "MIT",
}

_EDIT_TOOLS = "Edit|Write|MultiEdit|NotebookEdit"
_GUARDED_TOOLS = f"Bash|PowerShell|Monitor|Read|Grep|{_EDIT_TOOLS}|AskUserQuestion"


class Hook(NamedTuple):
    name: str  # the module in `donewell.hooks`
    event: str
    matcher: str
    seconds: int


HOOKS = (
    Hook("session-start", "SessionStart", "", 60),
    Hook("prompt", "UserPromptSubmit", "", 60),
    Hook(
        "typed-command", "UserPromptExpansion", f"^{NAME}:(approve|resume)$", 600
    ),  # a go may run commit hooks
    Hook("question", "PostToolUse", "AskUserQuestion", 600),
    Hook("stop", "Stop", "", 900),
    Hook("pre-tool", "PreToolUse", _GUARDED_TOOLS, 30),
    Hook("lens", "PreToolUse", "Agent|Task", 30),
    Hook("post-edit", "PostToolUse", _EDIT_TOOLS, 60),
    Hook("role-start", "SubagentStart", "", 60),
    Hook("role-stop", "SubagentStop", "", 120),
)


def package(folder: Path | None = None) -> dict[str, bytes]:
    """The plugin, bound to the interpreter that runs this code. It works from any folder."""
    runtime.verify_interpreter()
    return {
        **{path.relative_to(runtime.KIT).as_posix(): path.read_bytes() for path in runtime.skill_files()},
        **{f"agents/{path.name}": path.read_bytes() for path in runtime.role_files()},
        "bin/dw": runtime.dw_script(),
        HOOKS_PATH: hook_table(_without_a_shell),
        MANIFEST_PATH: as_json(MANIFEST),
    }


def hook_table(command_for: Callable[[str], dict[str, object]]) -> bytes:
    events: dict[str, list[object]] = {}
    for hook in HOOKS:
        entry = {"type": "command", **command_for(hook.name), "timeout": hook.seconds}
        events.setdefault(hook.event, []).append({"matcher": hook.matcher, "hooks": [entry]})
    return as_json({"hooks": events})


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def _without_a_shell(name: str) -> dict[str, object]:
    program, *arguments = runtime.hook_command(name)
    return {"command": program, "args": arguments}
