"""Jira Cloud, through version 3 of its REST API."""

import base64
from typing import Any
from urllib.parse import urlsplit

import msgspec

from donewell.project.errors import DwError
from donewell.project.http import MOST_PAGES, ApiError
from donewell.ship.trackers.in_adf import AdfDescription, Node, as_text, comment
from donewell.ship.trackers.in_markdown import HEADING
from donewell.ship.trackers.ticket import Ticket
from donewell.ship.trackers.tracker import Issue, Stage, State, Tracker

_STAGES: dict[str, Stage] = {"indeterminate": "started", "done": "done"}


class _Category(msgspec.Struct):
    key: str


class _Status(msgspec.Struct, rename="camel"):
    name: str
    status_category: _Category

    def state(self, transition: str = "") -> State:
        return State(transition, self.name, _STAGES.get(self.status_category.key, "waiting"))


class _Fields(msgspec.Struct):
    summary: str
    status: _Status
    description: Node | None = None


class _Issue(msgspec.Struct):
    key: str
    fields: dict[str, Any]


class _Transition(msgspec.Struct):
    id: str
    to: _Status


class _Transitions(msgspec.Struct):
    transitions: list[_Transition]


class _Comment(msgspec.Struct):
    body: Node | None = None


class _Comments(msgspec.Struct):
    comments: list[_Comment]
    total: int


class Jira(Tracker):
    name = "Jira"
    variables = ("JIRA_EMAIL", "JIRA_API_TOKEN")

    @classmethod
    def addresses(cls, site: str) -> tuple[str, str]:
        if not site:
            raise DwError("Jira needs its site: `dw tracker connect jira https://NAME.atlassian.net`.")
        root = f"{urlsplit(site).scheme}://{urlsplit(site).netloc}"
        return root, root

    def _headers(self) -> dict[str, str]:
        pair = f"{self._credential('JIRA_EMAIL')}:{self._credential('JIRA_API_TOKEN')}"
        return {
            "Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}",
            "Accept": "application/json",
        }

    def _issue(self, ticket_id: str) -> Issue:
        own_field = self.connection.criteria_field
        wanted = ",".join(filter(None, ["summary", "status", "description", own_field]))
        found = self.api.get(f"{_path(ticket_id)}?fields={wanted}", _Issue)
        fields = msgspec.convert(found.fields, _Fields)
        holder = found.fields.get(own_field) if own_field else fields.description
        if own_field and (own_field not in found.fields or not isinstance(holder, dict | None)):
            raise ApiError(f"{own_field} is not a rich-text field of {ticket_id}. Correct --criteria-field.")
        description = AdfDescription(holder, is_all_criteria=bool(own_field))
        own_text = f"\n\n## {HEADING}\n\n{as_text(holder)}" if own_field and holder else ""
        ticket = Ticket(
            id=found.key,
            title=fields.summary,
            text=as_text(fields.description) + own_text,
            criteria=description.criteria,
            url=f"{self.connection.site}/browse/{found.key}",
            status=fields.status.name,
        )
        return Issue(found.key, ticket, fields.status.state(), description)

    def _save(self, issue: Issue, description: object) -> None:
        fields = {self.connection.criteria_field or "description": description}
        self.api.send("PUT", _path(issue.key), {"fields": fields}, object)

    def _states(self, issue: Issue) -> list[State]:
        found = self.api.get(f"{_path(issue.key)}/transitions", _Transitions)
        return [transition.to.state(transition.id) for transition in found.transitions]

    def _enter(self, issue: Issue, state: State) -> None:
        fields = {"transition": {"id": state.id}}
        self.api.send("POST", f"{_path(issue.key)}/transitions", fields, object, repeatable=False)

    def _comments(self, issue: Issue) -> list[str]:
        texts: list[str] = []
        for _ in range(MOST_PAGES):
            page = self.api.get(f"{_path(issue.key)}/comment?startAt={len(texts)}&maxResults=100", _Comments)
            texts += [as_text(each.body) for each in page.comments]
            if not page.comments or len(texts) >= page.total:
                return texts
        raise ApiError(f"{issue.key} has more than {MOST_PAGES} pages of comments.")

    def _post(self, issue: Issue, link: str, deviations: list[str]) -> None:
        fields = {"body": comment(link, deviations)}
        self.api.send("POST", f"{_path(issue.key)}/comment", fields, object, repeatable=False)


def _path(key: str) -> str:
    return f"/rest/api/3/issue/{key}"
