"""The independent reviews inside a work item: of a weak plan, and of a change from tier 2."""

from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.briefs import render
from donewell.flow.gating import item_report
from donewell.flow.item import Item
from donewell.flow.result import Result, refused, unheard
from donewell.gate.verdict import Report
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.project.replies import replies
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.review.anchors import Anchors, CodeAnchors, PlanAnchors
from donewell.review.briefing import write_brief, write_own_lens, write_plan_brief
from donewell.review.discovery import discovered_reviewers
from donewell.review.merging import merge
from donewell.review.record import record_review, standing_review, to_judge_again
from donewell.review.remarks import Remark
from donewell.review.selection import choose_reviewers
from donewell.review.wording import describe_remarks


def reviewers_for(repo: Repo, item: Item, report: Report) -> list[str]:
    """A later round is for those who found something, or else for whatever has changed since."""
    if report.tier < 2 or report.verdict == "fail" or item.rounds.have_read(report.tree):
        return []
    if item.rounds.open:
        return sorted({lens for lenses in item.rounds.open.values() for lens in lenses})
    change = Change(repo, _read_from(item), _git_tree(report.tree))
    if all(file.kind == "docs" or file.path in item.documents for file in change.files):
        return []
    tier, risks = (2, []) if item.rounds.last else (report.tier, report.risks or item.started.risks)
    ledger = choose_reviewers(change, tier=tier, risks=risks)
    ledger += [] if item.rounds.last else discovered_reviewers(repo, change)
    return [choice.name for choice in ledger if choice.selected]


def reviewers_brief(repo: Repo, item: Item) -> str:
    """What every reviewer of this round is told, besides its lens."""
    if item.draft:
        path = write_plan_brief(repo, read_document(repo, list(item.draft.documents)[-1]))
        return render("role-review", {"path": path, "own": ""})
    assert item.gated
    report, last = item_report(repo, item), item.rounds.last
    standing = standing_review(repo, last.tree) if last else None
    change = Change(repo, _read_from(item), _git_tree(item.gated.tree))
    plan = f"\n\nIts plan is {item.build.planned.plan}." if item.build else ""
    since = "\n\nThe diff holds only the edits since the last review." if last else ""
    path = write_brief(
        change,
        about=f"The ask was: {item.started.ask}{plan}{since}",
        gate=report.findings if report else None,
        earlier=to_judge_again(standing, change) if standing else [],
        left_out=item.documents,
    )
    # Nobody confirmed the person's own reviewers, so they serve as lenses and get only this role's tools.
    own = [
        f"If your lens is `{choice.name}`, its text is in {write_own_lens(repo, choice.name, choice.file)}."
        for choice in discovered_reviewers(repo, change)
        if choice.name in item.gated.reviewers
    ]
    return render("role-review", {"path": path, "own": "\n".join(own)})


def check_review(repo: Repo, item: Item, snapshot: Snapshot) -> Result:
    pending = item.draft or item.gated
    assert pending
    heard = {reply.lens: reply for reply in replies(repo) if reply.tree == snapshot.identity}
    if silent := [lens for lens in pending.reviewers if lens not in heard]:
        return unheard("reviewer", silent)
    texts = {lens: heard[lens].text for lens in pending.reviewers}
    merged = merge(texts, _anchors(repo, item, snapshot))
    if merged.unreadable:
        return refused(f"The reply for {listing(merged.unreadable)} was no review. Start that one again.")
    if item.draft:
        return Result([_reviewed(snapshot, merged.findings, merged.blocking)])
    relayed = any(heard[lens].relayed for lens in texts)
    record_review(
        repo,
        base_tree=_read_from(item),
        tree=snapshot.identity,
        reviewers=[*texts],
        merged=merged,
        relayed=relayed,
    )
    standing = standing_review(repo, snapshot.identity, item.base.tree) or standing_review(
        repo, snapshot.identity
    )
    assert standing
    return Result([_reviewed(snapshot, standing.remarks, standing.open_blocking)])


def _reviewed(snapshot: Snapshot, remarks: list[Remark], blocking: list[Remark]) -> events.Reviewed:
    return events.Reviewed(
        tree=snapshot.identity,
        blocking={remark.id: remark.reviewers for remark in blocking},
        classes=[f"{lens} {remark.path}" for remark in blocking for lens in remark.reviewers],
        findings=describe_remarks(remarks),
    )


def _anchors(repo: Repo, item: Item, snapshot: Snapshot) -> Anchors:
    if item.draft:
        return PlanAnchors(read_document(repo, list(item.draft.documents)[-1]))
    return CodeAnchors(Change(repo, item.base.tree, snapshot.tree))


def _read_from(item: Item) -> str:
    return _git_tree(item.rounds.last.tree) if item.rounds.last else item.base.tree


def _git_tree(identity: str) -> str:
    return identity.partition("+")[0]
