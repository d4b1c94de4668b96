"""UserPromptSubmit: note what the person edited between turns. The event proves no authorship."""

from donewell.flow.conversation import Conversation, watched_repo
from donewell.flow.turns import begin_turn, is_quiet
from donewell.hooks.boundary import answers_errors
from donewell.hooks.payload import load_installed_packages, read_payload
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot


@answers_errors
def main() -> None:
    payload = read_payload()
    if not payload.get("agent_id") and (repo := watched_repo(payload["cwd"])):
        note_turn(repo, payload["session_id"], working=True)


def note_turn(repo: Repo, session: str, *, working: bool) -> Snapshot:
    conversation, snapshot = Conversation(repo, session), take_snapshot(repo)
    if not is_quiet(conversation, snapshot):
        load_installed_packages()
    begin_turn(repo, conversation, snapshot, working=working)
    return snapshot
