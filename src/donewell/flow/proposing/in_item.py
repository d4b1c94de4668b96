"""The pull request of a work item: its preview shares the go, and one approval commits and publishes."""

import re

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.commit import full_message, make_commits
from donewell.flow.gating import item_report
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.ownership import tree_to_commit
from donewell.flow.proposing.proposal import UNVERIFIED, Proposal, Shipment, can_publish, draft_proposal
from donewell.flow.proposing.publish import check_publishable, enter_branch, publish, usable_forge
from donewell.flow.result import Result
from donewell.gate.engine import run_gate
from donewell.gate.intent import intent_of
from donewell.gate.subject import Request
from donewell.gate.verdict import Watcher
from donewell.gate.wording import describe_findings
from donewell.project import store
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.findings import counted, digest
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.ship.preserved import TEMPLATE_MARK

_MOST_SHOWN = 3_000
# The go has the gate's rows, its notices and the changed files beside the preview.
_SHOWN_ALREADY = ("## Changes", "## Where to look", "## Evidence", "## Notices and waivers", "## Test plan")


def preview(repo: Repo, item: Item, snapshot: Snapshot) -> Result:
    """What cannot be published can still be committed, so a fault here only takes that option away."""
    try:
        if not can_publish(repo):
            return Result([events.Previewed("", "", "")])
        proposal = _draft(repo, item, snapshot)
        check_publishable(repo, proposal)
    except DwError as error:
        return Result([events.Previewed("", "", f"No pull request is offered: {error}")])
    store.save(_path(repo), proposal)
    whole = request_file(repo)
    write_atomic(whole, f"# {proposal.title}\n\n{proposal.body}\n".encode(errors="replace"))
    text = [f"Its pull request would read:\n\n# {proposal.title}", _what_is_new_in(proposal.body)]
    text += [f"Warning: {warning}" for warning in proposal.warnings]
    text.append(f"The whole text is in {whole}. `dw done -m` rewrites it.")
    return Result([events.Previewed(digest(proposal), _act(repo, proposal, snapshot), "\n\n".join(text))])


def request_file(repo: Repo) -> str:
    return repo.local_state("item-request.md")


def _what_is_new_in(body: str) -> str:
    sections = re.split(r"\n\n(?=## )", body.partition(TEMPLATE_MARK)[0])
    new = "\n\n".join(part for part in sections if part.partition("\n")[0] not in _SHOWN_ALREADY).strip()
    return new[:_MOST_SHOWN] + "\n…" * (len(new) > _MOST_SHOWN)


def _act(repo: Repo, proposal: Proposal, snapshot: Snapshot) -> str:
    place = proposal.destination
    assert place
    commits = counted(len(Shipment(repo, snapshot, proposal.tree).commits_with(proposal.message)), "commit")
    parts = [
        f"switch to a new branch, {place.branch}, " * (place.branch != snapshot.branch),
        f"push {commits} to {place.branch} on {place.push_address}",
        ", replacing commits there" * bool(place.replaces),
        f", and open a pull request for {place.base}"
        if usable_forge(repo, place.remotes)
        else ", where you would open the pull request yourself",
        *(f", although {caveat}" for caveat in proposal.caveats),
    ]
    return "".join(parts)


def has_moved_since_preview(repo: Repo, item: Item, snapshot: Snapshot) -> bool:
    """The same files may sit on other commits, or on another branch, than the person was shown."""
    proposal = _approved(repo, item)
    assert proposal.destination
    branch = proposal.destination.branch
    if snapshot.branch != branch and repo.resolve(f"refs/heads/{branch}"):
        return True
    return snapshot.head != proposal.head and not item.is_go_under_way


def fault_of_a_fresh_gate(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> str:
    """On exactly what will be pushed, from where the request will be measured, and with no receipts."""
    proposal = _approved(repo, item)
    shipment = Shipment(repo, snapshot, proposal.tree)
    request = Request(
        folder=item.started.folder,
        pinned_base=shipment.base,
        tree=None if proposal.tree == snapshot.identity else proposal.tree,
        tier=item.tier,
        lowered_from=item.lowered_from,
        intent=intent_of([item.message]),
        reuse_receipts=False,
    )
    report = run_gate(repo, request, watcher)
    if report.verdict == "pass" or (report.verdict == "incomplete" and UNVERIFIED in proposal.caveats):
        return ""
    return f"Nothing was pushed: a fresh gate on the whole request does not pass.{describe_findings(report)}"


def commit_and_publish(repo: Repo, item: Item, snapshot: Snapshot) -> bool:
    """Safe to run again after a kill at any point."""
    proposal = _approved(repo, item)
    assert proposal.destination
    notes = enter_branch(repo, proposal.destination)
    if not make_commits(repo, item, snapshot, proposal.message):
        return False
    try:
        published = publish(repo, replace(proposal, message=""))
        notes, url = notes + published.notes, published.url
    except DwError as error:
        notes, url = [*notes, f"It is not published: {error} `/dw:propose` tries again."], ""
    head, branch = repo.git("rev-parse", "HEAD"), proposal.destination.branch
    record(repo, item, events.Committed(head, url, " ".join(notes), branch))
    return True


def _draft(repo: Repo, item: Item, snapshot: Snapshot) -> Proposal:
    assert item.gated
    if not (report := item_report(repo, item)):
        raise DwError("the gate's report is gone. Run `dw done` again.")
    head = repo.tree_of(snapshot.head)
    tree, _ = tree_to_commit(repo, item, snapshot.tree, head, item.gated.persons_files)
    learnings = [
        path for path in Change(repo, item.base.tree, tree).paths if path.startswith("docs/solutions/")
    ]
    subject, _, why = item.message.partition("\n")
    return draft_proposal(
        repo,
        tree=tree,
        report=report,
        why=why.strip() or item.started.ask[:500],
        pending_message=full_message(item, item.gated),
        issue=item.started.ticket,
        learnings=learnings,
        name=item.started.title,
        summary=subject if item.build and subject != item.build.planned.message else "",
    )


def _approved(repo: Repo, item: Item) -> Proposal:
    proposal = store.load(_path(repo), Proposal)
    if not proposal or not item.preview or digest(proposal) != item.preview.proposal:
        raise DwError("the previewed pull request is gone. The person can type `/dw:approve reopen gate`.")
    return proposal


def _path(repo: Repo) -> str:
    return repo.local_state("item-proposal.json")
