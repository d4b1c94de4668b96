"""Drafts the request for a tree, from git and the gate's report."""

import os
import re
from collections.abc import Collection
from functools import cached_property

import msgspec

from donewell.flow.messages import type_of_ask
from donewell.gate.intent import TYPES
from donewell.gate.verdict import Report
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import counted, listing
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.project.secrets import REDACTED
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.ship import commits, destination, material
from donewell.ship.commits import Commit, Subject
from donewell.ship.compose import LONGEST_WHY, Size, compose, size_of
from donewell.ship.evidence import met_criteria
from donewell.ship.markdown import one_line, plain, text
from donewell.ship.portable import portable_command, portable_text
from donewell.ship.preserved import TEMPLATE_MARK
from donewell.ship.pushing import commit_to_replace
from donewell.ship.remotes import Remotes, address_of
from donewell.ship.templates import LONGEST_TEMPLATE, Template, blank_form, templates_for, usual_one
from donewell.ship.trackers.ticket import Ticket

UNVERIFIED = "the gate is incomplete"
UNREVIEWED = "the review that its tier calls for is missing"
_NO_EVIDENCE = (
    "The last gate did not judge just what this request holds, so the text has no evidence. Run `dw gate`."
)
_PART_JUDGED = (
    "This request also holds commits from before this work. The evidence leaves them out, "
    "and publishing checks them too."
)


class Destination(msgspec.Struct, frozen=True, kw_only=True):
    remotes: Remotes
    push_address: str
    target_address: str  # empty unless the push goes to a fork
    branch: str  # made on publishing, if it is not the current one
    base: str
    moves_base: bool = False  # a request that is open for another base moves to this one
    replaces: str | None = None  # the remote's commit that a forced push discards

    def __str__(self) -> str:
        fork = f" of {self.target_address}" if self.target_address else ""
        return f"{self.branch} on {self.push_address}, into {self.base}{fork}"


class Proposal(msgspec.Struct, frozen=True, kw_only=True):
    """All that a person's go is given for."""

    title: str
    body: str
    why: str
    warnings: list[str]
    tree: str
    head: str | None
    destination: Destination | None  # None: it can only be described
    message: str = ""  # of the commit that publishing makes, when HEAD is not yet the tree
    caveats: list[str] = []  # UNVERIFIED, UNREVIEWED: the body says so, and a person must accept them
    blockers: list[str] = []  # with any, it is not published
    ticket: str = ""
    deviations: list[str] = []
    met: list[str] = []


class Shipment:
    """A tree, and how it stands to the branch that it is proposed for."""

    def __init__(self, repo: Repo, snapshot: Snapshot, tree: str, base: str | None = None) -> None:
        self.repo, self.snapshot, self.tree = repo, snapshot, tree
        self.target = destination.target_for(repo, snapshot.branch, base)
        self.base = destination.base_of(repo, snapshot, self.target, base)
        self.change = Change(repo, self.base.tree, tree)
        self.head_tree = repo.tree_of(snapshot.head)

    @cached_property
    def files(self) -> list[material.Edited]:
        if self.tree == self.base.tree:
            raise DwError(f"there is nothing to propose: nothing differs from {self.base.label}.")
        return material.edited_files(self.repo, self.base.tree, self.tree)

    @cached_property
    def committed(self) -> list[Commit]:
        return commits.commits_since(self.repo, self.base.commit, self.snapshot.head)

    @cached_property
    def templates(self) -> list[Template]:
        return templates_for(self.repo, self.target, self.base.tree)

    def commits_with(self, pending_message: str) -> list[Commit]:
        subject, _, body = pending_message.strip().partition("\n")
        pending = [Commit("", subject, body.strip())] if subject and self.tree != self.head_tree else []
        return [*self.committed, *pending]

    def title(self, why: str, pending_message: str, ticket: Ticket | None, summary: str = "") -> str:
        history = self.commits_with(pending_message)
        overall = ""
        if history[1:]:
            overall = material.plan_title(self.change, self.files) or (ticket.title if ticket else "")
        return commits.title_of(history, overall, self._guessed_subject(history, why, ticket), summary)

    def _guessed_subject(self, history: list[Commit], why: str, ticket: Ticket | None) -> Subject:
        """For when no commit says what the change is."""
        prefix, _, name = (self.snapshot.branch or "").partition("/")
        prefix = {"feature": "feat", "bugfix": "fix", "hotfix": "fix"}.get(prefix, prefix)
        sentence = re.split(r"(?<=[.!?])\s", one_line(why))[0].strip(" .")
        said = (history[0].subject if history else "") or (ticket.title if ticket else "") or sentence
        kinds = {kind_of(file.path) for file in self.files[:100]}
        if kinds in ({"docs"}, {"test"}):
            kind: str = kinds.pop()
        elif prefix in TYPES:
            kind = prefix
        else:
            kind = type_of_ask(said) if said and "source" in kinds else "chore"
        names = listing([os.path.basename(file.path) for file in self.files], 2)
        summary = commits.parse_subject(said).summary or re.sub(r"[-_/]+", " ", name) or f"update {names}"
        return Subject(kind, "", False, summary)


def can_publish(repo: Repo) -> bool:
    """Whether a remote is known to have a branch to propose for."""
    return bool(destination.target_for(repo, repo.git_or_none("branch", "--show-current")))


def draft_proposal(
    repo: Repo,
    *,
    tree: str,
    report: Report | None,
    why: str = "",
    pending_message: str = "",
    issue: str | None = None,
    learnings: Collection[str] = (),
    name: str = "",
    summary: str = "",
) -> Proposal:
    """`tree` is HEAD's, or the one to commit with `pending_message`.

    `learnings` are confirmed paths. `name` names a new branch better than the title would.
    `summary` is a subject that was written for the whole request.
    """
    from donewell.flow.tracking.tickets import Found, look_up, unread_ticket

    found = look_up(repo, issue) if issue else Found(None)
    ticket = found.ticket or (unread_ticket(issue) if issue else None)
    shipment = Shipment(repo, take_snapshot(repo), tree)
    proposal = proposal_for(
        shipment,
        report,
        why=why,
        message=pending_message,
        ticket=ticket,
        learnings=learnings,
        name=name,
        summary=summary,
    )
    return msgspec.structs.replace(proposal, warnings=[*proposal.warnings, *filter(None, [found.warning])])


def proposal_for(
    shipment: Shipment,
    report: Report | None,
    *,
    why: str,
    message: str,
    ticket: Ticket | None,
    learnings: Collection[str],
    title: str = "",
    branch: str | None = None,
    name: str = "",
    summary: str = "",
) -> Proposal:
    repo, files, history = shipment.repo, shipment.files, shipment.commits_with(message)
    if len(why) > LONGEST_WHY:
        raise DwError(f"the why is over {LONGEST_WHY:,} characters. Say it in a few sentences.")
    why = why.strip() or (commits.reason_in(history[0]) if len(history) == 1 else "")
    title = portable_text(one_line(title, 200) or shipment.title(why, message, ticket, summary), repo.root)
    review = _review_of(repo, report)
    learned = material.learnings_in(shipment.change, files) if learnings else []
    facts = material.Material(
        files=files,
        commits=history,
        why=why,
        report=report,
        commands=_commands(repo, shipment.tree) if report else {},
        review=review.sentence,
        ticket=ticket,
        dependencies=material.new_dependencies(shipment.change, files),
        learnings=[learning for learning in learned if learning.path in learnings],
    )
    body = portable_text(compose(facts), repo.root).replace(TEMPLATE_MARK, "")
    place = _destination(shipment, f"{title.partition(':')[0]}: {name}" if name else title, branch)
    form, left_out = _form(shipment, place, size_of(facts))
    warnings = {
        left_out: left_out,
        "Nothing says why this change is needed. Give that with --why.": not why,
        _NO_EVIDENCE: not report,
        _PART_JUDGED: report and report.base_tree != shipment.base.tree,
        "A secret was taken out of the text.": REDACTED in title + body.replace("\\", ""),
    }
    failures = (
        [f"the gate fails: {item.message}" for item in report.blocking] if report else ["no gate has run"]
    )
    is_pending = shipment.tree != shipment.head_tree
    deviations = [f"{each.unit}: {one_line(each.text, 600)}" for each in commits.deviations_in(history)]
    return Proposal(
        title=title,
        body=f"{body}\n\n{form}" if form else body,
        why=why,
        warnings=[
            *commits.near_misses(history)[:20],
            *(warning for warning, holds in warnings.items() if holds),
        ],
        tree=shipment.tree,
        head=shipment.snapshot.head,
        destination=place,
        message=portable_text(_commit_message(message, title, why, body), repo.root) if is_pending else "",
        caveats=[*([UNVERIFIED] if report and report.verdict == "incomplete" else []), *review.caveats],
        blockers=[*failures, *review.blockers],
        ticket=ticket.id if ticket else "",
        deviations=[portable_text(deviation, repo.root) for deviation in deviations],
        met=met_criteria(report) if report else [],
    )


def _form(shipment: Shipment, place: Destination | None, size: Size) -> tuple[str, str]:
    """The repository's template, or else why it is left out."""
    if not (template := usual_one(shipment.templates)):
        paths = listing([each.path for each in shipment.templates])
        return "", paths and f"No template is the default, so none is used. Paste one in afterwards: {paths}."
    if size == Size.TYPO:
        return "", f"The template {template.path} is left out of so small a change."
    if len(template.text) > LONGEST_TEMPLATE:
        return "", f"The template {template.path} is left out: it is over {LONGEST_TEMPLATE:,} characters."
    branch, base = (place.branch, place.base) if place else (shipment.snapshot.branch or "", "")
    return blank_form(template, branch, base), ""


class _Review(msgspec.Struct, frozen=True):
    sentence: str = ""
    caveats: list[str] = []
    blockers: list[str] = []


def _review_of(repo: Repo, report: Report | None) -> _Review:
    if not report:
        return _Review()
    from donewell.review.record import standing_review

    if not (standing := standing_review(repo, report.tree, report.base_tree)):
        missing = "Review: **none**, although a change of this size or risk calls for one."
        return _Review(missing, [UNREVIEWED]) if report.tier >= 2 else _Review()
    sentence = f"Review by AI agents (focus: {text(listing(standing.reviewers, 10))}): "
    sentence += (
        f"{counted(len(standing.remarks), 'finding')} left open, {len(standing.open_blocking)} blocking."
    )
    if standing.accepted:
        accepted = [f"{each.text[:150]} ({standing.reasons[each.id]})" for each in standing.accepted]
        sentence += f" A person accepted: {text('; '.join(accepted), 1_500)}"
    blockers = [f"the review has an open finding: {each.text}" for each in standing.open_blocking]
    if report.tier >= 3 and "security-audit" not in standing.reviewers:
        return _Review(f"{sentence} Its security audit is **missing**.", [UNREVIEWED], blockers)
    return _Review(sentence, [], blockers if report.tier >= 2 else [])


def _commands(repo: Repo, tree: str) -> dict[str, str]:
    from donewell.project.policy import policy_of

    try:
        checks = policy_of(repo, tree).checks
    except DwError:  # the gate used the base's config, and has said what is wrong with this one
        return {}
    commands = {}
    for check in checks:
        command = portable_command(check.command, f"{repo.root}/{check.folder}".rstrip("/"))
        command = f"cd {check.folder} && {command}" if check.folder else command
        commands[check.label] = "" if check.app else command  # that one only starts the app
    return commands


def _destination(shipment: Shipment, title: str, named: str | None) -> Destination | None:
    if not (target := shipment.target):
        return None
    repo, snapshot, remotes = shipment.repo, shipment.snapshot, target.remotes
    branch = destination.branch_to_push(repo, snapshot, target, title, named)
    return Destination(
        remotes=remotes,
        push_address=address_of(repo, remotes.push, for_push=True),
        target_address=""
        if remotes.push == remotes.target
        else address_of(repo, remotes.target, for_push=False),
        branch=branch,
        base=target.branch,
        replaces=commit_to_replace(repo, remotes.push, branch, snapshot.head),
    )


def _commit_message(given: str, title: str, why: str, body: str) -> str:
    """The request's own text, under the given subject and above the given trailers."""
    subject, _, rest = plain(given).strip().partition("\n")
    return "\n\n".join(filter(None, [subject or title, body, rest.strip().removeprefix(why).strip()])) + "\n"
