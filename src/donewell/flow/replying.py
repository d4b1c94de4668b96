"""Takes in a subagent's reply, from the host's hook or from `dw reply`."""

from donewell.project.errors import DwError
from donewell.project.replies import MAX_REPLY_CHARACTERS, Reply, is_expecting_replies, keep_reply
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.snapshot import take_snapshot


def take_reply(repo: Repo, agent: str, lens: str, text: str, *, relayed: bool = False) -> None:
    """Raises, in words for the subagent, when the reply cannot stand."""
    if not is_expecting_replies(repo):
        raise DwError("no step or review waits for a reply. See `dw next`.")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise DwError(f"the reply is over {MAX_REPLY_CHARACTERS:,} characters. Keep what matters most.")
    keep_reply(repo, Reply(agent, lens, scrub(text), take_snapshot(repo).identity, relayed))
