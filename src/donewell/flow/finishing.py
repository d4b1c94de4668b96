"""`dw done` on the finished change: every unit's checks once more, then the whole gate."""

import os

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.build.papers import papers_of
from donewell.flow.build.state import AUDIT_NOTICE, Build
from donewell.flow.gating import item_request
from donewell.flow.item import Item
from donewell.flow.messages import message_from_ask
from donewell.flow.ownership import has_code, persons_files_needed
from donewell.flow.result import Result, not_yet, refused
from donewell.gate.engine import run_gate
from donewell.gate.intent import intent_of
from donewell.gate.verdict import Report, Watcher
from donewell.gate.wording import describe_findings
from donewell.project import store
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_GIST_CHARACTERS = 220
_UNPROVEN_BY_CHOICE = "notice: the message calls this neither fix nor feature, so no test had to fail first."


def finish(
    repo: Repo, item: Item, snapshot: Snapshot, message: str | None, watcher: Watcher | None
) -> Result:
    before = item.started.dirty_submodules
    if inside := [path for path, state in snapshot.dirty_submodules.items() if before.get(path) != state]:
        return not_yet(f"The submodule {listing(inside)} has uncommitted edits. Commit them there first.")
    if not has_code(repo, item, snapshot.tree):
        return not_yet("Nothing has changed yet. If nothing needs to, tell the person with `dw ask`.")
    message = message or item.message or message_from_ask(item.started.ask)
    request = item_request(item, message)
    if item.gated and (item.gated.tree, item.gated.verdict) == (snapshot.identity, "fail"):
        request = replace(request, reuse_receipts=False)  # the cause may have been outside the tree
    report = run_gate(repo, request, watcher)
    notices = [describe_findings(report).strip()]
    if item.build and report.verdict != "fail":
        fault, notice = _about_the_units(repo, item, snapshot, watcher)
        if fault:
            return refused(fault)
        notices += [notice, *_left_by_the_roles(item.build, snapshot)]
    elif (
        report.tier
        and report.tier_floor
        and intent_of([message_from_ask(item.started.ask)]) == "behaviour" != request.intent
    ):
        notices.append(_UNPROVEN_BY_CHOICE)
    outgrew = f"The change outgrew tier {item.tier}, and is now tier {report.tier}." * (
        report.tier > item.tier
    )
    store.save(repo.local_state("item-gate.json"), report)  # for the reviewers and the pull request
    return Result([_gated(repo, item, report, message, "\n".join(filter(None, notices)))], outgrew, report)


def _left_by_the_roles(build: Build, snapshot: Snapshot) -> list[str]:
    """The agent was told to close an audit's gaps. Whether its edits did, only a person can tell."""
    if snapshot.tree == build.handed:
        return build.notices
    from donewell.documents.text import shortened

    return [
        f"notice, from before the last edits: {shortened(notice.removeprefix('notice: '), _GIST_CHARACTERS)}"
        if notice.startswith(AUDIT_NOTICE)
        else notice
        for notice in build.notices
    ]


def _about_the_units(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> tuple[str, str]:
    """What blocks, and what a person should see."""
    from donewell.flow.build.approved_plan import read_plan
    from donewell.flow.build.work import replay_frozen
    from donewell.flow.units.proving import verify_units

    assert item.build
    plan, withheld = read_plan(repo, item.build), [u.unit for u in item.build.withheld]
    proofs = verify_units(repo, plan, snapshot, base=item.base, withheld=withheld, watcher=watcher)
    if undone := [
        f"{name} is no longer done: {p.why}" for name, p in proofs.items() if p.result == "failing"
    ]:
        return "\n".join(undone[:5]), ""
    fault, notice = replay_frozen(repo, item, snapshot, watcher)
    return fault, "\n".join(filter(None, [notice, _about_the_pictures(repo, item, snapshot)]))


def _about_the_pictures(repo: Repo, item: Item, snapshot: Snapshot) -> str:
    has_a_designer = item.build and any(unit.first == "design-check" for unit in item.build.planned.units)
    if not has_a_designer or not os.path.isdir(os.path.join(repo.root, papers_of(item.id).evidence)):
        return ""
    from donewell.browser.evidence import evidence_for

    is_stale = not evidence_for(repo, snapshot.identity)
    return "notice: the app has changed since the pictures that the designer checked." * is_stale


def _gated(repo: Repo, item: Item, report: Report, message: str, findings: str) -> events.Gated:
    tree, reviewers = report.tree.partition("+")[0], []
    if report.tier >= 2:
        from donewell.flow.reviewing.in_item import reviewers_for

        reviewers = reviewers_for(repo, item, report)
    unchecked = [row.name for row in report.checks if row.status == "incomplete"]
    return events.Gated(
        tree=report.tree,
        verdict=report.verdict,
        tier=report.tier,
        floor=report.tier_floor,
        reasons=report.tier_reasons,
        message=message,
        findings=findings,
        files=Change(repo, item.base.tree, tree).paths,
        unchecked=unchecked or ["the gate"] * bool(report.gaps),
        persons_files=[] if report.verdict == "fail" else persons_files_needed(repo, item, tree),
        reviewers=reviewers if item.rounds.left else [],
        has_remote=report.verdict != "fail" and bool(repo.git("remote")),
        is_unreviewed=bool(reviewers) and not item.rounds.left,
    )
