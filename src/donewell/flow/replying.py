"""The two ends of a subagent's work: the brief that it is handed, and the reply that it leaves."""

from donewell.flow.items import open_item
from donewell.flow.stages import ROLES
from donewell.flow.steps import row_for
from donewell.project.errors import DwError
from donewell.project.replies import MAX_REPLY_CHARACTERS, Reply, is_expecting_replies, keep_reply
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot


def brief_for_role(repo: Repo, role: str | None = None) -> str | None:
    """None unless the open item's step is a role's, and this role's if one is given."""
    item = open_item(repo)
    step = row_for(item, take_snapshot(repo)).step if item else ""
    if not item or step not in ROLES or role not in (None, ROLES[step]):
        return None
    if step == item.unit_step:
        from donewell.flow.build.assignment import assignment

        return assignment(repo, item)
    from donewell.flow.review_steps import reviewers_brief

    return reviewers_brief(item)


def take_reply(repo: Repo, agent: str, lens: str, text: str, *, relayed: bool = False) -> None:
    """Raises, in words for the subagent, when the reply cannot stand."""
    from donewell.project.secrets import scrub

    if not is_expecting_replies(repo):
        raise DwError("no step or review waits for a reply. See `dw next`.")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise DwError(f"the reply is over {MAX_REPLY_CHARACTERS:,} characters. Keep what matters most.")
    snapshot, item = take_snapshot(repo), open_item(repo)
    step = row_for(item, snapshot).step if item else ""
    is_the_units = bool(item and step == item.unit_step and ROLES.get(step) == agent)
    keep_reply(repo, Reply(agent, "" if is_the_units else lens, scrub(text), snapshot.identity, relayed))
    if item and item.build and is_the_units and step != "audit":
        from donewell.flow.build.report import fault_in

        if fault := fault_in(repo, item.build, text, snapshot.tree):
            raise DwError(fault)
