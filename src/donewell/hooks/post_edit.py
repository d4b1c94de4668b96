"""Runs the project's own formatter on the files that were just edited."""

import os

from donewell.guard.globs import covers
from donewell.guard.paths import absolute, inside, real
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, load_installed_packages, read_payload
from donewell.hooks.tool_calls import calls_in

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any

_SECONDS = 20


@answers_errors
def main() -> None:
    payload = read_payload()
    checkout, replies = checkout_for(payload), []
    for path in filter(os.path.isfile, _edited(payload)):
        if not checkout or not inside(root := real(checkout.root), path):
            continue
        relative = path[len(root) + 1 :]
        for inner, project in policy_for(checkout, path.rpartition("/")[0]).around(relative)[:1]:
            if command := next((line for glob, line in project["format"].items() if covers(glob, inner)), ""):
                replies.append(_format(root, relative.removesuffix(inner).rstrip("/"), inner, command))
    reply: dict[str, object] = {}
    if faults := [fault for fault, _ in replies if fault]:
        reply["systemMessage"] = faults[0]
    if context := " ".join(change for _, change in replies if change):
        reply["hookSpecificOutput"] = {"hookEventName": "PostToolUse", "additionalContext": context}
    if reply:
        answer(reply)


def _edited(payload: "dict[str, Any]") -> list[str]:
    names = []
    for call in calls_in(payload):
        if call.kind == "patch":
            from donewell.guard.programs.patches import changes_in

            names += [name for _, name in changes_in(call.subject)]
        elif call.kind in ("write", "edit"):
            names.append(call.subject)
    return [real(absolute(name, payload["cwd"])) for name in dict.fromkeys(names)]


def _format(root: str, folder: str, name: str, command: str) -> tuple[str, str]:
    """What to tell the person, and what to tell the agent."""
    load_installed_packages()
    import tempfile
    from pathlib import Path

    from donewell.project.environment import project_environment
    from donewell.project.process import quote, run_command
    from donewell.project.repo import Repo

    file = Path(root, folder, name)
    before = file.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        finished = run_command(
            f"{command} {quote(f'./{name}')}",
            cwd=Path(root, folder),
            environment=project_environment(Repo.around(root), folder),
            log=Path(scratch, "log"),
            seconds=_SECONDS,
        )
    if finished.ending != "exited":
        file.write_bytes(before)  # it may have been stopped halfway through writing
        return f"Donewell: `{command}` took over {_SECONDS} s, so {name} is not formatted.", ""
    if finished.exit_code == 127:
        return f"Donewell: the formatter `{command}` is not installed. See `dw doctor`.", ""
    if file.read_bytes() != before:
        return "", f"`{command}` reformatted {name}. Read it again before you edit it."
    return "", ""
