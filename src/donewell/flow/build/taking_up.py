"""`dw execute`: opens a work item for a plan that is already written."""

import os
import posixpath

from msgspec.structs import replace

from donewell.documents.checking import check_document
from donewell.documents.model import Document
from donewell.documents.paths import documents_in, follow, on_disk, stem
from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.drafting import listed
from donewell.flow.items import create_item, one_at_a_time, open_item
from donewell.flow.parallel.numbering import Numbers
from donewell.flow.starting import opening, still_open, with_abandoned_work
from donewell.flow.steps import Step, next_step
from donewell.flow.units.plans import approvals, latest_plan, named_plan
from donewell.flow.work import enter_stage
from donewell.gate.documents import EDITED_AFTER_APPROVAL
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.trees import take_files

_TIER_OF_DETAIL = {"minimal": 1, "comprehensive": 3}
_UNUSABLE = ("document/plan-schema", "document/duplicate-id", "document/reused-id")


def execute(repo: Repo, path: str | None, folder: str) -> Step:
    with one_at_a_time(repo):
        if item := open_item(repo):
            under_way = item.started.plan or (item.build and item.build.planned.plan)
            if under_way and stem(path or under_way) == stem(under_way):
                return next_step(repo, item)
            raise still_open(item)
        if not (plan := named_plan(repo, path) if path else latest_plan(repo)):
            raise DwError("there is no plan in docs/plans/ to carry out. Write one with /dw:plan.")
        faults = _faults(repo, plan)
        documents = {each.path: each.digest for each in _with_its_sources(repo, plan)}
        tier = _TIER_OF_DETAIL.get(plan.field("detail_level").lower(), 2)
        started, snapshot = opening(repo, plan.field("ask") or plan.title or plan.path, folder, tier, None)
        draft = events.Drafted(
            stage="plan", tree=started.base.tree, documents=documents, approaches=[], findings=faults
        )
        history: list[events.ItemEvent] = [events.Scaffolded("plan", {plan.path: ""}, ""), draft]
        if approvals(repo).get(stem(plan.path)) == plan.digest:
            history.append(events.DraftApproved("plan", "", "earlier"))
        reasons = started.reasons if started.tier > tier else ["the plan's level of detail"]
        started = with_abandoned_work(repo, replace(started, plan=plan.path), snapshot)
        base = replace(started.base, tree=_without(repo, started, list(documents)))
        name = Numbers(repo).adoptable(plan.field("item"))
        item = create_item(
            repo,
            replace(started, title=plan.title[:100], reasons=reasons, base=base),
            history,
            name,
        )
        if not item.awaits_preparing:
            return next_step(repo, item, snapshot)
        enter_stage(repo, item, snapshot)
    return next_step(repo, item)


def _faults(repo: Repo, plan: Document) -> str:
    """For the person who approves it. Only a plan whose units cannot be told apart is refused."""
    found = [each for each in check_document(repo, plan) if each.rule != EDITED_AFTER_APPROVAL]
    if unusable := [each for each in found if each.rule in _UNUSABLE]:
        raise DwError(f"{plan.path} cannot be carried out.\n{listed(unusable)}")
    if not plan.live_units:
        raise DwError(f"{plan.path} has no units. Each is a heading such as `### U1 — Title`.")
    return listed([replace(each, level="notice") for each in found if each.level == "block"])


def _with_its_sources(repo: Repo, plan: Document) -> list[Document]:
    """Its brainstorm and its spec are committed with it. The plan comes last."""
    paths = []
    for field in ("origin", "spec"):
        target = follow(repo, plan.path, plan.field(field)) if plan.field(field) else None
        if target and target.startswith(("docs/brainstorms/", "docs/specs/")):
            is_folder = os.path.isdir(on_disk(repo, target))
            paths += documents_in(repo, posixpath.normpath(target)) if is_folder else [target]
    return [*(read_document(repo, path) for path in paths if path.endswith((".md", ".html"))), plan]


def _without(repo: Repo, started: events.Started, documents: list[str]) -> str:
    """Uncommitted documents belong to the change, unlike the person's other unfinished work."""
    return take_files(repo, documents, source=repo.tree_of(started.base.commit), onto=started.base.tree)
