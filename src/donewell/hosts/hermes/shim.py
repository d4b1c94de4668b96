"""Hands Hermes's events to Donewell's hooks, in the shape that Claude Code gives them. It decides nothing.

This file runs inside Hermes, as its plugin, and imports nothing from Donewell.
"""

import importlib
import json
import os
import shlex
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

_MARK = str(os.getpid())
_DW_FUNCTION = "BASH_FUNC_dw%%"  # how bash passes on a function named `dw`
_EDIT_TOOLS = ("write_file", "patch")


class _Answer(NamedTuple):
    refuse: str = ""
    context: str = ""
    tell: str = ""


class _Shim:
    def __init__(self, host: Any) -> None:
        self.host = host
        self.settings = json.loads(Path(__file__).with_name("settings.json").read_text("utf-8"))
        # By session id and by task id, since a call from `execute_code` has only the second.
        self.conversations: dict[str, dict[str, Any]] = {}
        self.news: list[str] = []  # for the person, at the end of the turn

    def pre_llm_call(self, session_id: str, task_id: str, user_message: Any, platform: str, **_: Any) -> str:
        is_new, prompt = session_id not in self.conversations, str(user_message)
        fields = self.conversations.setdefault(
            session_id, {"session_id": session_id, "started_at": time.time()}
        )
        self.conversations[task_id] = fields
        fields["task_id"] = task_id
        fields.setdefault("project_dir", _folder_of(task_id))
        hooks = ["session-start", "prompt"] if is_new else ["prompt"]
        if platform == "subagent":
            fields |= {"agent_id": task_id, "agent_prompt": prompt}
            hooks = ["role-start", "lens"]
        return "\n\n".join(filter(None, (self.fire(hook, task_id, prompt=prompt).context for hook in hooks)))

    def pre_tool_call(self, tool_name: str, args: Any, task_id: str, **event: Any) -> dict[str, str] | None:
        if event.get("session_id") and task_id in self.conversations:  # compaction gives a new session id
            self.conversations.setdefault(event["session_id"], self.conversations[task_id])
        use = {"tool_name": tool_name, "tool_input": args, "tool_use_id": event.get("tool_call_id", "")}
        reason = self.fire("pre-tool", task_id, **use).refuse
        return {"action": "block", "message": reason} if reason else None

    def transform_tool_result(self, tool_name: str, args: Any, task_id: str, **event: Any) -> str | None:
        if tool_name not in _EDIT_TOOLS or event.get("status") != "ok":
            return None
        note = self.fire("post-edit", task_id, tool_name=tool_name, tool_input=args).context
        # It must stay JSON, or Hermes sees no edit in it and skips `pre_verify`.
        return json.dumps(json.loads(event["result"]) | {"note": note}) if note else None

    def pre_verify(self, session_id: str, attempt: int, final_response: str, **_: Any) -> Any:
        """The one event that can send an agent back. It comes only if an edit tool was used."""
        reason = self.end(session_id, final_response, stop_hook_active=attempt > 0).refuse
        return {"action": "continue", "message": reason} if reason else None

    def transform_llm_output(self, session_id: str, response_text: str, **_: Any) -> str | None:
        reason = self.end(session_id, response_text, stop_hook_active=False, is_too_late=True).refuse
        if "agent_id" in self.conversations.get(session_id, {}):
            lines = [reason] if reason else []
        else:
            lines, self.news = list(dict.fromkeys(self.news)), []
            if lines and os.environ.get("HERMES_INTERACTIVE"):  # the reply is on the screen already
                print("", *lines, sep="\n")
                return None
        return "\n\n".join([response_text, *lines]) if lines else None

    def end(self, session_id: str, reply: str, **fields: object) -> _Answer:
        hook = "role-stop" if "agent_id" in self.conversations.get(session_id, {}) else "stop"
        return self.fire(hook, session_id, last_assistant_message=reply, **fields)

    def typed(self, name: str, text: str) -> str:
        """Hermes runs a plugin's command only for what a person typed."""
        command = {"command_name": f"dw:{name}", "command_args": text}
        answer = self.call("typed-command", {"cwd": _folder_of(""), "hook_event_name": "typed", **command})
        if answer.context:
            self.host.inject_message(answer.context)
        return answer.tell

    def fire(self, hook: str, key: str, **event: object) -> _Answer:
        fields = self.conversations.get(key, {"session_id": key})
        answer = self.call(hook, {**fields, "cwd": _folder_of(fields.get("task_id", key)), **event})
        self.news += filter(None, [answer.tell])
        return answer

    def call(self, hook: str, payload: dict[str, Any]) -> _Answer:
        """A hook that does not start, or runs out of time, blocks nothing."""
        folder, projects = Path(payload.get("project_dir") or payload["cwd"]), self.settings["projects"]
        if projects and not any(map(folder.resolve().is_relative_to, projects)):
            return _Answer()
        # Only another host's mark means that an agent started this one.
        env = {
            name: value for name, value in os.environ.items() if (name, value) != ("DW_AGENT_SESSION", _MARK)
        }
        try:
            done = subprocess.run(
                [*self.settings["command"], hook, "hermes"],
                input=json.dumps(payload).encode(),
                env=env,
                capture_output=True,
                timeout=self.settings["seconds"][hook],
                check=True,
            )
            reply = json.loads(done.stdout or "{}")
        except (OSError, ValueError, subprocess.SubprocessError):
            return _Answer(tell=f"Donewell's {hook} hook did not finish. See `dw doctor`.")
        detail = reply.get("hookSpecificOutput", {})
        reason = detail.get("permissionDecisionReason") or reply.get("reason", "")
        return _Answer(reason, detail.get("additionalContext", ""), reply.get("systemMessage", ""))


def _folder_of(task_id: str) -> str:
    """The agent's shell keeps its folder from call to call, and the file tools follow it."""
    moved = importlib.import_module("tools.terminal_tool").get_session_cwd(task_id) if task_id else None
    return os.path.abspath(moved or os.environ.get("TERMINAL_CWD") or ".")


def register(host: Any) -> None:
    shim = _Shim(host)
    # A function, since the agent gets a login shell, which may set PATH anew.
    os.environ[_DW_FUNCTION] = f'() {{ {shlex.quote(shim.settings["bin"])}/dw "$@"; }}'
    os.environ["DW_HOST"] = "hermes"
    os.environ.setdefault("DW_AGENT_SESSION", _MARK)
    for event in (
        "pre_llm_call",
        "pre_tool_call",
        "transform_tool_result",
        "pre_verify",
        "transform_llm_output",
    ):
        host.register_hook(event, getattr(shim, event))
    for name, description in shim.settings["commands"].items():
        host.register_command(f"dw-{name}", partial(shim.typed, name), description)
    if os.environ.get("DW_PROBE"):
        shim.call("probe", {"cwd": _folder_of("")})
