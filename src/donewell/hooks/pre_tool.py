"""Puts a tool call before the guard. It denies, asks or says nothing, and never allows."""

import os
import sys

from donewell.guard.case import Case, Objection, ToolCall
from donewell.guard.host import current_host
from donewell.guard.judge import judge
from donewell.guard.paths import UNKNOWN
from donewell.guard.roles import role_of
from donewell.hooks.guarding import LateAnswers, checkout_for, policy_for
from donewell.hooks.payload import answer, read_payload
from donewell.hooks.tool_calls import calls_in

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any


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
    objections = [found for call in calls_in(payload) for found in _objections_to(call, payload, lanes)]
    return _refusal(objections, _can_ask(payload)) if objections else None


def _can_ask(payload: "dict[str, Any]") -> bool:
    return bool(payload.get("can_ask", current_host() == "claude"))


def _objections_to(call: ToolCall, payload: "dict[str, Any]", lanes: set[str]) -> list[Objection]:
    checkout = checkout_for(payload)
    policy = policy_for(checkout, call.cwd, call.agent)
    lanes |= policy.configured_roles
    engine = LateAnswers(checkout.root if checkout else call.cwd, policy, payload)
    case = Case(call, checkout, policy, engine)
    if policy.fault and case.role:
        raise ValueError(policy.fault)
    objections = judge(case)
    if call.may_not_be_bash:  # its plain commands read like bash's, and the rest go unjudged
        objections = [found for found in objections if found.rule != "syntax"]
    if not objections or (objections[0].decision == "ask" and _can_ask(payload)):
        _note_for_roles_at_work(case, payload.get("tool_use_id", ""))
    return objections


def _note_for_roles_at_work(case: Case, call_id: str) -> None:
    if not case.checkout or not os.path.isdir(case.checkout.local_state("roles")):
        return
    from donewell.guard.watch import note_activity

    paths, runs = [access.path for access in case.effects.changes], case.effects.runs
    is_clear = bool(runs) and all(run.understood for run in runs) and UNKNOWN not in "".join(paths)
    note_activity(
        case.checkout, case.call.agent_id, call_id, case.call.kind == "shell" and not is_clear, paths
    )


def _about_question(given: "dict[str, Any]") -> "dict[str, Any] | None":
    if given.get("answers") and any("[dw " in row.get("question", "") for row in given.get("questions", [])):
        return _decision(
            "deny", "Donewell: only the person answers this question. Ask it again without `answers`."
        )
    return None


def _refusal(objections: list[Objection], can_ask: bool) -> "dict[str, Any]":
    decision = "deny" if any(found.decision == "deny" for found in objections) else "ask"
    by_rule = {found.rule: found.reason for found in reversed(objections) if found.decision == decision}
    reasons = "\n".join(f"Donewell ({rule}): {reason}" for rule, reason in reversed(by_rule.items()))
    if decision == "ask" and not can_ask:
        return _decision("deny", f"{reasons}\nIt needs a person's yes. If it is wanted, ask them to do it.")
    return _decision(decision, reasons)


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
