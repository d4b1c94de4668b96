"""Sets the guard up for a hook. The rest of Donewell is loaded only for an answer that needs it."""

import os

from donewell.guard.checkout import Checkout, find_checkout
from donewell.guard.policy import GuardPolicy, compiled_policy
from donewell.guard.roles import role_of
from donewell.hooks.payload import load_installed_packages

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any


def checkout_for(payload: "dict[str, Any]") -> Checkout | None:
    """The checkout that the agent is in. A subagent does not shed its lane by leaving the project."""
    here = find_checkout(payload["cwd"])
    given = payload.get("project_dir") or os.environ.get("CLAUDE_PROJECT_DIR")
    if not given or (here and not payload.get("agent_type")):
        return here
    project = find_checkout(given)
    return here if not project or (here and here.common_dir == project.common_dir) else project


def policy_for(checkout: Checkout | None, folder: str, agent: str = "") -> GuardPolicy:
    if not checkout:
        return GuardPolicy()
    if policy := compiled_policy(checkout, folder, for_role=bool(role_of(agent, set()))):
        return policy
    load_installed_packages()
    from donewell.flow.lanes.policy import compile_policy
    from donewell.project.repo import Repo

    return compile_policy(Repo.around(checkout.root), folder)


class LateAnswers:
    """The guard's `Engine`, from `flow.lanes.answers`, which is imported on first use."""

    def __init__(self, root: str, policy: GuardPolicy, payload: "dict[str, Any]") -> None:
        self._given = (root, policy)
        self._payload = payload

    def conversation_start(self) -> float:
        from donewell.hooks.transcript import first_moment

        return self._payload.get("started_at") or first_moment(self._payload.get("transcript_path") or "")

    def __getattr__(self, name: str) -> "Any":
        load_installed_packages()
        from donewell.flow.lanes.answers import Answers

        return getattr(Answers(*self._given), name)
