"""Pull requests, through GitHub's REST API."""

from functools import cached_property
from urllib.parse import urlencode

import msgspec

from donewell.ship.forges.forge import Forge, Request


class _User(msgspec.Struct):
    login: str


class _End(msgspec.Struct):
    ref: str
    sha: str


class _Pull(msgspec.Struct):
    number: int
    html_url: str
    state: str
    title: str
    body: str | None
    user: _User | None
    head: _End
    base: _End


class GitHub(Forge):
    program = "gh"
    noun = "pull request"
    longest_body = 65_536

    def open_request(self, branch: str) -> Request | None:
        query = urlencode({"state": "open", "head": self._head(branch)})
        pulls = self._api("GET", f"{self._root}/pulls?{query}", list[_Pull])
        return next((self._request(pull) for pull in pulls if pull.head.ref == branch), None)

    def create(self, *, branch: str, base: str, title: str, body: str) -> Request:
        fields: dict[str, object] = {"head": self._head(branch), "base": base, "title": title, "body": body}
        return self._request(self._api("POST", f"{self._root}/pulls", _Pull, fields))

    def update(self, request: Request, *, base: str, title: str, body: str) -> Request:
        fields: dict[str, object] = {"title": title, "body": body}
        if base != request.base:
            fields["base"] = base
        return self._request(self._api("PATCH", f"{self._root}/pulls/{request.number}", _Pull, fields))

    def comment(self, request: Request, body: str) -> None:
        self._api("POST", f"{self._root}/issues/{request.number}/comments", object, {"body": body})

    def _numbered(self, number: int) -> Request:
        return self._request(self._api("GET", f"{self._root}/pulls/{number}", _Pull))

    @property
    def _root(self) -> str:
        return f"repos/{self.target.project}"

    @cached_property
    def _me(self) -> str:
        return self._api("GET", "user", _User).login

    def _head(self, branch: str) -> str:
        return f"{self.source.project.partition('/')[0]}:{branch}"

    def _request(self, pull: _Pull) -> Request:
        author = pull.user.login if pull.user else ""
        return Request(
            number=pull.number,
            url=pull.html_url,
            title=pull.title,
            body=pull.body or "",
            author=author,
            is_mine=author == self._me,
            is_open=pull.state == "open",
            base=pull.base.ref,
            branch=pull.head.ref,
            head=pull.head.sha,
            remote=self.target.remote,
            fetch_ref=f"refs/pull/{pull.number}/head",
        )
