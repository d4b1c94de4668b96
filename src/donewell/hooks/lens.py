"""Adds a lens's text to the prompt of a subagent that names it, so the main conversation never holds it.

A role cannot fetch a lens itself: most have no shell, the locator may not read, and the host asks the
person before any read outside the project.
"""

import re

from donewell import kit
from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import answer, read_payload

_NAMED = re.compile(r"^\W*lens[:*` \t]+([a-z-]+)[.*` \t\r]*$", re.IGNORECASE | re.MULTILINE)


def lenses_named(prompt: str) -> list[str]:
    return [name.lower() for name in _NAMED.findall(prompt)]


@answers_errors
def main() -> None:
    payload = read_payload()
    given = payload.get(
        "tool_input"
    )  # Claude Code's event is the call; elsewhere it is the subagent's prompt
    if not (given or payload.get("agent_id")):
        return
    prompt = (given or payload).get("prompt") or ""
    named = lenses_named(prompt)
    texts = {
        name: kit.lens_text(name)
        for name in kit.lens_names()
        if name in named or kit.lens_path(name) in prompt
    }
    lenses = [f"The `{name}` lens, in full:\n\n{text}" for name, text in texts.items() if text not in prompt]
    if lenses and given:
        updated = given | {"prompt": "\n\n".join([prompt, *lenses])}
        answer({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}})
    elif lenses:
        context = {"hookEventName": "UserPromptSubmit", "additionalContext": "\n\n".join(lenses)}
        answer({"hookSpecificOutput": context})
