"""Puts a Claude Code tool call before the guard. It denies, asks or says nothing, and never allows."""

import os
import sys

from donewell.guard.case import Case, Objection, ToolCall
from donewell.guard.effects import text_on_disk
from donewell.guard.judge import judge
from donewell.guard.paths import UNKNOWN, absolute
from donewell.guard.roles import role_of
from donewell.hooks.guarding import LateAnswers, checkout_for, policy_for
from donewell.hooks.payload import answer, read_payload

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
}


def main() -> None:
    payload: dict[str, Any] = {}
    lanes: set[str] = set()
    try:
        payload = read_payload()
        reply = _reply_to(payload, lanes)
    except Exception as error:
        reply = _after_fault(error, payload, lanes)
    if reply:
        answer(reply)


def _reply_to(payload: "dict[str, Any]", lanes: set[str]) -> "dict[str, Any] | None":
    if payload["tool_name"] == "AskUserQuestion":
        return _about_question(payload["tool_input"])
    if not (call := _call_in(payload)):
        return None
    checkout = checkout_for(payload)
    policy = policy_for(checkout, call.cwd, call.agent)
    lanes |= policy.configured_roles
    engine = LateAnswers(checkout.root if checkout else call.cwd, policy, payload.get("transcript_path", ""))
    case = Case(call, checkout, policy, engine)
    if policy.fault and case.role:
        raise ValueError(policy.fault)
    objections = judge(case)
    if payload["tool_name"] == "PowerShell":  # its plain commands read like bash's, and the rest go unjudged
        objections = [found for found in objections if found.rule != "syntax"]
    if not objections or objections[0].decision == "ask":
        _note_for_roles_at_work(case, payload.get("tool_use_id", ""))
    return _refusal(objections) if objections else None


def _note_for_roles_at_work(case: Case, call_id: str) -> None:
    if not case.checkout or not os.path.isdir(case.checkout.local_state("roles")):
        return
    from donewell.guard.watch import note_activity

    paths, runs = [access.path for access in case.effects.changes], case.effects.runs
    is_clear = bool(runs) and all(run.understood for run in runs) and UNKNOWN not in "".join(paths)
    note_activity(
        case.checkout, case.call.agent_id, call_id, case.call.kind == "shell" and not is_clear, paths
    )


def _call_in(payload: "dict[str, Any]") -> ToolCall | None:
    tool, given = payload["tool_name"], payload["tool_input"]
    if tool == "Grep":
        kind = "read" if given.get("output_mode") == "content" else "search"
        subject = os.path.join(given.get("path") or ".", given.get("glob") or "")
    elif tool in _TOOLS and (tool != "Monitor" or "command" in given):
        kind, subject = _TOOLS[tool][0], given[_TOOLS[tool][1]]
    else:
        return None
    call = ToolCall(
        kind, subject, payload["cwd"], payload.get("agent_type") or "", payload.get("agent_id") or ""
    )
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


def _about_question(given: "dict[str, Any]") -> "dict[str, Any] | None":
    if given.get("answers") and any("[dw " in row.get("question", "") for row in given.get("questions", [])):
        return _decision(
            "deny", "Donewell: only the person answers this question. Ask it again without `answers`."
        )
    return None


def _refusal(objections: list[Objection]) -> "dict[str, Any]":
    decision = objections[0].decision
    by_rule = {found.rule: found.reason for found in reversed(objections) if found.decision == decision}
    return _decision(
        decision, "\n".join(f"Donewell ({rule}): {reason}" for rule, reason in reversed(by_rule.items()))
    )


def _decision(decision: str, reason: str) -> "dict[str, Any]":
    verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


def _after_fault(error: Exception, payload: "dict[str, Any]", lanes: set[str]) -> "dict[str, Any]":
    """The main agent goes on. A role does not, since nothing else would hold it to its lane."""
    message = f"Donewell's guard failed, which says nothing about this call: {type(error).__name__}: {error}"[
        :600
    ]
    message += _logged(error)
    if role_of(str(payload.get("agent_type") or ""), lanes):
        return _decision("deny", f"{message} A role cannot go on unguarded: stop, and report this.") | {
            "systemMessage": message
        }
    return {"systemMessage": f"{message} The call was not checked."}


def _logged(error: Exception) -> str:
    import time
    import traceback

    log = os.path.join(os.path.expanduser("~"), ".cache", "donewell", "guard-faults.log")
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{''.join(traceback.format_exception(error))[-4000:]}\n"
    print(entry, file=sys.stderr)
    try:
        os.makedirs(os.path.dirname(log), exist_ok=True)
        is_full = os.path.exists(log) and os.path.getsize(log) > 1_000_000
        with open(log, "w" if is_full else "a", encoding="utf-8", errors="replace") as file:
            file.write(entry)
    except OSError:
        return ""
    return f" (logged in {log})."
