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
    given = read_payload()["tool_input"]
    prompt = given.get("prompt") or ""
    named = lenses_named(prompt)
    texts = {
        name: kit.lens_text(name)
        for name in kit.lens_names()
        if name in named or kit.lens_path(name) in prompt
    }
    if lenses := [
        f"The `{name}` lens, in full:\n\n{text}" for name, text in texts.items() if text not in prompt
    ]:
        updated = given | {"prompt": "\n\n".join([prompt, *lenses])}
        answer({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}})
