"""On GitLab, a waiver is confirmed in a comment. A comment belongs to no commit, so it must name one."""

import os
from collections.abc import Iterator

import msgspec

from donewell.gate.forge_waivers.api import Api, ForgeError, variable
from donewell.gate.forge_waivers.confirmation import Confirmation, waived_in
from donewell.project.ci import TOKEN_VARIABLE

_NEEDS = (
    f"Set {TOKEN_VARIABLE} to an access token with the `read_api` scope; the job's own token will not do."
)
_MAINTAINER, _OWNER = 40, 50


class _User(msgspec.Struct):
    id: int
    username: str


class _MergeRequest(msgspec.Struct):
    iid: int
    author: _User | None = None
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None


class _Note(msgspec.Struct):
    body: str
    author: _User
    system: bool = False


class _Member(msgspec.Struct):
    access_level: int
    state: str = "active"


def how_to_confirm(finding_id: str) -> str:
    return f"A Maintainer comments `dw waive {finding_id} {_judged_commit()}`, then runs this job again."


def confirmations(finding_ids: set[str]) -> Iterator[Confirmation]:
    # In a fork's pipeline CI_PROJECT_ID is the fork, whose maintainers have no say.
    project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID") or variable("CI_PROJECT_ID")
    api = Api(
        f"{variable('CI_API_V4_URL')}/projects/{project}", os.environ.get(TOKEN_VARIABLE, ""), _NEEDS, {}
    )
    if not (requests := _merge_requests(api)):
        raise ForgeError("this commit belongs to no merge request. Open one.")
    for request in requests:
        for note in api.every(f"/merge_requests/{request.iid}/notes", list[_Note]):
            for finding_id, commit in [] if note.system else waived_in(note.body, finding_ids):
                yield Confirmation(
                    finding_id, note.author.username, _objection(api, request, note.author, commit)
                )


def _objection(api: Api, request: _MergeRequest, writer: _User, commit: str) -> str | None:
    if commit != request.sha:  # a commit can be made to match a short hash
        return "did not name this commit in full"
    if writer.username.startswith(("project_", "group_")) and "_bot" in writer.username:
        return "is not a person"
    member = api.find(f"/members/all/{writer.id}", _Member)
    if not member or member.state != "active" or member.access_level < _MAINTAINER:
        return "is no Maintainer"
    if request.author == writer and member.access_level < _OWNER:
        return "opened the merge request, and is no Owner"
    return None


def _merge_requests(api: Api) -> list[_MergeRequest]:
    """Those whose work this pipeline judges. A waiver must hold after the merge too."""
    commit = _judged_commit()
    if number := os.environ.get("CI_MERGE_REQUEST_IID"):
        # The pipeline's head, not today's: running an old job again judges the old commit.
        return [msgspec.structs.replace(api.get(f"/merge_requests/{number}", _MergeRequest), sha=commit)]
    return [
        request
        for request in api.every(f"/repository/commits/{commit}/merge_requests", list[_MergeRequest])
        if commit in (request.sha, request.merge_commit_sha, request.squash_commit_sha)
    ]


def _judged_commit() -> str:
    """With merged results, CI_COMMIT_SHA is a merge that GitLab made for the pipeline."""
    return os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or variable("CI_COMMIT_SHA")
