"""Linear, through its GraphQL API."""

import re
from typing import Any, TypeVar

import msgspec

from donewell.project.http import MOST_PAGES, ApiError
from donewell.ship.trackers.in_markdown import MarkdownDescription, comment
from donewell.ship.trackers.ticket import Ticket
from donewell.ship.trackers.tracker import Issue, Stage, State, Tracker

T = TypeVar("T")

_STATE = "id name type position"
_PAGE = "pageInfo { hasNextPage endCursor }"
_OF_ISSUE = "query($id: String!, $after: String) {{ issue(id: $id) {{ {} }} }}"
ISSUE = (
    f"query($id: String!) {{ issue(id: $id) {{ id identifier title description url state {{ {_STATE} }} }} }}"
)
STATES = _OF_ISSUE.format(f"team {{ states(first: 50, after: $after) {{ nodes {{ {_STATE} }} {_PAGE} }} }}")
COMMENTS = _OF_ISSUE.format(f"comments(first: 50, after: $after) {{ nodes {{ body }} {_PAGE} }}")
UPDATE = (
    "mutation($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }"
)
COMMENT = "mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success } }"
_STAGES: dict[str, Stage] = {
    "started": "started",
    "completed": "done",
    "canceled": "dropped",
    "duplicate": "dropped",
}


class _State(msgspec.Struct):
    id: str
    name: str
    type: str
    position: float

    @property
    def state(self) -> State:
        return State(self.id, self.name, _STAGES.get(self.type, "waiting"))


class _Issue(msgspec.Struct):
    id: str
    identifier: str
    title: str
    description: str | None
    url: str
    state: _State


class _Comment(msgspec.Struct):
    body: str


class _PageInfo(msgspec.Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None


class _Page(msgspec.Struct, rename="camel"):
    nodes: list[Any]
    page_info: _PageInfo


class _Answer(msgspec.Struct):
    data: Any = None
    errors: list[Any] = []


class Linear(Tracker):
    name = "Linear"
    variables = ("LINEAR_API_KEY",)

    @classmethod
    def addresses(cls, site: str) -> tuple[str, str]:
        return "https://linear.app", "https://api.linear.app/graphql"

    def _headers(self) -> dict[str, str]:
        token = self._credential("LINEAR_API_KEY")
        return {"Authorization": f"Bearer {token}" if token.startswith("lin_oauth_") else token}

    def _issue(self, ticket_id: str) -> Issue:
        found = self._ask(ISSUE, {"id": ticket_id}, ["issue"], _Issue)
        description = MarkdownDescription(found.description or "")
        ticket = Ticket(
            id=found.identifier,
            title=found.title,
            text=found.description or "",
            criteria=description.criteria,
            url=found.url,
            status=found.state.name,
        )
        return Issue(found.id, ticket, found.state.state, description)

    def _save(self, issue: Issue, description: object) -> None:
        self._change(UPDATE, "issueUpdate", {"id": issue.key, "input": {"description": description}})

    def _states(self, issue: Issue) -> list[State]:
        states = msgspec.convert(self._every(STATES, issue, ["issue", "team", "states"]), list[_State])
        return [each.state for each in sorted(states, key=lambda each: each.position)]

    def _enter(self, issue: Issue, state: State) -> None:
        self._change(UPDATE, "issueUpdate", {"id": issue.key, "input": {"stateId": state.id}})

    def _comments(self, issue: Issue) -> list[str]:
        nodes = self._every(COMMENTS, issue, ["issue", "comments"])
        return [each.body for each in msgspec.convert(nodes, list[_Comment])]

    def _post(self, issue: Issue, link: str, deviations: list[str]) -> None:
        self._change(
            COMMENT, "commentCreate", {"input": {"issueId": issue.key, "body": comment(link, deviations)}}
        )

    def _every(self, query: str, issue: Issue, path: list[str]) -> list[Any]:
        nodes, cursor = [], None
        for _ in range(MOST_PAGES):
            page = self._ask(query, {"id": issue.key, "after": cursor}, path, _Page)
            nodes += page.nodes
            if not page.page_info.has_next_page:
                return nodes
            cursor = page.page_info.end_cursor
        raise ApiError(f"{issue.ticket.id} has more than {MOST_PAGES} pages of {path[-1]}.")

    def _change(self, mutation: str, name: str, variables: dict[str, object]) -> None:
        if not self._ask(mutation, variables, [name, "success"], bool):
            raise ApiError(f"Linear did not carry out {name}. Try again.")

    def _ask(self, query: str, variables: dict[str, object], path: list[str], shape: type[T]) -> T:
        fields = {"query": query, "variables": variables}
        try:
            answer = self.api.send("POST", "", fields, _Answer, repeatable=query != COMMENT)
        except ApiError as error:
            raise self._explained(error.answer) or error from None
        if answer.errors:  # these also come with status 200
            raise self._explained(msgspec.json.encode(answer.errors)) or ApiError(
                "Linear refused the request."
            )
        found = answer.data
        for name in path:
            found = found.get(name) if isinstance(found, dict) else None
        return msgspec.convert(found, shape)

    def _explained(self, errors: bytes) -> ApiError | None:
        """Linear gives the cause in the answer. A spent rate limit, for one, has status 400."""
        if re.search(rb"(?i)ratelimited", errors):
            return ApiError("Linear's rate limit for this token is used up. Try again later.", 429)
        if re.search(rb"(?i)authentication.error|forbidden", errors):
            return ApiError("Linear refused the token. Check LINEAR_API_KEY.", 401)
        if re.search(rb"(?i)entity not found", errors):
            return ApiError(f"Linear has no such ticket. {self.api.needs}", 404)
        return None
