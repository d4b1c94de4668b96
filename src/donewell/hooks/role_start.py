"""Notes how the tree stands when a role starts, and hands it the brief of its step."""

import os

from donewell import kit
from donewell.guard.host import current_host
from donewell.guard.roles import DEFAULT_LANES, role_of
from donewell.hooks.boundary import answers_errors
from donewell.hooks.guarding import checkout_for, policy_for
from donewell.hooks.payload import answer, load_installed_packages, read_payload


@answers_errors
def main() -> None:
    payload = read_payload()
    checkout = checkout_for(payload)
    agent = payload.get("agent_type") or ""
    policy = policy_for(checkout, payload["cwd"], agent)
    role = role_of(agent, policy.configured_roles)
    if not (checkout and role and policy.projects):
        return
    load_installed_packages()
    from donewell.flow.lanes.watch import start_watch
    from donewell.project.repo import Repo

    repo = Repo.around(checkout.root)
    start_watch(repo, payload["agent_id"])
    lane = policy.lane_in_words(role, repo.relative(payload["cwd"]))
    told = [lane]
    if current_host() == "hermes" and role in DEFAULT_LANES:  # it has no agent files
        told.insert(0, kit.role_parts(role)[1])
    if os.path.exists(repo.local_state("item")):
        from donewell.flow.replying import brief_for_role

        told += filter(None, [brief_for_role(repo, role)])
    answer({"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": "\n\n".join(told)}})
