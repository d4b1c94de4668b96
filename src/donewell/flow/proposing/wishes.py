"""What `dw propose` was asked for, and the description that needs neither a check nor a person."""

import msgspec

from donewell.flow.proposing.notes import Notes, load_notes
from donewell.flow.proposing.proposal import Proposal, Shipment, proposal_for
from donewell.gate.verdict import Report
from donewell.project import store
from donewell.project.change import Change, Entry
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.ship.destination import branches_within
from donewell.ship.material import learnings_in
from donewell.ship.trackers import connection_of
from donewell.ship.trackers.ticket import Ticket


class Wishes(msgspec.Struct, frozen=True, kw_only=True):
    folder: str = ""
    why: str | None = None
    message: str = ""
    issue: str | None = None  # `none` unlinks the ticket
    base: str | None = None
    branch: str | None = None
    paths: list[str] | None = None  # of the uncommitted work to include, from the root. None is all of it
    unverified: bool = False
    unreviewed: bool = False


class Drafting:
    """The wishes, joined with what earlier runs on this branch settled."""

    def __init__(self, repo: Repo, wishes: Wishes) -> None:
        self.repo, self.wishes = repo, wishes
        self.snapshot = take_snapshot(repo)
        self.shipment = Shipment(
            repo, self.snapshot, _chosen_tree(repo, self.snapshot, wishes.paths), wishes.base
        )
        self.notes = self._notes()
        self.ticket, warning = self._ticket()
        self.warnings = [warning] if warning else []
        if self.notes.why and self.notes.tree != self.shipment.tree:
            self.warnings.append("The why was written for an earlier state of the change. --why replaces it.")

    def proposal(self, report: Report | None) -> Proposal:
        proposal = proposal_for(
            self.shipment,
            report,
            why=self.notes.why,
            message=self.wishes.message,
            ticket=self.ticket,
            learnings=[path for path, is_wanted in self.notes.learnings.items() if is_wanted],
            title=self.notes.title,
            branch=self.wishes.branch,
        )
        warnings = [*proposal.warnings, *self.warnings]
        if self.shipment.committed[1:] and (
            within := branches_within(self.repo, self.snapshot, self.shipment.base)
        ):
            warnings.append(
                f"This holds the commits of {listing(within)} too. To stack on such a branch, "
                "push it and name it with --base."
            )
        return msgspec.structs.replace(proposal, warnings=warnings)

    def described(self) -> Proposal:
        """With the last gate's evidence, if that gate judged this very change."""
        report = store.load(self.repo.local_state("last-gate.json"), Report)
        trees = self.shipment.tree, self.shipment.base.tree
        is_of_this = report and report.is_whole and (report.tree, report.base_tree) == trees
        proposal = self.proposal(report if is_of_this else None)
        unconfirmed = [
            f"The learning {each.path} is left out until a person confirms it, which `dw propose` asks for."
            for each in learnings_in(self.shipment.change, self.shipment.files)
            if each.path not in self.notes.learnings
        ]
        return msgspec.structs.replace(proposal, warnings=[*proposal.warnings, *unconfirmed])

    def _notes(self) -> Notes:
        notes, target = load_notes(self.repo, self.snapshot.branch), self.shipment.target
        # One change after another starts on the default branch. The last one's words are not this one's.
        if target and self.snapshot.branch in (None, target.default) and notes.head != self.snapshot.head:
            notes = Notes()
        if self.wishes.why is not None:
            notes.why, notes.tree, notes.title_to_edit = self.wishes.why, self.shipment.tree, None
        notes.head = self.snapshot.head
        notes.issue = self.wishes.issue or notes.issue
        return notes

    def _ticket(self) -> tuple[Ticket | None, str]:
        if self.notes.issue == "none" or not (self.notes.issue or connection_of(self.repo)):
            return None, ""
        from donewell.flow.tracking import tickets

        if not self.notes.issue:
            return tickets.ticket_in_branch(self.repo, self.snapshot.branch or "")[:2]
        found = tickets.look_up(self.repo, self.notes.issue)
        return found.ticket or tickets.unread_ticket(self.notes.issue), found.warning


def _chosen_tree(repo: Repo, snapshot: Snapshot, paths: list[str] | None) -> str:
    if snapshot.conflicts:
        raise DwError(f"{snapshot.conflicts[0]} has unresolved conflicts. Resolve them, then try again.")
    if paths is None:
        return snapshot.tree
    from donewell.project.folders import contains
    from donewell.project.trees import edit_tree

    head = repo.tree_of(snapshot.head)
    files = Change(repo, head, snapshot.tree, renames=False).files
    chosen: dict[str, Entry | None] = {}
    for path in paths:
        within = {file.path: file.new for file in files if contains(path, file.path)}
        # On a second try, the first may have committed it already.
        if (
            not within
            and path
            and not repo.git_or_none("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path)
        ):
            raise DwError(f"git knows no file {path}, or ignores it. See `git status`.")
        chosen |= within
    return edit_tree(repo, head, chosen)
