"""SessionStart, also after compaction: note the tree, give the open item's step, and list other work."""

import os

from donewell.flow.checkouts import all_checkouts, backlog_holders, has_items
from donewell.flow.conversation import watched_repo
from donewell.flow.presence import AGENT_SESSION
from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import answer, load_installed_packages, read_payload
from donewell.hooks.prompt import note_turn
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import BACKLOG, Snapshot


@answers_errors
def main() -> None:
    payload = read_payload()
    if exports := os.environ.get("CLAUDE_ENV_FILE"):
        _prepare_shell(exports, payload["session_id"])
    if not (repo := watched_repo(payload["cwd"])):
        return
    is_mid_turn = payload.get("source") == "compact"
    snapshot = None if is_mid_turn else note_turn(repo, payload["session_id"], working=False)
    if text := "\n\n".join(filter(None, [_the_other_work(repo), _the_open_item(repo, snapshot)])):
        answer({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})


def _the_open_item(repo: Repo, snapshot: Snapshot | None) -> str:
    if not os.path.exists(repo.local_state("item")):
        return ""
    load_installed_packages()
    from donewell.flow.steps import describe_step, next_step

    if (step := next_step(repo, snapshot=snapshot)).step in ("closed", "paused", "none"):
        return ""
    return f"A Donewell work item is open. When you work on it, go on from here.\n{describe_step(step)}"


def _the_other_work(repo: Repo) -> str:
    try:
        if not any(map(has_items, all_checkouts(repo))) and not any(map(_has_a_queue, backlog_holders(repo))):
            return ""
        load_installed_packages()
        from donewell.flow.parallel.backlog_view import for_a_session

        return for_a_session(repo)
    except DwError as error:  # it must not hide the step of the item that is open here
        return f"Donewell could not list the other work: {error}"


def _has_a_queue(checkout: Repo) -> bool:
    if not os.path.isfile(os.path.join(checkout.root, BACKLOG)):
        return False
    from donewell.flow.parallel.backlog_file import BacklogFile

    return any(entry.is_waiting for entry in BacklogFile.of(checkout.root).entries)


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
