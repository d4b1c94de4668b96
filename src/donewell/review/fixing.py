"""The two commands around the agent's fixes: one accepts findings, the other verifies what was done."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from donewell.gate.engine import run_gate
from donewell.gate.subject import NotSetUp, Request, Subject
from donewell.gate.verdict import Report
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import keep
from donewell.review.reconciling import KEEP, Claim, Piece, fixes_in, pieces_of, tree_without
from donewell.review.record import is_docs
from donewell.review.remarks import Remark, pick
from donewell.review.scope import Scope
from donewell.review.sitting import Sitting, keep_latest, latest_with_findings

Fix = frozenset[str]


class Unexplained(msgspec.Struct, frozen=True):
    """An edit that no accepted finding accounts for."""

    anchor: str
    skipped: str | None  # the id of the finding, not accepted, that it lies on


class Reverted(msgspec.Struct, frozen=True):
    remarks: list[Remark]
    failure: str


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    unexplained: list[Unexplained] = []  # with any, nothing else was done
    kept: list[Remark] = []
    unapplied: list[Remark] = []
    reverted: list[Reverted] = []
    recovery: str | None = None  # the ref that holds the tree with every fix
    gate: Report | None = None  # on the tree as it was left; None without a config, or without edits


def accept_fixes(repo: Repo, choice: list[str]) -> list[Remark]:
    """`choice` is `all`, `sure` or ids."""
    sitting, scope, merged = latest_with_findings(repo)
    if scope.is_foreign:
        raise DwError("this is someone else's request, so it only gets comments. See `dw review comment`.")
    accepted = pick(merged, choice)
    if not accepted:
        raise DwError(f"no finding is among `{' '.join(choice)}`, so there is nothing to fix.")
    now = take_snapshot(repo).tree
    # More may be accepted on top of fixes that have been checked.
    is_further = now == sitting.after_fixes
    before = sitting.before_fixes if is_further else now
    _refuse_another_tree(repo, sitting, scope, before, accepted)
    ids = [*(sitting.accepted if is_further else []), *(remark.id for remark in accepted)]
    keep_latest(repo, replace(sitting, accepted=list(dict.fromkeys(ids)), before_fixes=before))
    return accepted


def check_fixes(repo: Repo, claims: list[Claim], folder: str = "") -> Outcome:
    sitting, _, merged = latest_with_findings(repo)
    if not sitting.accepted:
        raise DwError("no fixes wait to be checked. `dw review fix` accepts findings, before the edits.")
    if unknown := sorted({claim.owner for claim in claims} - {*sitting.accepted, KEEP}):
        raise DwError(f"{listing(unknown)} was not accepted. These were: {listing(sitting.accepted, 20)}.")
    claims = list(dict.fromkeys([*(claim for claim in sitting.claims if not claim.line), *claims]))
    remarks = [*merged.findings, *merged.suppressed]
    accepted = [remark for remark in remarks if remark.id in sitting.accepted]
    snapshot = take_snapshot(repo)
    edits = Change(repo, sitting.before_fixes, snapshot.tree, renames=False)
    pieces = pieces_of(edits, accepted, [remark for remark in remarks if remark not in accepted], claims)
    if strays := [piece for piece in pieces if not piece.owners]:
        return Outcome(
            unexplained=[Unexplained(p.anchor, p.skipped.id if p.skipped else None) for p in strays]
        )

    # With the tree before the fixes as its base, the gate calls whatever failed already debt.
    base = Base(edits.base, "the tree before the fixes", repo.tree_of(snapshot.head))
    tests = _Tests(edits, pieces, Request(folder=folder, pinned_base=base, tier=0, lowered_from=3))
    report = tests.on_working_tree() if pieces else None
    failing = tests.failing_fixes() if report and tests.failure_in(report) else {}
    undone, recovery = frozenset().union(*failing), None
    left = tree_without(edits, pieces, undone)
    if failing:
        recovery = keep(repo, f"recovery/fixes-{edits.tree[:10]}", edits.tree)
        _move_working_tree(repo, edits.tree, left)
        report = tests.on_working_tree()
    applied = {owner for piece in pieces for owner in piece.owners}
    keep_latest(repo, replace(sitting, after_fixes=left, kept=sorted(applied - undone), claims=claims))
    return Outcome(
        kept=[remark for remark in accepted if remark.id in applied - undone],
        unapplied=[remark for remark in accepted if remark.id not in applied],
        reverted=[
            Reverted([r for r in accepted if r.id in fix], failure) for fix, failure in failing.items()
        ],
        recovery=recovery,
        gate=report,
    )


class _Tests:
    """Runs the gate with all the fixes, and in a scratch folder with only some of them."""

    def __init__(self, edits: Change, pieces: list[Piece], request: Request) -> None:
        self.edits = edits
        self.pieces = pieces
        self.request = request
        self.fixes = fixes_in(pieces)

    def on_working_tree(self) -> Report | None:
        try:
            return run_gate(self.edits.repo, self.request)
        except NotSetUp:
            return None

    def failure_in(self, report: Report) -> str:
        """Of the tests alone: a line that is too long is no reason to throw a fix away."""
        suites = [check for check in Subject(self.edits.repo, self.request).checks if check.kind == "test"]
        names = {check.name for check in suites}
        return next((item.message for item in report.blocking if item.rule.partition("/")[0] in names), "")

    def failing_fixes(self) -> dict[Fix, str]:
        if not self._failure_with(self.fixes) or self._failure_with([]):
            return {}  # it shows only in the working tree, or without any fix too, so none can be blamed
        return _culprits(self.fixes, self._failure_with)

    def _failure_with(self, kept: list[Fix]) -> str:
        undone = frozenset().union(*(fix for fix in self.fixes if fix not in kept))
        tree = tree_without(self.edits, self.pieces, undone)
        if tree == self.edits.base:
            return ""
        return self.failure_in(run_gate(self.edits.repo, replace(self.request, tree=tree)))


def _culprits(fixes: list[Fix], failure_with: Callable[[list[Fix]], str]) -> dict[Fix, str]:
    """Bisects, keeping each group that passes on top of those kept so far."""
    kept: list[Fix] = []
    failing: dict[Fix, str] = {}
    groups = [fixes]
    while groups:
        group = groups.pop()
        if not (failure := failure_with(kept + group)):
            kept += group
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
        else:
            failing[group[0]] = failure
    for fix in list(failing):  # it may have needed a fix that came after it
        if not failure_with([*kept, fix]):
            kept.append(fix)
            del failing[fix]
    return failing


def _refuse_another_tree(
    repo: Repo, sitting: Sitting, scope: Scope, now: str, accepted: list[Remark]
) -> None:
    """Files that the review had no part in may differ if they did so when it began, or are docs."""
    involved = {*scope.change(repo).paths, *(remark.path for remark in accepted)}
    since = set(Change(repo, sitting.found_tree, now).paths)
    differing = [
        path
        for path in Change(repo, scope.tree, now).paths
        if path in involved or (path in since and not is_docs(path))
    ]
    if differing:
        way = f"Check out {scope.head[:10]}, the request's head" if scope.request else "Put it back"
        raise DwError(
            f"the working tree is not the one that was reviewed: it differs in {listing(differing)}. "
            f"{way}, or review it as it is now."
        )


def _move_working_tree(repo: Repo, now: str, tree: str) -> None:
    """Git refuses if one of the files has been edited meanwhile. The person's index is not touched."""
    with PrivateIndex(repo, now) as index:
        repo.run("update-index", "-q", "--refresh", index=index.path)
        index.git("read-tree", "-m", "-u", "--no-recurse-submodules", now, tree)
