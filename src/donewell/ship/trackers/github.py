"""GitHub Issues, through the REST API. An issue is only open or closed, so labels stand for the rest."""

import re
from urllib.parse import quote, urlsplit

import msgspec

from donewell.project.errors import DwError
from donewell.project.http import ApiError
from donewell.ship.trackers.in_markdown import MarkdownDescription, comment
from donewell.ship.trackers.ticket import Ticket
from donewell.ship.trackers.tracker import Issue, State, Tracker


class _Label(msgspec.Struct):
    name: str


class _Issue(msgspec.Struct):
    number: int
    title: str
    html_url: str
    state: str
    labels: list[_Label]
    body: str | None = None
    pull_request: object = None


class _Comment(msgspec.Struct):
    body: str | None = None


class GitHubIssues(Tracker):
    name = "GitHub"
    variables = ("GH_TOKEN",)
    in_branch = re.compile(r"(?:^|(?<=/)|(?<=issue-)|(?<=gh-))\d+(?=-[a-z]|$)", re.IGNORECASE)

    @classmethod
    def addresses(cls, site: str) -> tuple[str, str]:
        url = urlsplit(site)
        if len(names := url.path.removesuffix(".git").strip("/").split("/")[:2]) < 2:
            raise DwError("give the repository: `dw tracker connect github https://github.com/OWNER/NAME`.")
        is_cloud = url.netloc == "github.com" or url.netloc.endswith(".ghe.com")
        api = f"api.{url.netloc}" if is_cloud else f"{url.netloc}/api/v3"
        return f"{url.scheme}://{url.netloc}/{'/'.join(names)}", f"{url.scheme}://{api}"

    def _headers(self) -> dict[str, str]:
        return {
            "Authorization": f"Bearer {self._credential('GH_TOKEN', 'GITHUB_TOKEN')}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def _issue(self, ticket_id: str) -> Issue:
        path = f"/repos{urlsplit(self.connection.site).path}/issues/{ticket_id.removeprefix('#')}"
        found = self.api.get(path, _Issue)
        if found.pull_request:
            raise ApiError(f"{ticket_id} is a pull request, not an issue.", 404)
        labels = {label.name.lower() for label in found.labels}
        started, review, closed = self._workflow()
        labelled = (state for state in (review, started) if state.name.lower() in labels)
        state = closed if found.state == "closed" else next(labelled, State("", "open", "waiting"))
        description = MarkdownDescription(found.body or "")
        ticket = Ticket(
            id=f"#{found.number}",
            title=found.title,
            text=found.body or "",
            criteria=description.criteria,
            url=found.html_url,
            status=state.name,
        )
        return Issue(path, ticket, state, description)

    def _save(self, issue: Issue, description: object) -> None:
        self.api.send("PATCH", issue.key, {"body": description}, object)

    def _states(self, issue: Issue) -> list[State]:
        return self._workflow()

    def _enter(self, issue: Issue, state: State) -> None:
        if state.stage == "done":
            self.api.send("PATCH", issue.key, {"state": "closed", "state_reason": "completed"}, object)
        else:
            self.api.send("POST", f"{issue.key}/labels", {"labels": [state.name]}, object)
        if issue.state.stage == "started":
            self.api.send("DELETE", f"{issue.key}/labels/{quote(issue.state.name, safe='')}", None, object)

    def _comments(self, issue: Issue) -> list[str]:
        return [each.body or "" for each in self.api.every(f"{issue.key}/comments", list[_Comment])]

    def _post(self, issue: Issue, link: str, deviations: list[str]) -> None:
        fields = {"body": comment(link, deviations)}
        self.api.send("POST", f"{issue.key}/comments", fields, object, repeatable=False)

    def _workflow(self) -> list[State]:
        names = self.connection.states
        return [
            State("", names.get("started", "in progress"), "started"),
            State("", names.get("review", "in review"), "started"),
            State("", names.get("done", "closed"), "done"),
        ]
