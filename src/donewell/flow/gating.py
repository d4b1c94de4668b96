"""What the gate is asked, inside a work item and outside one."""

from typing import TYPE_CHECKING

from donewell.flow.checkouts import item_open_in
from donewell.gate.intent import intent_of
from donewell.gate.subject import Request
from donewell.gate.verdict import Report
from donewell.project import store
from donewell.project.repo import Repo

if TYPE_CHECKING:
    from donewell.flow.item import Item


def request_for(repo: Repo, folder: str, *, base_ref: str | None = None, ci: bool = False) -> Request:
    item = None if ci or base_ref else item_open_in(repo)
    return item_request(item, item.message) if item else Request(folder=folder, base_ref=base_ref, ci=ci)


def item_report(repo: Repo, item: "Item") -> Report | None:
    """Of the item's last whole gate."""
    report = store.load(repo.local_state("item-gate.json"), Report)
    return report if report and item.gated and report.tree == item.gated.tree else None


def item_request(item: "Item", message: str) -> Request:
    return Request(
        folder=item.started.folder,
        pinned_base=item.base,
        tier=item.tier,
        lowered_from=item.lowered_from,
        documents=item.documents,
        branch=item.build.planned.branch if item.build else item.started.branch,
        intent=intent_of([message] if message else []),
    )
