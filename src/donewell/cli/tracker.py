"""`dw tracker`."""

import argparse
import os
import re
import shlex
import sys
from urllib.parse import urlsplit

import msgspec

from donewell.cli.asking import answer_to, waiting_for
from donewell.cli.output import print_json
from donewell.flow.tracking import tickets
from donewell.project import consent
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.repo import Repo
from donewell.project.terminal import printable
from donewell.ship.markdown import plain
from donewell.ship.trackers import TRACKERS, Connection, connection_of, set_connection, tracker_class

_STATUSES = ("started", "review", "done")
_LONGEST_HANDED_OVER = 200_000
_SYNCED = {
    "to_ticket": "Ticket:",
    "to_plan": "Plan:",
    "not_taken": "Only in the ticket, as the plan is approved or is not a Markdown list:",
    "conflicts": "Conflict on",
}


def tracker_options(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", title="actions; with none, it shows the connection")
    parser.set_defaults(act=_status)

    def action(act: object, name: str, summary: str, *, takes_id: bool = True) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(act=act)
        added.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        if takes_id:
            added.add_argument("id", metavar="ID", help="ABC-123, 123 or the ticket's URL")
        return added

    add = action(_connect, "connect", "confirm where the token may go", takes_id=False).add_argument
    add("kind", choices=list(TRACKERS))
    add("site", nargs="?", default="", metavar="URL", help="the Jira site, or the GitHub repository")
    add("--api", metavar="URL", help="the API's address, where it is not the usual one")
    add("--criteria-field", default="", metavar="ID", help="on Jira: the field that holds the criteria")
    for status in _STATUSES:
        add(f"--{status}", metavar="NAME", help=f"your workflow's state for `{status}`")
    action(_disconnect, "disconnect", "send nothing to the tracker any more", takes_id=False)
    action(_show, "show", "print a ticket")
    add = action(_give, "give", "hand over a ticket's text on standard input").add_argument
    add("--title", required=True)
    action(_move, "move", "move a ticket forwards").add_argument("status", choices=_STATUSES)
    add = action(_sync, "sync", "send what waits, and merge the criteria", takes_id=False).add_argument
    add("id", nargs="?", metavar="ID", help="by default the work item's ticket, or the last one synced")
    add("--plan", metavar="FILE", help="the plan whose criteria are merged with the ticket's")
    action(_forget, "forget", "drop what is kept of a ticket, and what waits for it")


def tracker_command(options: argparse.Namespace) -> int:
    return int(options.act(Repo.around(os.getcwd()), options))


def _status(repo: Repo, options: argparse.Namespace) -> int:
    connection = connection_of(repo)
    waiting = [record.ticket.id for record in tickets.records(repo) if record.waiting]
    lines = [
        f"Connected to {connection.site}." if connection else "No tracker is connected: `dw tracker connect`."
    ]
    lines += [f"{wanted} has news waiting for `dw tracker sync`." for wanted in waiting]
    return _report(options, lines, {"connection": connection, "waiting": waiting})


def _connect(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.ship.forges import forge_for

    kind, site = tracker_class(options.kind), options.site
    if not site and options.kind == "github" and (forge := forge_for(repo)) and not forge.target.is_gitlab:
        site = forge.target.address
    site, api = kind.addresses(site and _checked_address(site))
    if options.criteria_field and not (
        options.kind == "jira" and re.fullmatch(r"\w+", options.criteria_field)
    ):
        raise DwError("--criteria-field takes the id of a Jira field, such as customfield_10042.")
    connection = Connection(
        kind=options.kind,
        site=site,
        api=_checked_address(options.api or api),
        criteria_field=options.criteria_field,
        states={status: name for status in _STATUSES if (name := getattr(options, status))},
    )
    variables = " and ".join(kind.variables)
    question = (
        f"Let Donewell send {variables} to {connection.api}, to read the tickets of {site}, "
        "edit their criteria, move them and comment on them?"
    )
    offer = consent.offer_for(connection, question, ["Connect"], shlex.join(["dw", *sys.argv[1:]]))
    if (answer := answer_to(repo, offer)) != "Connect":
        lines = ["Nothing was connected." if answer else waiting_for(offer)]
        return _report(options, lines, {"connection": None}, 3)
    set_connection(repo, connection)
    return _report(
        options, [f"Connected. The environment must hold {variables}."], {"connection": connection}
    )


def _disconnect(repo: Repo, options: argparse.Namespace) -> int:
    set_connection(repo, None)
    return _status(repo, options)


def _show(repo: Repo, options: argparse.Namespace) -> int:
    ticket, warning, _ = tickets.look_up(repo, options.id)
    lines = [ticket.ask] if ticket else []
    return _report(options, [*lines, warning], {"ticket": ticket}, 3 if warning else 0)


def _give(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.ship.trackers.in_markdown import MarkdownDescription

    content = sys.stdin.buffer.read(_LONGEST_HANDED_OVER + 1)
    if len(content) > _LONGEST_HANDED_OVER or not options.title.strip():
        raise DwError(f"a ticket needs a title, and at most {_LONGEST_HANDED_OVER:,} bytes of text.")
    text, ticket = (
        plain(content.decode("utf-8-sig", errors="replace")).strip(),
        tickets.unread_ticket(options.id),
    )
    wanted = ticket.id
    criteria = MarkdownDescription(text).criteria
    tickets.remember(repo, msgspec.structs.replace(ticket, title=options.title, text=text, criteria=criteria))
    lines = [f"Kept {wanted}, for `dw start` and `dw propose --issue`."]
    return _report(options, lines, {"ticket": tickets.kept_ticket(repo, wanted)})


def _move(repo: Repo, options: argparse.Namespace) -> int:
    warning = tickets.tell_tracker(repo, wanted := tickets.checked_id(options.id), options.status)
    return _report(options, [warning or f"{wanted} is up to date."], {}, 3 if warning else 0)


def _forget(repo: Repo, options: argparse.Namespace) -> int:
    tickets.forget(repo, wanted := tickets.checked_id(options.id))
    return _report(options, [f"Nothing is kept of {wanted}."], {})


def _sync(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.flow.tracking.criteria import Synced, pairing_for, sync_criteria
    from donewell.project.http import ApiError

    if not connection_of(repo):
        raise DwError("no tracker is connected. Run `dw tracker connect linear`, `jira URL` or `github`.")
    wanted = options.id and tickets.checked_id(options.id)
    pairing = pairing_for(repo, wanted, options.plan and repo.relative(options.plan))
    waiting = [record.ticket.id for record in tickets.records(repo) if record.waiting]
    faults = {name: tickets.deliver(repo, name) for name in waiting if wanted in (None, name)}
    warnings, synced = list(filter(None, faults.values())), Synced()
    try:
        if pairing:
            synced = sync_criteria(repo, pairing, lambda offer: answer_to(repo, offer))
    except ApiError as error:
        warnings.append(f"The criteria were not synced: {error}")
    lines = [f"Sent what waited for {name}." for name, fault in faults.items() if not fault]
    lines += [f"{label} {said}" for name, label in _SYNCED.items() for said in getattr(synced, name)]
    lines += [f"Ticket: {counted(synced.ticked, 'tick')} added"] if synced.ticked else []
    if synced.conflicts and (offer := consent.waiting_offer(repo)):
        lines.append(waiting_for(offer))
    idle = (
        "The criteria agree." if pairing else "Nothing waits. To merge criteria, give an ID and --plan FILE."
    )
    fields = {**msgspec.structs.asdict(synced), "warnings": warnings}
    return _report(options, [*lines, *warnings] or [idle], fields, 3 if warnings or synced.conflicts else 0)


def _checked_address(address: str) -> str:
    address = address.strip().rstrip("/")
    address = address if "://" in address else f"https://{address}"
    is_plain = re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[!-~]*)?", address, re.ASCII)
    if not is_plain or not (
        address.startswith("https") or urlsplit(address).hostname in ("localhost", "127.0.0.1")
    ):
        raise DwError("a tracker's address starts with https://, and holds no user or password.")
    return address


def _report(options: argparse.Namespace, lines: list[str], fields: dict[str, object], code: int = 0) -> int:
    lines = list(filter(None, lines))
    if options.json:
        print_json({**fields, "notes": lines})
    else:
        print(printable("\n".join(lines)))
    return code
