"""What a tracker must do, and the rules that all of them share."""

import os
import re
from abc import ABC, abstractmethod
from typing import Literal, NamedTuple, Protocol

from donewell.documents.text import words
from donewell.project.http import ApiError, Client, is_token
from donewell.ship.trackers import Connection
from donewell.ship.trackers.ticket import Criterion, Edit, Status, Ticket

Stage = Literal["waiting", "started", "done", "dropped"]

_USUAL_NAMES = {"started": "progress|doing|develop", "review": "review", "done": "done|complete|resolved"}


class State(NamedTuple):
    id: str  # what the tracker wants to hear, to move a ticket there
    name: str
    stage: Stage


class Description(Protocol):
    """The rich text that holds a ticket's criteria."""

    @property
    def criteria(self) -> list[Criterion]: ...

    def edited(self, changed: dict[int, Edit], added: list[Edit]) -> object:
        """The tracker's own form of it, with nothing else touched. `changed` is by index."""


class Issue(NamedTuple):
    key: str  # what the tracker's API calls it
    ticket: Ticket
    state: State
    description: Description


class Tracker(ABC):
    name: str
    variables: tuple[str, ...]  # that hold the credentials
    in_branch = re.compile(r"(?<![a-z0-9])[a-z][a-z0-9]{1,9}-\d+(?![a-z0-9.])", re.IGNORECASE)

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        needs = f"Check the ticket's id, and {' and '.join(self.variables)}."
        self.api = Client(connection.api, self._headers(), self.name, needs, "Try again", 10, longest_wait=5)

    def read(self, ticket_id: str) -> Ticket:
        return self._issue(ticket_id).ticket

    def edit_criteria(self, ticket_id: str, edits: list[Edit]) -> None:
        """The ticket is read again just before, so that what else was typed into it meanwhile stays."""
        issue = self._issue(ticket_id)
        texts: list[str | None] = [criterion.text for criterion in issue.description.criteria]
        changed = {}
        for edit in (edit for edit in edits if edit.old is not None):
            if edit.old not in texts:
                raise ApiError(f"the criteria of {ticket_id} were edited just now. Try again.")
            changed[index := texts.index(edit.old)] = edit
            texts[index] = None
        self._save(issue, issue.description.edited(changed, [edit for edit in edits if edit.old is None]))

    def move(self, ticket_id: str, status: Status) -> None:
        """Only ever forwards. A workflow may lead to the later states through `started` alone."""
        issue = self._issue(ticket_id)
        if issue.state.stage == "waiting" and not self._next_state(issue, status):
            if not (started := self._next_state(issue, "started")):
                raise ApiError(
                    f"{ticket_id} has no state for `{status}`. Name one with `dw tracker connect`."
                )
            self._enter(issue, started)
            issue = self._issue(ticket_id)
        if state := self._next_state(issue, status):
            self._enter(issue, state)

    def note(self, ticket_id: str, link: str, deviations: list[str]) -> None:
        """Posts what no comment says yet, so that a second try cannot repeat the first."""
        issue = self._issue(ticket_id)
        said = f" {words(' '.join(self._comments(issue)))} "
        news = [text for text in deviations if f" {words(text)} " not in said]
        if news or (link and f" {words(link)} " not in said):
            self._post(issue, link, news)

    @classmethod
    @abstractmethod
    def addresses(cls, site: str) -> tuple[str, str]:
        """The site and its API, from the URL that a person gave, if any."""

    @abstractmethod
    def _headers(self) -> dict[str, str]: ...

    @abstractmethod
    def _issue(self, ticket_id: str) -> Issue: ...

    @abstractmethod
    def _save(self, issue: Issue, description: object) -> None: ...

    @abstractmethod
    def _states(self, issue: Issue) -> list[State]:
        """Those that the ticket can move to, in the workflow's order."""

    @abstractmethod
    def _enter(self, issue: Issue, state: State) -> None: ...

    @abstractmethod
    def _comments(self, issue: Issue) -> list[str]: ...

    @abstractmethod
    def _post(self, issue: Issue, link: str, deviations: list[str]) -> None: ...

    def _credential(self, *names: str) -> str:
        value = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
        if not is_token(value):
            raise ApiError(f"{self.name} needs {names[0]} in the environment.")
        return value

    def _next_state(self, issue: Issue, status: Status) -> State | None:
        now = issue.state
        if now.stage in ("done", "dropped") or (now.stage == "started" and status == "started"):
            return None
        if named := self.connection.states.get(status):
            states = [now, *self._states(issue)]
            fitting = [state for state in states if words(state.name) == words(named)]
        else:
            stage = "done" if status == "done" else "started"
            states = [state for state in (now, *self._states(issue)) if state.stage == stage]
            fitting = [state for state in states if re.search(_USUAL_NAMES[status], state.name.lower())]
            fitting = fitting or (states if status != "review" and len(states) == 1 else [])
        return fitting[0] if fitting and fitting[0] is not now else None
