"""Donewell's entries in Codex's `hooks.json`, which also holds the user's own."""

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import msgspec

from donewell.hosts import runtime
from donewell.hosts.claude import settings
from donewell.hosts.claude.plugin import HOOKS
from donewell.hosts.contract import InstalledHook
from donewell.hosts.placement import rewrite

NAME = "hooks.json"
Events = dict[str, list[Any]]
# Codex files its trust in a hook under the event and the group's position. None is for a group that is gone.
Moves = dict[tuple[str, int], int | None]

# hook, event, matcher
_ROWS = (
    ("session-start", "SessionStart", ""),
    ("prompt", "UserPromptSubmit", ""),
    ("lens", "UserPromptSubmit", ""),
    ("pre-tool", "PreToolUse", ""),
    ("post-edit", "PostToolUse", "apply_patch"),
    ("role-start", "SubagentStart", ""),
    ("lens", "SubagentStart", ""),  # a newer model's subagent has no UserPromptSubmit
    ("role-stop", "SubagentStop", ""),
    ("stop", "Stop", ""),
)
COUNT = len(_ROWS)


def ours() -> Events:
    events: Events = {}
    seconds = {hook.name: hook.seconds for hook in HOOKS}
    for hook, event, matcher in _ROWS:
        command = shlex.join(runtime.hook_command(hook, "codex"))
        entry = {"type": "command", "command": command, "timeout": seconds[hook]}
        events.setdefault(event, []).append(({"matcher": matcher} if matcher else {}) | {"hooks": [entry]})
    return events


def commands() -> set[str]:
    return {shlex.join(runtime.hook_command(hook, "codex")) for hook, _, _ in _ROWS}


def is_ours(command: str) -> bool:
    """Of this installation or of an earlier one."""
    return bool(re.search(r"donewell[/\\]hooks[/\\]entry\.py'? \S+ codex$", command))


def read(folder: Path) -> dict[str, Any]:
    settings.read(folder / NAME, settings.Settings)  # checks its shape
    return settings.read(folder / NAME, dict[str, Any])


def save(folder: Path, table: dict[str, Any], wanted: Events) -> Moves:
    """Put `wanted` in the places of our groups, so that the user's keep their positions where they can."""
    before: Events = table.get("hooks", {})
    after: Events = {}
    moves: Moves = {}
    for event in before | wanted:
        waiting = list(wanted.get(event, []))
        groups: list[Any] = []
        for position, group in enumerate(before.get(event, [])):
            commands = [entry.get("command", "") for entry in group.get("hooks", [])]
            if not (commands and all(map(is_ours, commands))):
                moves |= {(event, position): len(groups)} if position != len(groups) else {}
                groups.append(group)
            elif waiting:
                groups.append(waiting.pop(0))
            else:
                moves[event, position] = None
        if groups or waiting or not before.get(event):
            after[event] = groups + waiting
    if after != before:
        is_empty = not after and set(table) <= {"hooks"}
        rewrite(folder / NAME, "" if is_empty and not (folder / NAME).is_symlink() else as_text(after, table))
    return moves


def as_text(events: Events, table: dict[str, Any] | None = None) -> str:
    return json.dumps((table or {}) | {"hooks": events}, indent=2, ensure_ascii=False) + "\n"


def installed(folder: Path) -> list[InstalledHook]:
    """Only this installation's commands, since `dw doctor` runs them and a repository may hold the file."""
    shell = [shutil.which("sh") or "sh", "-c"]
    return [
        InstalledHook(event, group.matcher, [*shell, entry.command], {})
        for event, groups in msgspec.convert(read(folder), settings.Settings).hooks.items()
        for group in groups
        for entry in group.hooks
        if entry.command in commands()
    ]
