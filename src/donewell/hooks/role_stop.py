"""When a subagent finishes: sends a role back to undo its stray changes, and keeps the reply."""

import os

from donewell.guard.policy import GuardPolicy
from donewell.guard.roles import role_of
from donewell.guard.watch import watch_file
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, load_installed_packages, read_payload

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any

    from donewell.flow.lanes.watch import Review
    from donewell.project.repo import Repo


@answers_errors
def main() -> None:
    payload = read_payload()
    checkout, agent_id = checkout_for(payload), payload.get("agent_id") or ""
    if not checkout or not payload.get("agent_type"):
        return
    is_watched = os.path.exists(watch_file(checkout, agent_id, "json"))
    is_awaited = os.path.isdir(checkout.local_state("replies"))
    if not (is_watched or is_awaited):
        return
    load_installed_packages()
    from donewell.project.repo import Repo

    repo = Repo.around(checkout.root)
    policy = policy_for(checkout, payload["cwd"])
    role = role_of(payload["agent_type"], policy.configured_roles) or payload["agent_type"]
    said = _about_the_lane(repo, policy, role, payload) if is_watched else {}
    if is_awaited and "decision" not in said:
        said |= _about_the_reply(repo, role, payload)
    if said:
        answer(said)


def _about_the_reply(repo: "Repo", role: str, payload: "dict[str, Any]") -> dict[str, str]:
    from donewell.flow.replying import take_reply
    from donewell.hooks.lens import lenses_named
    from donewell.hooks.transcript import first_prompt
    from donewell.project.errors import DwError

    prompt = payload.get("agent_prompt") or first_prompt(payload.get("agent_transcript_path") or "")
    lens, *_ = [*lenses_named(prompt), ""]
    try:
        take_reply(repo, role, lens, payload.get("last_assistant_message") or "")
    except DwError as error:
        # Once only: `dw done` refuses the step if the reply still does not stand.
        return (
            {} if payload.get("stop_hook_active") else {"decision": "block", "reason": f"Donewell: {error}"}
        )
    return {}


def _about_the_lane(
    repo: "Repo", policy: GuardPolicy, role: str, payload: "dict[str, Any]"
) -> dict[str, str]:
    from donewell.flow.lanes.watch import review_role
    from donewell.hooks.transcript import call_endings

    agent_id = payload["agent_id"]

    def endings_of(agent: str) -> dict[str, float]:
        own = payload.get("agent_transcript_path") or ""
        return call_endings(own.replace(agent_id, agent) if agent else payload.get("transcript_path") or "")

    review = review_role(repo, policy, role, agent_id, endings_of)
    if review.must_undo:
        return {"decision": "block", "reason": _to_the_role(review, agent_id)}
    lines = _to_the_person(review, role)
    return {"systemMessage": " ".join(["Donewell:", *lines])} if lines else {}


def _to_the_role(review: "Review", agent_id: str) -> str:
    rows = [f"- {path}: {fault}" for path, fault in review.strays.items()]
    more = [f"- and {len(rows) - 20} more"] if len(rows) > 20 else []
    undo = f"Run `dw guard undo {agent_id}`, which puts them back as you found them and keeps a copy."
    report = "If a change is needed, report it as a defect for its owner, or use `dw ask TEXT`."
    return "\n".join(
        [
            "Donewell (lane): your commands made changes that are not yours to make.",
            *rows[:20],
            *more,
            f"{undo} {report}",
        ]
    )


def _to_the_person(review: "Review", role: str) -> list[str]:
    from donewell.project.findings import listing

    lines = []
    if review.strays:
        lines.append(
            f"The {role} did not undo its changes outside its lane: {listing(list(review.strays), 10)}."
        )
    if review.unattributed:
        names = listing(review.unattributed, 10)
        lines.append(f"Changed outside the {role}'s lane while it worked, perhaps by you or a tool: {names}.")
    if review.head_moved:
        lines.append(f"HEAD moved while the {role} worked, and roles do not commit.")
    return [*lines, "Nothing was reverted."] if lines else []
