"""Reads from a payload what a tool is about to do, or has done, in the guard's terms."""

import os

from donewell.guard.case import ToolCall
from donewell.guard.effects import text_on_disk
from donewell.guard.host import current_host
from donewell.guard.paths import absolute

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any

# tool: (the guard's kind of call, the input that holds its subject)
_TOOLS = {
    "Bash": ("shell", "command"),
    "PowerShell": ("shell", "command"),
    "Monitor": ("shell", "command"),
    "Read": ("read", "file_path"),
    "Write": ("write", "file_path"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Patch": ("patch", "patch"),
}


def calls_in(payload: "dict[str, Any]") -> list[ToolCall]:
    uses = [(payload["tool_name"], payload["tool_input"])]
    if (host := current_host()) != "claude":
        uses = __import__(f"donewell.hooks.tools.{host}", fromlist=["*"]).translate(*uses[0])
    calls = [_call(tool, given, payload) for tool, given in uses]
    return [call for call in calls if call.kind != "other" or call.agent]


def _call(tool: str, given: "dict[str, Any]", payload: "dict[str, Any]") -> ToolCall:
    cwd = payload["cwd"]
    if tool == "Grep":
        kind = "read" if given.get("output_mode") == "content" else "search"
        subject = os.path.join(given.get("path") or ".", given.get("glob") or "")
    elif tool in _TOOLS and (tool != "Monitor" or "command" in given):
        kind, subject = _TOOLS[tool][0], given[_TOOLS[tool][1]]
    else:
        kind, subject = "other", ""
    if kind == "shell" and given.get("cwd"):
        cwd = absolute(os.path.expanduser(given["cwd"]), cwd)
    call = ToolCall(kind, subject, cwd, payload.get("agent_type") or "", payload.get("agent_id") or "")
    call.tool = "Edit" if tool == "Patch" else tool
    call.may_not_be_bash = tool == "PowerShell" or (kind == "shell" and "may_not_be_bash" in given)
    if tool in ("Write", "Edit", "MultiEdit"):
        call.new_text = lambda: _text_after(given, absolute(subject, call.cwd))
    return call


def _text_after(given: "dict[str, Any]", path: str) -> str:
    if "content" in given:
        return str(given["content"])
    text = text_on_disk(path)
    for edit in given.get("edits", [given]):
        text = text.replace(
            edit.get("old_string", ""), edit.get("new_string", ""), -1 if edit.get("replace_all") else 1
        )
    return text
