"""Merge requests, through GitLab's REST API."""

from functools import cached_property
from urllib.parse import quote, urlencode

import msgspec

from donewell.ship.forges.forge import Forge, Request
from donewell.ship.markdown import without_quick_actions
from donewell.ship.remotes import Site


class _User(msgspec.Struct):
    username: str


class _Project(msgspec.Struct):
    id: int


class _Merge(msgspec.Struct):
    iid: int
    web_url: str
    state: str
    title: str
    description: str | None
    author: _User
    source_branch: str
    target_branch: str
    source_project_id: int | None
    sha: str | None


class GitLab(Forge):
    program = "glab"
    noun = "merge request"
    longest_body = 1_048_576

    def open_request(self, branch: str) -> Request | None:
        query = urlencode({"state": "opened", "source_branch": branch, "per_page": 100})
        merges = self._api("GET", f"{self._merges}?{query}", list[_Merge])
        source = self._id(self.source) if merges else None  # any fork may have a branch of this name
        return next((self._request(merge) for merge in merges if merge.source_project_id == source), None)

    def create(self, *, branch: str, base: str, title: str, body: str) -> Request:
        fields: dict[str, object] = {
            "source_branch": branch,
            "target_branch": base,
            "target_project_id": self._id(self.target),
            "title": title,
            "description": body,
        }
        return self._request(self._api("POST", f"{_root(self.source)}/merge_requests", _Merge, fields))

    def update(self, request: Request, *, base: str, title: str, body: str) -> Request:
        draft = "Draft: " if request.title.startswith("Draft:") else ""  # here the title holds that state
        fields: dict[str, object] = {"title": draft + title, "description": body, "target_branch": base}
        return self._request(self._api("PUT", f"{self._merges}/{request.number}", _Merge, fields))

    def comment(self, request: Request, body: str) -> None:
        path = f"{self._merges}/{request.number}/notes"
        self._api("POST", path, object, {"body": without_quick_actions(body)})

    def _numbered(self, number: int) -> Request:
        return self._request(self._api("GET", f"{self._merges}/{number}", _Merge))

    @property
    def _merges(self) -> str:
        return f"{_root(self.target)}/merge_requests"

    @cached_property
    def _me(self) -> str:
        return self._api("GET", "user", _User).username

    def _id(self, site: Site) -> int:
        return self._api("GET", _root(site), _Project).id

    def _request(self, merge: _Merge) -> Request:
        return Request(
            number=merge.iid,
            url=merge.web_url,
            title=merge.title,
            body=merge.description or "",
            author=merge.author.username,
            is_mine=merge.author.username == self._me,
            is_open=merge.state == "opened",
            base=merge.target_branch,
            branch=merge.source_branch,
            head=merge.sha or "",
            remote=self.target.remote,
            fetch_ref=f"refs/merge-requests/{merge.iid}/head",
        )


def _root(site: Site) -> str:
    return f"projects/{quote(site.project, safe='')}"
