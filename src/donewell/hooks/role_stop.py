"""When a role finishes, sends it back to undo its stray changes, and shows the person any others."""

import os

from donewell.guard.roles import role_of
from donewell.guard.watch import watch_file
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, load_installed_packages, read_payload

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from donewell.flow.lanes_watch import Review


@answers_errors
def main() -> None:
    payload = read_payload()
    checkout, agent_id = checkout_for(payload), payload.get("agent_id") or ""
    if not checkout or not os.path.exists(watch_file(checkout, agent_id, "json")):
        return
    load_installed_packages()
    from donewell.flow.lanes_watch import review_role
    from donewell.hooks.transcript import call_endings
    from donewell.project.repo import Repo

    def endings_of(agent: str) -> dict[str, float]:
        own = payload.get("agent_transcript_path", "")
        return call_endings(own.replace(agent_id, agent) if agent else payload.get("transcript_path", ""))

    policy = policy_for(checkout, payload["cwd"])
    role = role_of(payload["agent_type"], policy.configured_roles) or payload["agent_type"]
    review = review_role(Repo.around(checkout.root), policy, role, agent_id, endings_of)
    if review.must_undo:
        answer({"decision": "block", "reason": _to_the_role(review, agent_id)})
    elif lines := _to_the_person(review, role):
        answer({"systemMessage": " ".join(["Donewell:", *lines])})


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
