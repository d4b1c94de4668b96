"""Runs the project's own formatter on the one file that was just edited."""

from donewell.guard.globs import covers
from donewell.guard.paths import absolute, inside, real
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, load_installed_packages, read_payload

_SECONDS = 20


@answers_errors
def main() -> None:
    payload = read_payload()
    given = payload["tool_input"]
    path = real(absolute(given.get("file_path") or given["notebook_path"], payload["cwd"]))
    checkout = checkout_for(payload)
    if not checkout or not inside(root := real(checkout.root), path):
        return
    relative = path[len(root) + 1 :]
    for inner, project in policy_for(checkout, path.rpartition("/")[0]).around(relative)[:1]:
        if command := next((line for glob, line in project["format"].items() if covers(glob, inner)), None):
            _format(root, relative.removesuffix(inner).rstrip("/"), inner, command)


def _format(root: str, folder: str, name: str, command: str) -> None:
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
        answer(
            {"systemMessage": f"Donewell: `{command}` took over {_SECONDS} s, so {name} is not formatted."}
        )
    elif finished.exit_code == 127:
        answer({"systemMessage": f"Donewell: the formatter `{command}` is not installed. See `dw doctor`."})
    elif file.read_bytes() != before:
        context = f"`{command}` reformatted {name}. Read it again before you edit it."
        answer({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": context}})
