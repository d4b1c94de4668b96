"""A review that is used alone: its ledger, the start of its reviewers, and the merge of their replies."""

import os
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from donewell.flow.checkouts import item_open_in
from donewell.gate.tiers import floor_of_ask, floor_of_change
from donewell.project.base import Base
from donewell.project.errors import DwError
from donewell.project.findings import Finding, listing
from donewell.project.replies import expect_replies
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.review import sitting as sittings
from donewell.review.remarks import Remark
from donewell.review.scope import Scope, find_scope
from donewell.review.selection import Choice, choose_plan_reviewers, choose_reviewers
from donewell.review.sitting import Sitting

if TYPE_CHECKING:
    from donewell.gate.subject import Request

_GATE_SECONDS = 90  # an agent's shell gives a command two minutes


class Start(NamedTuple):
    """One subagent for the main agent to start."""

    reviewer: str
    agent: str
    prompt: str


def open_review(repo: Repo, given: str, *, persist: bool = False) -> Sitting:
    """`given` names a scope or a request. `again` asks for a second round."""
    from donewell.flow.reviewing.requests import names_a_request, request_scope
    from donewell.review.discovery import discovered_reviewers

    snapshot, item = take_snapshot(repo), item_open_in(repo)
    about = item.started.ask if item else ""
    if names_a_request(repo, given):
        scope, about = request_scope(repo, given, snapshot)
    else:
        scope = find_scope(repo, snapshot, "" if given == "again" else given, item.base if item else None)
    first_base = scope.base.tree
    earlier: list[Remark] = []
    if before := _round_before(repo, given, scope):
        scope, earlier = _second_round(repo, before, snapshot)
        first_base, about = before.first_base, before.about
    change = scope.change(repo)
    if not change.files:
        raise DwError(f"there is nothing to review in {scope.label}. Give a range, or a request's number.")
    floor = floor_of_change(change)
    is_the_item = item and scope.is_whole and not before
    tier = max(floor.tier, item.tier) if item and is_the_item else floor.tier
    ledger = choose_reviewers(change, tier=tier, risks=floor.risks)
    ledger += discovered_reviewers(repo, change, may_run=not scope.is_foreign)
    sitting = Sitting(
        scope=scope,
        about=about or _subjects(repo, scope, snapshot),
        files=len(change.files),
        tier=tier,
        found_tree=snapshot.tree,
        first_base=first_base,
        ledger=[_recalled(choice, earlier) for choice in ledger],
        earlier=earlier,
        unfixed=[r.id for r in earlier if before and before.after_fixes and r.id not in before.kept],
        persist=persist,
    )
    sittings.keep_pending(repo, sitting)
    return sitting


def open_plan_review(repo: Repo, path: str | None, *, persist: bool = False) -> Sitting:
    from donewell.documents.reading import read_document

    plan = read_document(repo, path or _latest_plan(repo))
    # Not its whole text: what a plan says that it will not do is no risk.
    aims = [
        plan.title,
        plan.field("ask"),
        *(c.text for c in plan.criteria),
        *(u.title for u in plan.live_units),
    ]
    floor = floor_of_ask(". ".join(aims))
    ledger = choose_plan_reviewers(plan, tier=floor.tier, risks=floor.risks)
    sitting = Sitting(plan=plan.path, tier=floor.tier, ledger=ledger, persist=persist)
    sittings.keep_pending(repo, sitting)
    return sitting


def chosen(repo: Repo, names: list[str]) -> tuple[Sitting, list[Choice]]:
    """The ledger's selection, or those named. One that the ledger lacks is given as `agent:NAME`."""
    from donewell.review.discovery import label_for

    if not (sitting := sittings.pending(repo)):
        raise DwError("no review is open here. `dw review` opens one, and `dw review plan` one of a plan.")
    known = {choice.known_as: choice for choice in sitting.ledger if choice.known_as}
    known |= {choice.name: choice for choice in sitting.ledger}
    for name in names:
        if name.startswith("agent:"):
            agent = name.removeprefix("agent:")
            label = label_for(agent, "agent", set(known))
            known[name] = known.get(agent) or Choice(label, True, "", source="agent", known_as=agent)
    if unknown := [name for name in names if name not in known]:
        raise DwError(
            f"the ledger has no reviewer {listing(unknown)}. Choose from "
            f"{', '.join(choice.name for choice in sitting.ledger)}, or give another agent as agent:NAME."
        )
    choices = [known[name] for name in names] or [choice for choice in sitting.ledger if choice.selected]
    if not choices:
        raise DwError("no reviewer is selected. To have one all the same, name it: `dw review run NAME`.")
    return sitting, list({choice.name: choice for choice in choices}.values())


def gate_request(repo: Repo, scope: Scope, *, asked: bool) -> "tuple[Request, list[str]] | None":
    """The gate, and its commands. Unasked, only trusted ones run, and only on one's own working tree."""
    from donewell.flow.gating import request_for
    from donewell.gate.subject import NotSetUp, Subject
    from donewell.project.policy import untrusted_commands

    is_here = scope.tree == take_snapshot(repo).tree
    if not asked and (scope.is_foreign or not is_here):
        return None
    request = request_for(repo, repo.relative(os.getcwd()))
    request = replace(request, pinned_base=scope.base, tree=None if is_here else scope.tree)
    try:
        policy = Subject(repo, request).policy
    except NotSetUp:
        if asked:
            raise
        return None
    if asked:
        return request, policy.commands
    return None if untrusted_commands(repo, policy) else (replace(request, seconds=_GATE_SECONDS), [])


def start_reviewers(
    repo: Repo, sitting: Sitting, choices: list[Choice], gate: list[Finding] | None
) -> list[Start]:
    from donewell.documents.reading import read_document, read_text
    from donewell.review.briefing import write_brief, write_plan_brief

    is_foreign = bool(sitting.scope and sitting.scope.is_foreign)
    if scope := sitting.scope:
        brief = write_brief(
            scope.change(repo),
            about=sitting.about,
            gate=gate,
            earlier=sitting.earlier,
            is_checked_out=scope.tree == take_snapshot(repo).tree,
            is_foreign=is_foreign,
        )
    else:
        plan = read_document(repo, sitting.plan)
        brief = write_plan_brief(repo, plan, [c.reason for c in choices if c.selected and c.reason])
        sitting = replace(sitting, plan=plan.path, plan_text=read_text(repo, plan.path))
    names = [choice.name for choice in choices]
    ledger = [_adjusted(choice, choice.name in names) for choice in sitting.ledger]
    sittings.keep_pending(repo, replace(sitting, reviewers=names, ledger=ledger))
    expect_replies(repo)
    return [_start(choice, brief, is_foreign=is_foreign) for choice in choices]


def _start(choice: Choice, brief: str, *, is_foreign: bool) -> Start:
    role = "dw:researcher" if is_foreign else "dw:reviewer"  # the researcher has no shell
    agent = {"lens": role, "agent": choice.known_as, "skill": "general-purpose"}[choice.source]
    skill = (
        f"Review with the skill `{choice.known_as}`, and change nothing. " if choice.source == "skill" else ""
    )
    return Start(choice.name, agent, f"Lens: {choice.name}\n{skill}Read {brief} and reply as it says.")


def _adjusted(choice: Choice, selected: bool) -> Choice:
    if choice.selected == selected:
        return choice
    return replace(choice, selected=selected, reason=f"{'added' if selected else 'removed'} by name")


def _round_before(repo: Repo, given: str, scope: Scope) -> Sitting | None:
    """Unasked, a review is a second round if it follows fixes to this same change."""
    before = sittings.latest(repo)
    if not (before and before.scope and before.merged) or before.scope.is_foreign or before.merged.unreadable:
        if given == "again":
            raise DwError("there is no finished review of your own work to follow. Run `dw review`.")
        return None
    is_followed_up = (before.accepted or before.merged.blocking) and before.scope.tree != scope.tree
    is_same_change = before.scope.is_whole and scope.is_whole and before.first_base == scope.base.tree
    return before if given == "again" or (not given and is_followed_up and is_same_change) else None


def _second_round(repo: Repo, before: Sitting, snapshot: Snapshot) -> tuple[Scope, list[Remark]]:
    from donewell.review.record import standing_review, to_judge_again

    assert before.scope and before.merged
    since = before.scope.tree if before.scope.is_whole else before.before_fixes or before.found_tree
    base = Base(since, "the last round", repo.tree_of(snapshot.head))
    label = "what has changed since the last round (`dw review branch` reads all of it again)"
    scope = replace(before.scope, label=label, base=base, tree=snapshot.tree, request=None)
    standing = standing_review(repo, before.scope.tree) if before.scope.is_whole else None
    still_open = to_judge_again(standing, scope.change(repo)) if standing else before.merged.blocking
    fixed = [r for r in (*before.merged.findings, *before.merged.suppressed) if r.id in before.accepted]
    return scope, list({remark.id: remark for remark in (*still_open, *fixed)}.values())


def _recalled(choice: Choice, earlier: list[Remark]) -> Choice:
    """Whoever raised a blocking finding judges its fix."""
    raised = [remark.anchor for remark in earlier if remark.is_blocking and choice.name in remark.reviewers]
    return replace(choice, selected=True, reason=f"it raised {listing(raised, 2)}") if raised else choice


def _subjects(repo: Repo, scope: Scope, snapshot: Snapshot) -> str:
    end = scope.head or snapshot.head
    if not (scope.base.commit and end):
        return ""
    return repo.git("log", "--no-merges", "-20", "--format=%s", f"{scope.base.commit}..{end}", "--")


def _latest_plan(repo: Repo) -> str:
    from donewell.documents.finding import named_date
    from donewell.documents.paths import FOLDERS, documents_in, kind_by_folder, on_disk

    plans = [path for path in documents_in(repo, FOLDERS["plan"]) if kind_by_folder(path)]
    if not plans:
        raise DwError(f"{FOLDERS['plan']}/ has no plan. Give its path, or write one with /dw:plan.")
    return max(plans, key=lambda path: (named_date(path), os.path.getmtime(on_disk(repo, path))))
