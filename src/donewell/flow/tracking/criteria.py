"""Brings a plan's criteria and its ticket's together. An approved document is never written to."""

import re
from collections.abc import Callable

import msgspec

from donewell.documents.model import Document
from donewell.documents.paths import kind_by_folder, stem
from donewell.documents.reading import read_document
from donewell.documents.specs import linked_spec
from donewell.flow.items import open_item
from donewell.flow.tracking.tickets import record_of, tick, tracker_for
from donewell.gate.engine import last_report
from donewell.project import consent, store
from donewell.project.decisions import DocumentApproved, decisions
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.ship.evidence import met_criteria
from donewell.ship.markdown import one_line
from donewell.ship.trackers.criteria import MOST_CRITERIA, Choice, Pair, merge, unlabelled
from donewell.ship.trackers.plans import take_from_ticket
from donewell.ship.trackers.ticket import ticket_id

_CHOICES: dict[str, Choice] = {"Keep the plan's": "plan", "Keep the ticket's": "ticket", "Keep both": "both"}


class Pairing(msgspec.Struct, frozen=True):
    ticket: str
    plan: str


class Synced(msgspec.Struct, kw_only=True):
    to_ticket: list[str] = []
    to_plan: list[str] = []
    not_taken: list[str] = []  # the ticket's changes that an approved document cannot take
    conflicts: list[str] = []
    ticked: int = 0


def pairing_for(repo: Repo, wanted: str | None, plan: str | None) -> Pairing | None:
    """What was named; else the open work item's ticket and plan; else the two that were last synced here."""
    item, last = open_item(repo), store.load(repo.local_state("pairing.json"), Pairing)
    of_item = ticket_id(item.started.ask.partition(":")[0]) if item else None
    plans = [path for path in item.documents if kind_by_folder(path) == "plan"] if item else []
    if plans and (wanted or of_item) and wanted in (None, of_item or wanted):
        wanted, plan = wanted or of_item, plan or plans[0]
    if last and wanted in (None, last.ticket) and plan in (None, last.plan):
        return last
    if plan and not (wanted or of_item):
        raise DwError("name the ticket too: `dw tracker sync ID --plan FILE`.")
    return Pairing(wanted or of_item or "", plan) if plan else None


def sync_criteria(repo: Repo, pairing: Pairing, answer: Callable[[consent.Offer], str | None]) -> Synced:
    """What only one side changed is carried over. The first conflict that has no answer ends the asking."""
    plan = read_document(repo, pairing.plan)
    documents = [*linked_spec(repo, plan), plan]
    local = {each.id: one_line(each.text, 5_000) for document in documents for each in document.criteria}
    store.save(repo.local_state("pairing.json"), pairing)
    with tracker_for(repo, pairing.ticket) as tracker, record_of(repo, pairing.ticket) as record:
        remote = [each.text for each in tracker.read(pairing.ticket).criteria]
        if max(len(local), len(remote)) > MOST_CRITERIA:
            raise DwError(f"at most {MOST_CRITERIA} criteria can be synced. Split the ticket.")
        agreed = record.agreed if stem(record.plan) == stem(plan.path) else {}
        choices = {}
        for conflict in merge(agreed, local, remote, {}).conflicts:
            if not (choice := _CHOICES.get(answer(_offer(pairing, conflict)) or "")):
                break
            choices[conflict] = choice
        merged = merge(agreed, local, remote, choices)
        if merged.to_ticket:
            tracker.edit_criteria(pairing.ticket, merged.to_ticket)
        record.plan, record.agreed = plan.path, merged.agreed
        written = take_from_ticket(repo, _drafts(repo, documents), merged.to_plan, _last_number(documents))
        record.agreed |= {name: unlabelled(pair.ticket) for pair, name in written.items() if pair.ticket}
        return Synced(
            to_ticket=[_described(edit.old, edit.new) for edit in merged.to_ticket],
            to_plan=[f"{name} {_described(pair.plan, pair.ticket)}" for pair, name in written.items()],
            not_taken=[_described(pair.plan, pair.ticket) for pair in merged.to_plan if pair not in written],
            conflicts=[_both_sides(pair) for pair in merged.conflicts],
            ticked=tick(tracker, pairing.ticket, _met(repo)),
        )


def _offer(pairing: Pairing, conflict: Pair) -> consent.Offer:
    question = f"The plan and {pairing.ticket} disagree on {_both_sides(conflict)}. Which holds?"
    options = list(_CHOICES)[: 3 if conflict.plan and conflict.ticket else 2]
    return consent.offer_for([pairing, conflict], question, options, "dw tracker sync")


def _both_sides(pair: Pair) -> str:
    plan, ticket = (f'says "{one_line(text)}"' if text else "drops it" for text in (pair.plan, pair.ticket))
    return f"{pair.id}: the plan {plan}, and the ticket {ticket}"


def _described(old: str | None, new: str | None) -> str:
    return f'{"reworded" if old and new else "added" if new else "dropped"}: "{one_line(new or old or "")}"'


def _drafts(repo: Repo, documents: list[Document]) -> list[Document]:
    """Never approved, or reopened since."""
    approved = {stem(each.path) for each in decisions(repo) if isinstance(each, DocumentApproved)}
    if (item := open_item(repo)) and item.stage in ("spec", "plan"):
        reopened = [document for document in documents if (document.kind == "plan") == (item.stage == "plan")]
        approved -= {stem(document.path) for document in reopened if document.path not in item.documents}
    return [document for document in documents if stem(document.path) not in approved]


def _last_number(documents: list[Document]) -> int:
    every = [each for document in documents for each in (*document.criteria, *document.struck_criteria)]
    return max((int(re.sub(r"\D", "", each.id)) for each in every), default=0)


def _met(repo: Repo) -> list[str]:
    report = last_report(repo)
    return met_criteria(report) if report and report.tree == take_snapshot(repo).identity else []
