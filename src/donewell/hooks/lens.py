"""Adds a lens's text to the prompt of a subagent that names it, so the main conversation never holds it.

A role cannot fetch a lens itself: most have no shell, the locator may not read, and the host asks the
person before any read outside the project.

The same call is given its role's model and effort, so that a project's setting needs no reinstall.
"""

import os
import re

from donewell import kit
from donewell.guard.roles import role_of
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, read_payload

_NAMED = re.compile(r"^\W*lens[:*` \t]+([a-z-]+)[.*` \t\r]*$", re.IGNORECASE | re.MULTILINE)


def lenses_named(prompt: str) -> list[str]:
    return [name.lower() for name in _NAMED.findall(prompt)]


def _model_for(agent: str, folder: str | None) -> dict[str, str]:
    role = role_of(agent, set()) if agent.startswith("dw:") else None
    if not role or not folder or not (checkout := checkout_for({"cwd": folder})):
        return {}
    around = policy_for(checkout, folder).around(os.path.relpath(os.path.realpath(folder), checkout.root))
    return dict(around[0][1].get("models", {}).get(role, {})) if around else {}


@answers_errors
def main() -> None:
    payload = read_payload()
    given = payload.get(
        "tool_input"
    )  # Claude Code's event is the call; elsewhere it is the subagent's prompt
    if not (given or payload.get("agent_id")):
        return
    prompt = (given or payload).get("prompt") or ""
    if payload.get("hook_event_name") == "SubagentStart":
        from donewell.hooks.transcript import first_prompt

        prompt = first_prompt(payload.get("transcript_path") or "")
    named = lenses_named(prompt)
    texts = {
        name: kit.lens_text(name)
        for name in kit.lens_names()
        if name in named or kit.lens_path(name) in prompt
    }
    lenses = [f"The `{name}` lens, in full:\n\n{text}" for name, text in texts.items() if text not in prompt]
    model = _model_for(given.get("subagent_type") or "", payload.get("cwd")) if given else {}
    if given and (lenses or model):
        updated = given | model | {"prompt": "\n\n".join([prompt, *lenses])}
        answer({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}})
    elif lenses:
        context = {"hookEventName": payload.get("hook_event_name"), "additionalContext": "\n\n".join(lenses)}
        answer({"hookSpecificOutput": context})
