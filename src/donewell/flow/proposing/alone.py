"""`dw propose` outside a work item: its questions, the fresh gate, the preview and the go, in that order."""

import time
from typing import Literal, Protocol

import msgspec
from msgspec.structs import replace

from donewell.flow.items import open_item
from donewell.flow.proposing.notes import forget_notes, hand_out_text, save_notes
from donewell.flow.proposing.proposal import UNREVIEWED, UNVERIFIED, Destination, Proposal, Shipment
from donewell.flow.proposing.publish import (
    check_publishable,
    finish_killed_commit,
    marked_body,
    publish,
    usable_forge,
    was_edited_there,
)
from donewell.flow.proposing.wishes import Drafting, Wishes
from donewell.gate.intent import intent_of
from donewell.gate.subject import Request as GateRequest
from donewell.gate.verdict import Report
from donewell.project import consent
from donewell.project.change import Change
from donewell.project.committing import refuse_during_git_operation
from donewell.project.dialog import NOT_YET
from donewell.project.errors import DwError
from donewell.project.findings import counted, digest, listing
from donewell.project.repo import Repo
from donewell.ship import destination
from donewell.ship.forges import ForgeError, Request, forge_between
from donewell.ship.material import learnings_in
from donewell.ship.preserved import preserved_blocks

_PUBLISH, _EDIT = "Publish", "Edit the text"
_FRESH_SECONDS = 3600
_WAYS_PAST = {
    UNVERIFIED: "The gate is incomplete. Settle what it lacks. If the person wants to ship it as it is, "
    "add --unverified, and the request will say so.",
    UNREVIEWED: "From tier 2 a change needs a review, and at tier 3 an audit: /dw:review. If the person "
    "wants to ship without it, add --unreviewed, and the request will say so.",
}


class Outcome(msgspec.Struct, frozen=True):
    state: Literal["published", "waiting", "declined", "hint", "editing", "failed", "incomplete"]
    proposal: Proposal
    notes: list[str] = []
    url: str = ""
    offer: consent.Offer | None = None  # that waits for an answer
    file: str = ""  # to edit


class Terminal(Protocol):
    """The way in, which shows things and hears the person."""

    command: str  # that repeats this run

    def gate(self, request: GateRequest) -> Report: ...

    def preview(self, proposal: Proposal, uncommitted: list[str]) -> None: ...

    def answer(self, offer: consent.Offer) -> str | None: ...


def propose(repo: Repo, wishes: Wishes, terminal: Terminal) -> Outcome:
    if item := open_item(repo):
        raise DwError(
            f"the work item {item.id} is open, and its last step proposes it. See `dw next`. "
            "--describe-only shows the text so far."
        )
    refuse_during_git_operation(repo)
    finish_killed_commit(repo)
    return _Proposing(repo, wishes, terminal).run()


class _Proposing(Drafting):
    def __init__(self, repo: Repo, wishes: Wishes, terminal: Terminal) -> None:
        super().__init__(repo, wishes)
        self.terminal = terminal
        if not self.shipment.target or not self.snapshot.head:
            wanted = f"the branch {wishes.base}" if wishes.base else "a default branch"
            raise DwError(
                f"no remote is known to have {wanted} to propose this for. Add a remote, push that branch "
                "and run `git fetch`, or name another with --base. --describe-only needs no remote."
            )
        self.target = self.shipment.target
        self.request = self._open_request()

    def run(self) -> Outcome:
        self._save_notes()
        if unanswered := self._settle_base() or self._settle_learnings():
            return unanswered
        proposal = self.proposal(self._gate())
        if refusal := self._refusal(proposal):
            return refusal
        assert proposal.destination
        place = replace(proposal.destination, moves_base=bool(self.wishes.base))
        proposal = replace(proposal, destination=place)
        check_publishable(self.repo, proposal)
        self.notes.fresh_gate = self._judged
        self._save_notes()
        uncommitted = self._uncommitted()
        question = self._question(proposal, place, uncommitted)
        offer = self._offer(replace(proposal, warnings=[]), question, [_PUBLISH, _EDIT])
        if not (answer := consent.take_answer(self.repo, offer)):
            self.terminal.preview(proposal, uncommitted)
            answer = self.terminal.answer(offer)
        if answer == _PUBLISH:
            return self._publish(proposal, place)
        if answer == _EDIT:
            path = hand_out_text(self.repo, self.snapshot.branch, self.notes, proposal.title, proposal.why)
            return Outcome("editing", proposal, file=path)
        if answer and answer != NOT_YET:
            return Outcome("hint", proposal, [answer])
        return Outcome("declined" if answer else "waiting", proposal, offer=offer)

    def _open_request(self) -> Request | None:
        """Only for the preview, so a forge that cannot be reached is a warning."""
        branch = self.wishes.branch or self.snapshot.branch
        if not (forge := usable_forge(self.repo, self.target.remotes)):
            known = forge_between(self.repo, self.target.remotes)
            cause = f"`{known.program}` is not installed" if known else "The remote is not GitHub or GitLab"
            self.warnings.append(f"{cause}, so the branch is only pushed. You open the request.")
            return None
        try:
            request = forge.open_request(branch) if branch and branch != self.target.default else None
        except ForgeError as error:
            self.warnings.append(f"The {forge.noun} may not open, although the branch is pushed: {error}")
            return None
        if request and not request.is_mine:
            self.warnings.append(f"{request.url} is {request.author}'s, so its text stays as it is.")
        elif request and was_edited_there(self.repo, request):
            kept = counted(len(preserved_blocks(marked_body(self.repo, request))), "block")
            self.warnings.append(f"This replaces a description that someone wrote or edited, but for {kept}.")
        return request

    def _settle_base(self) -> Outcome | None:
        """An open request knows its base. Otherwise a stack's parent is confirmed, once."""
        base = self.target.branch if self.wishes.base else self.request.base if self.request else None
        if not base and (parents := destination.possible_parents(self.repo, self.snapshot, self.target)):
            question = (
                f"{self.snapshot.branch} shares commits with {parents[0]}. Which branch is it proposed for?"
            )
            offer = self._offer(None, question, [*parents[:2], self.target.default])
            if (base := self.terminal.answer(offer)) in (None, NOT_YET):
                return Outcome("declined" if base else "waiting", self.described(), offer=offer)
        if not base:
            return None
        if not destination.target_for(self.repo, self.snapshot.branch, base):
            raise DwError(f"{self.target.remotes.target} is not known to have {base!r}. Run `git fetch`.")
        self.shipment = Shipment(self.repo, self.snapshot, self.shipment.tree, base)
        if self.snapshot.branch and self.snapshot.branch != self.target.default:
            destination.remember_parent(self.repo, self.snapshot.branch, base)
        return None

    def _settle_learnings(self) -> Outcome | None:
        for learning in learnings_in(self.shipment.change, self.shipment.files):
            if learning.path not in self.notes.learnings:
                question = f'Mention the learning "{learning.title[:150]}" ({learning.path}) in the request?'
                offer = self._offer(learning, question, ["Mention it", "Leave it out"])
                if not (answer := self.terminal.answer(offer)):
                    return Outcome("waiting", self.described(), offer=offer)
                self.notes.learnings[learning.path] = answer == "Mention it"
                self._save_notes()
        return None

    @property
    def _judged(self) -> str:
        return digest(self.shipment.tree, self.shipment.base.tree)

    def _gate(self) -> Report:
        """Uncached. The runs that follow its preview may use the receipts that it has just written."""
        shipment, notes = self.shipment, self.notes
        is_fresh = notes.fresh_gate == self._judged and 0 <= time.time() - notes.fresh_at < _FRESH_SECONDS
        subjects = [commit.subject for commit in shipment.commits_with(self.wishes.message or self._title())]
        request = GateRequest(
            folder=self.wishes.folder,
            pinned_base=shipment.base,
            tree=None if shipment.tree == self.snapshot.identity else shipment.tree,
            intent=intent_of(subjects),
            reuse_receipts=is_fresh,
        )
        report = self.terminal.gate(request)
        if report.tree != shipment.tree:
            raise DwError("the files changed while the gate was starting. Run the command again.")
        notes.fresh_at = notes.fresh_at if is_fresh else time.time()
        return report

    def _title(self) -> str:
        return self.notes.title or self.shipment.title(self.notes.why, "", self.ticket)

    def _refusal(self, proposal: Proposal) -> Outcome | None:
        if proposal.blockers:
            said = [f"Not published: {blocker}" for blocker in proposal.blockers[:5]]
            return Outcome("failed", proposal, [*said, "Fix that, or have the person waive or accept it."])
        accepted = {UNVERIFIED: self.wishes.unverified, UNREVIEWED: self.wishes.unreviewed}
        missing = [_WAYS_PAST[caveat] for caveat in proposal.caveats if not accepted[caveat]]
        return Outcome("incomplete", proposal, missing) if missing else None

    def _uncommitted(self) -> list[str]:
        """What publishing would commit. New files come first: they are the likeliest strays."""
        files = Change(self.repo, self.shipment.head_tree, self.shipment.tree, renames=False).files
        return [
            file.path + ("" if file.old and file.new else " (new)" if file.new else " (deleted)")
            for file in sorted(files, key=lambda file: bool(file.old))
        ]

    def _question(self, proposal: Proposal, place: Destination, uncommitted: list[str]) -> str:
        """All that matters is in it, since a host's dialog may be all that the person reads."""
        commits = self.shipment.committed
        parts = [
            f'Publish "{proposal.title}" as {place}?',
            commits and f"It pushes {counted(len(commits), 'commit')}.",
            uncommitted and f"It commits {listing(uncommitted, 8)}.",
            place.replaces and f"It force-pushes over {place.replaces[:10]}.",
            self.request and f"It updates {self.request.url}.",
            proposal.ticket and f"Its ticket is {proposal.ticket}.",
            proposal.caveats and f"Note that {', and '.join(proposal.caveats)}.",
            "Other words are a hint for rewriting the text.",
        ]
        return " ".join(part for part in parts if isinstance(part, str) and part)

    def _publish(self, proposal: Proposal, place: Destination) -> Outcome:
        if place.branch != self.snapshot.branch:  # so that a second try, on the new branch, has them
            save_notes(self.repo, place.branch, self.notes)
            forget_notes(self.repo, self.snapshot.branch)
            if self.wishes.base:
                destination.remember_parent(self.repo, place.branch, place.base)
        url, notes = publish(self.repo, proposal)
        self.notes.fresh_gate = ""
        save_notes(self.repo, place.branch, self.notes)
        return Outcome("published", proposal, notes, url)

    def _offer(self, content: object, question: str, options: list[str]) -> consent.Offer:
        return consent.offer_for(content, question, options, self.terminal.command)

    def _save_notes(self) -> None:
        save_notes(self.repo, self.snapshot.branch, self.notes)
