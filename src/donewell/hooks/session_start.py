"""SessionStart, also after compaction: note the tree, and give the open item's next step, if there is one."""

import os

from donewell.flow.conversation import watched_repo
from donewell.flow.presence import AGENT_SESSION
from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import answer, load_installed_packages, read_payload
from donewell.hooks.prompt import note_turn


@answers_errors
def main() -> None:
    payload = read_payload()
    if exports := os.environ.get("CLAUDE_ENV_FILE"):
        _prepare_shell(exports, payload["session_id"])
    if not (repo := watched_repo(payload["cwd"])):
        return
    if payload.get("source") != "compact":  # compaction comes in the middle of a turn
        note_turn(repo, payload["session_id"], working=False)
    if os.path.exists(repo.local_state("item")):
        load_installed_packages()
        from donewell.flow.steps import describe_step, next_step

        if (step := next_step(repo)).step not in ("closed", "paused", "none"):
            text = (
                f"A Donewell work item is open. When you work on it, go on from here.\n{describe_step(step)}"
            )
            answer({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})


def _prepare_shell(exports: str, session: str) -> None:
    """Mark the agent's shell, and put the plugin's own `dw` before any other."""
    import shlex

    with open(exports, "a", encoding="utf-8", newline="\n") as file:
        file.write(f"export {AGENT_SESSION}={''.join(filter(str.isalnum, session)) or 1}\n")
        if plugin := os.environ.get("CLAUDE_PLUGIN_ROOT"):
            folder = os.path.join(plugin, "bin")
            if os.name == "nt":  # Git Bash writes C:\x as /C/x, since PATH has no room for a colon
                folder = "/" + folder.replace(":", "", 1).replace("\\", "/")
            file.write(f'export PATH={shlex.quote(folder)}:"$PATH"\n')
