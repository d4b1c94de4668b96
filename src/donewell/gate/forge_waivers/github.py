"""On GitHub, a waiver is confirmed in a review of the pull request's head commit."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from donewell.gate.forge_waivers.api import Api, ForgeError, variable
from donewell.gate.forge_waivers.confirmation import Confirmation, waived_in
from donewell.project.ci import TOKEN_VARIABLE, github_event

_NEEDS = f"Give the job `pull-requests: read`, and its token in {TOKEN_VARIABLE}."
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_MOST_COMMITS = 20


class _User(msgspec.Struct):
    login: str
    type: str = "User"


class _Head(msgspec.Struct):
    sha: str


class _PullRequest(msgspec.Struct):
    number: int
    head: _Head
    user: _User | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None


class _Review(msgspec.Struct):
    state: str
    user: _User | None = None
    body: str | None = None
    commit_id: str | None = None


class _Access(msgspec.Struct):
    permission: str  # `admin`, `write` (which includes the maintain role), `read` or `none`


def how_to_confirm(finding_id: str) -> str:
    return (
        f"Someone else with write access reviews the head commit with the line `dw waive {finding_id}`, "
        "then runs this job again."
    )


def confirmations(finding_ids: set[str]) -> Iterator[Confirmation]:
    token = os.environ.get(TOKEN_VARIABLE) or os.environ.get("GITHUB_TOKEN", "")
    api = Api(f"{variable('GITHUB_API_URL')}/repos/{variable('GITHUB_REPOSITORY')}", token, _NEEDS, _HEADERS)
    if not (requests := _pull_requests(api)):
        raise ForgeError("this commit belongs to no pull request. Open one.")
    for request in requests:
        for review in api.every(f"/pulls/{request.number}/reviews", list[_Review]):
            if review.user and (waived := waived_in(review.body or "", finding_ids)):
                objection = _objection(api, request, review, review.user)
                yield from (
                    Confirmation(finding_id, review.user.login, objection) for finding_id, _ in waived
                )


def _objection(api: Api, request: _PullRequest, review: _Review, reviewer: _User) -> str | None:
    if review.commit_id != request.head.sha:
        return "reviewed another commit"
    if review.state not in ("APPROVED", "COMMENTED", "CHANGES_REQUESTED"):
        return "wrote it in a review that is dismissed or not submitted"
    if reviewer.type != "User":
        return "is not a person"
    access = api.find(f"/collaborators/{quote(reviewer.login, safe='')}/permission", _Access)
    if not access or access.permission not in ("admin", "write"):
        return "has no write access"
    if request.user and request.user.login == reviewer.login and access.permission != "admin":
        return "opened the pull request, and is no admin"
    return None


def _pull_requests(api: Api) -> list[_PullRequest]:
    """Those whose work this run judges. A waiver must hold in the merge queue and after the merge too."""
    event = github_event()
    if "pull_request" in event:
        # The event's head, not today's: running an old job again judges the old commit.
        return [msgspec.convert(event["pull_request"], _PullRequest)]
    if queued := re.search(r"/pr-(\d+)-\w+$", event.get("merge_group", {}).get("head_ref", "")):
        return [api.get(f"/pulls/{queued[1]}", _PullRequest)]
    head = variable("GITHUB_SHA")
    on_default = event.get("ref") == f"refs/heads/{event.get('repository', {}).get('default_branch')}"
    pushed = [commit["id"] for commit in event.get("commits", [])[-_MOST_COMMITS:]] if on_default else []
    return [
        request
        for commit in dict.fromkeys([head, *pushed])
        for request in api.every(f"/commits/{commit}/pulls", list[_PullRequest])
        if request.head.sha == head or (request.merged_at and request.merge_commit_sha == commit)
    ]
