"""The two ends of a subagent's work: the brief that it is handed, and the reply that it leaves."""

from donewell.flow.briefs import roles_at
from donewell.flow.items import one_at_a_time, open_item
from donewell.flow.steps import row_for
from donewell.project.errors import DwError
from donewell.project.replies import MAX_REPLY_CHARACTERS, Reply, is_expecting_replies, keep_reply
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot


def brief_for_role(repo: Repo, role: str | None = None) -> str | None:
    """None unless the open item's step is a role's, and this role's if one is given."""
    with one_at_a_time(repo):
        item = open_item(repo)
    step = row_for(item, take_snapshot(repo)).step if item else ""
    roles = roles_at(step, item) if item else []
    if not item or not roles or role not in (None, *roles):
        return None
    if step == "study":
        from donewell.flow.studying import researchers_brief

        return researchers_brief(item)
    if step != item.unit_step:
        from donewell.flow.reviewing.in_item import reviewers_brief

        return reviewers_brief(repo, item)
    if roles[1:] and not role:
        raise DwError(
            f"several roles share this step. Name yours: `dw brief {'` or `dw brief '.join(roles)}`."
        )
    from donewell.flow.build.assignment import assignment

    return assignment(repo, item, role or roles[0])


def take_reply(repo: Repo, agent: str, lens: str, text: str, *, relayed: bool = False) -> None:
    """Raises, in words for the subagent, when the reply cannot stand."""
    from donewell.project.secrets import scrub

    with one_at_a_time(repo):
        item = open_item(repo)
    if not is_expecting_replies(repo):
        raise DwError("no step or review waits for a reply. See `dw next`.")
    if len(text) > MAX_REPLY_CHARACTERS:
        raise DwError(f"the reply is over {MAX_REPLY_CHARACTERS:,} characters. Keep what matters most.")
    snapshot, text = take_snapshot(repo), scrub(text)
    if (
        not item
        or not item.build
        or agent not in item.roles
        or row_for(item, snapshot).step != item.unit_step
    ):
        keep_reply(repo, Reply(agent, lens, text, snapshot.identity, relayed))
        return
    from donewell.flow.build.report import Attempt, fault_in
    from donewell.flow.build.workplaces import work_in, workplace_of

    attempt, tree = Attempt.in_the_checkout(repo, item.build, snapshot.tree), snapshot.identity
    if item.roles[1:] and (place := workplace_of(repo, agent)):
        own = work_in(place)
        attempt, tree = Attempt(own.paths, [*own.paths, *attempt.written]), own.tree
    keep_reply(repo, Reply(agent, "", text, tree, relayed))
    if item.unit_step != "audit" and (fault := fault_in(text, attempt)):
        raise DwError(fault)
