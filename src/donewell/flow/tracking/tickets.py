"""Tickets in the flow: read as an ask, and told what happens. What a tracker did not get waits for it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

import msgspec

from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.repo import Repo
from donewell.ship.markdown import one_line, plain
from donewell.ship.trackers import connection_of, tracker_class
from donewell.ship.trackers.ticket import Edit, Status, Ticket, ticket_id

if TYPE_CHECKING:
    from donewell.ship.trackers.tracker import Tracker

LONGEST_TICKET = 15_000  # of its text, as an ask
_WAYS_IN = "Connect it with `dw tracker connect`, or hand the ticket over with `dw tracker give`."


class News(msgspec.Struct, frozen=True, kw_only=True):
    status: Status | None = None
    link: str = ""
    deviations: list[str] = []
    met: list[str] = []  # the texts of criteria that tests show to hold


class Record(msgspec.Struct, kw_only=True):
    """What is known here of one ticket."""

    version: int = 1
    ticket: Ticket  # as it was last read or handed over
    waiting: list[News] = []
    plan: str = ""
    agreed: dict[str, str] = {}  # that plan's criteria, by id, when it and the ticket last agreed


class Found(NamedTuple):
    ticket: Ticket | None
    warning: str = ""
    is_absent: bool = False  # the tracker says that there is no such ticket


@contextmanager
def tracker_for(repo: Repo, wanted: str) -> Iterator["Tracker"]:
    if not (connection := connection_of(repo)):
        raise DwError(f"no tracker is connected, so {wanted} cannot be reached. {_WAYS_IN}")
    if wanted.startswith("#") != (connection.kind == "github"):
        raise DwError(f"{wanted} is no id on {connection.site}, the connected tracker.")
    try:
        yield tracker_class(connection.kind)(connection)
    except msgspec.ValidationError:
        raise DwError(f"{connection.site}'s answer is not what its API documents.") from None


def checked_id(reference: str) -> str:
    if not (wanted := ticket_id(reference)):
        raise DwError(f"{one_line(reference, 60)!r} is no ticket. Give `ABC-123`, `#123` or a ticket's URL.")
    return wanted


def unread_ticket(reference: str) -> Ticket:
    return Ticket(id=checked_id(reference), url=reference.strip() if "://" in reference else "")


def ticket_as_ask(repo: Repo, text: str) -> Ticket | None:
    """None unless the whole text is a ticket's id or URL. `Ticket.ask` is then the ask."""
    if not ticket_id(text):
        return None
    ticket, warning, _ = look_up(repo, text)
    if not ticket:
        raise DwError(f"{warning} Or give the ask in words.")
    remember(repo, ticket)
    if len(ticket.text) <= LONGEST_TICKET:
        return ticket
    cut = f"{ticket.text[:LONGEST_TICKET]}\n\n[Cut short: `dw tracker show` has it all.]"
    return msgspec.structs.replace(ticket, text=cut)


def look_up(repo: Repo, reference: str) -> Found:
    """From the tracker, or else the copy that is kept here. It changes nothing."""
    wanted, warning, is_absent = checked_id(reference), "", False
    if connection := connection_of(repo):
        _refuse_other_site(reference, connection.site)
    try:
        with tracker_for(repo, wanted) as tracker:
            ticket: Ticket | None = _without_secrets(tracker.read(wanted))
    except DwError as error:
        ticket, is_absent = kept_ticket(repo, wanted), getattr(error, "status", 0) == 404
        if not ticket:
            warning = f"{wanted} was not read: {error}"
        elif connection:
            warning = f"{wanted} may be out of date, as the copy kept here is used: {error}"
    if ticket and ticket.url:  # on Linear only this tells one workspace from another
        _refuse_other_site(reference, re.split(r"/(?:issues?|browse)/(?=[\w-]*\d)", ticket.url)[0])
    return Found(ticket, warning, is_absent)


def ticket_in_branch(repo: Repo, branch: str) -> Found:
    """A guess, so it counts only if the tracker has such a ticket."""
    connection = connection_of(repo)
    named = connection and tracker_class(connection.kind).in_branch.search(branch)
    if not named:
        return Found(None)
    found = look_up(repo, named[0])
    if found.ticket or found.is_absent:
        return found if found.ticket else Found(None)
    return Found(None, f"{found.warning} If that is this branch's ticket, link it with --issue.")


def kept_ticket(repo: Repo, wanted: str) -> Ticket | None:
    record = store.load(_path(repo, wanted), Record)
    return record.ticket if record and record.ticket.title else None


def remember(repo: Repo, ticket: Ticket) -> None:
    with record_of(repo, ticket.id) as record:
        record.ticket = _without_secrets(ticket)


def tell_tracker(repo: Repo, ticket_id: str, status: Status) -> str:
    """Moves the ticket forwards. Returns a warning, or nothing, and never raises."""
    return send_news(repo, ticket_id, News(status=status))


def send_news(repo: Repo, wanted: str, news: News) -> str:
    try:
        if not connection_of(repo):
            return f"{wanted} was not updated, as no tracker is connected."
        with record_of(repo, wanted := checked_id(wanted)) as record:
            record.waiting += [] if news in record.waiting else [news]
        return deliver(repo, wanted)
    except Exception as error:  # a ticket is never worth the work that it describes
        cause = error if isinstance(error, DwError | OSError) else type(error).__name__
        return f"{wanted} was not updated: {cause}"


def deliver(repo: Repo, wanted: str) -> str:
    """Each part is safe to repeat, so news waits until all of it has arrived. Returns why it has not."""
    with record_of(repo, wanted) as record:
        try:
            with tracker_for(repo, wanted) as tracker:
                # Comments first: a workflow that refuses a move must not hold them back.
                for news in record.waiting:
                    if news.link or news.deviations:
                        tracker.note(wanted, news.link, news.deviations)
                    tick(tracker, wanted, news.met)
                if statuses := [news.status for news in record.waiting if news.status]:
                    tracker.move(wanted, max(statuses, key=get_args(Status).index))
        except DwError as error:
            return f"{wanted} is not up to date: {error} Nothing is lost: `dw tracker sync` sends it."
        record.waiting = []
    return ""


def records(repo: Repo) -> list[Record]:
    paths = sorted(Path(_path(repo, "")).parent.glob("*.json"))
    return [record for path in paths if (record := store.load(str(path), Record))]


def forget(repo: Repo, wanted: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(_path(repo, wanted))


@contextmanager
def record_of(repo: Repo, wanted: str) -> Iterator[Record]:
    """Held against other commands, and saved however the block ends."""
    with store.locked(repo.shared_state("tickets.lock")):
        record = store.load(_path(repo, wanted), Record) or Record(ticket=Ticket(id=wanted))
        try:
            yield record
        finally:
            store.save(_path(repo, wanted), record)


def tick(tracker: "Tracker", wanted: str, met: list[str]) -> int:
    """Ticks are only ever added: one that a person set is theirs."""
    from donewell.ship.trackers.criteria import same

    unticked = [each.text for each in tracker.read(wanted).criteria if each.done is False] if met else []
    if edits := [Edit(text, text, tick=True) for text in unticked if any(same(text, other) for other in met)]:
        tracker.edit_criteria(wanted, edits)
    return len(edits)


def _without_secrets(ticket: Ticket) -> Ticket:
    criteria = [each._replace(text=plain(each.text)) for each in ticket.criteria]
    return msgspec.structs.replace(
        ticket, title=plain(ticket.title), text=plain(ticket.text), criteria=criteria
    )


def _refuse_other_site(reference: str, site: str) -> None:
    if "://" in reference and not reference.strip().lower().startswith(f"{site.lower()}/"):
        raise DwError(f"that URL is not on {site}, the tracker that is known here. See `dw tracker`.")


def _path(repo: Repo, wanted: str) -> str:
    """By tracker, so that what waits for one is never sent to another."""
    connection = connection_of(repo)
    folder = digest(connection.site)[:12] if connection else "unconnected"
    return repo.shared_state("tickets", folder, f"{wanted.removeprefix('#')}.json")
