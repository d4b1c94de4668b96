"""Refuses an agent the commands that belong to a person."""

import re

from donewell.hooks.payload import answer, read_payload

_PERSON_ONLY = re.compile(
    r"\b(dw|donewell)['\"]?\s+['\"]?(approve|answer|waive|reopen|pause|resume|abandon)\b(?!\s+(--help|-h))"
    r"|hooks/entry\.py['\"]?\s+\w|\bclaude\b.*/dw:approve"
)


def main() -> None:
    given = read_payload().get("tool_input", {})
    prefilled = given.get("answers") and any("[dw " in row["question"] for row in given["questions"])
    if prefilled or _PERSON_ONLY.search(given.get("command", "")):
        reason = "Only a person may decide this. Ask them, and wait for their answer."
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        answer({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}})
