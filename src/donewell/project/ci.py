"""What GitHub Actions or GitLab CI says that it is building."""

import os
from typing import Any, NamedTuple

from donewell.project.files import read_json

TOKEN_VARIABLE = "DW_FORGE_TOKEN"


class Target(NamedTuple):
    """What CI's change is measured from."""

    name: str  # for people
    revisions: list[str]  # the first that the clone has is used; none at a repository's first push
    head: str | None = None  # a commit that the checkout must hold


def ci_target() -> Target | None:
    return _github_target() or _gitlab_target()


def github_event() -> dict[str, Any]:
    event = read_json(os.environ.get("GITHUB_EVENT_PATH", ""))
    return event if isinstance(event, dict) else {}


def _github_target() -> Target | None:
    event = github_event()
    request = event.get("pull_request") or {}
    if branch := os.environ.get("GITHUB_BASE_REF") or request.get("base", {}).get("ref"):
        return Target(f"CI's target, {branch}", _refs_of(branch), request.get("head", {}).get("sha"))
    if group := event.get("merge_group"):
        return Target("the head of the merge queue", [group["base_sha"]])
    if default := event.get("repository", {}).get("default_branch"):
        on_default = event.get("ref") == f"refs/heads/{default}"
        return _pushed(default, event.get("before") if on_default else None)
    return None


def _gitlab_target() -> Target | None:
    variable = os.environ.get
    if branch := variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        # The commits come first: in a fork's pipeline, `origin` is the fork.
        commits = [variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")]
        return Target(f"CI's target, {branch}", [*filter(None, commits), *_refs_of(branch)])
    if variable("GITLAB_CI") and (default := variable("CI_DEFAULT_BRANCH")):
        on_default = variable("CI_COMMIT_BRANCH") == default and variable("CI_PIPELINE_SOURCE") == "push"
        return _pushed(default, variable("CI_COMMIT_BEFORE_SHA") if on_default else None)
    return None


def _pushed(default: str, before: str | None) -> Target:
    """Any other branch is judged whole, or its second push would pass off the first one's faults as debt."""
    if before:
        return Target(f"{default} before this push", [before] if before.strip("0") else [])
    return Target(f"the default branch, {default}", _refs_of(default))


def _refs_of(branch: str) -> list[str]:
    return [f"refs/remotes/origin/{branch}", f"refs/heads/{branch}"]
