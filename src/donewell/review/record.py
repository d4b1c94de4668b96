"""Which trees have had an independent review, and what became of its findings.

A review is bound to a tree, not to a commit, so committing keeps it. Editing docs keeps it too.
"""

import os
import re
from collections.abc import Collection

import msgspec

from donewell.project import journal
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.review.remarks import Merged, Remark

_RECENT = 20  # reviews that are compared with a tree. An older one counts only for its very own tree
_PAIR = re.compile(r"(?:^|(?<=[\0\n]))([0-9a-f]{40,64}) [0-9a-f]{40,64}\n")


class Reviewed(journal.Event, frozen=True):
    base_tree: str
    tree: str
    reviewers: list[str]
    remarks: list[Remark]
    relayed: bool
    fixed: list[str]  # ids from earlier rounds


class Settled(journal.Event, frozen=True):
    remarks: list[str]
    how: str


class Standing(msgspec.Struct, frozen=True):
    """The rounds of review that lead up to one tree, taken together."""

    base_tree: str  # of the first round
    tree: str  # of the last
    reviewers: list[str]
    remarks: list[Remark]  # all that were shown, less those that were fixed
    open_blocking: list[Remark]
    accepted: list[Remark]
    reasons: dict[str, str]  # how each accepted remark was settled, by id
    relayed: bool  # some reply came through the main agent, and not from the host


def record_review(
    repo: Repo,
    *,
    base_tree: str,
    tree: str,
    reviewers: list[str],
    merged: Merged,
    relayed: bool,
    unfixed: Collection[str] = (),
) -> None:
    """For a second round, `base_tree` is the tree that the round before it read.

    `unfixed` are the ids of earlier findings for which the edits are known to hold no fix.
    """
    heard = [reviewer for reviewer in reviewers if reviewer not in merged.unreadable]
    if not heard:
        raise DwError("no reviewer's reply was a review, so nothing was recorded. Run the reviewers again.")
    fixed = []
    # The change's base is not known here, so every round that leads to `base_tree` is looked at.
    if earlier := _rounds(repo, _events(repo), base_tree, stop=tree):
        touched = Change(repo, _git_tree(base_tree), _git_tree(tree)).paths
        cleared = " ".join(merged.looks_good) if touched else ""
        fixed = [
            remark.id
            for remark in _remaining(earlier)
            if remark.id in cleared or (remark.id not in unfixed and _is_reached(remark, touched))
        ]
    journal.append(_path(repo), Reviewed(base_tree, tree, heard, merged.findings, relayed, fixed))


def to_judge_again(standing: Standing, fixes: Change) -> list[Remark]:
    """What a round that reads only the fixes is shown: all that blocks, and all that it could close."""
    open_ids = {remark.id for remark in standing.open_blocking}
    return [
        remark
        for remark in standing.remarks
        if remark.id in open_ids or (not remark.is_blocking and _is_reached(remark, fixes.paths))
    ]


def settle(repo: Repo, remark_ids: list[str], how: str) -> None:
    """Whoever calls this has established that a person accepts these remarks."""
    journal.append(_path(repo), Settled(list(remark_ids), how))


def standing_review(repo: Repo, tree: str, base_tree: str | None = None) -> Standing | None:
    """None if nobody has reviewed this tree, or, given `base_tree`, not all of the change from there."""
    events = _events(repo)
    rounds = _rounds(repo, events, tree, stop=base_tree)
    if not rounds or (base_tree and not _covers(repo, rounds, base_tree, tree)):
        return None
    remarks = _remaining(rounds)
    how = {name: event.how for event in events if isinstance(event, Settled) for name in event.remarks}
    return Standing(
        base_tree=rounds[0].base_tree,
        tree=rounds[-1].tree,
        reviewers=sorted({reviewer for one in rounds for reviewer in one.reviewers}),
        remarks=remarks,
        open_blocking=[remark for remark in remarks if remark.is_blocking and remark.id not in how],
        accepted=[remark for remark in remarks if remark.id in how],
        reasons={remark.id: how[remark.id] for remark in remarks if remark.id in how},
        relayed=any(one.relayed for one in rounds),
    )


def _rounds(repo: Repo, events: list[Reviewed | Settled], tree: str, *, stop: str | None) -> list[Reviewed]:
    """Oldest first. Every review of the same code counts, so asking again makes no finding go away."""
    reviews = [event for event in events if isinstance(event, Reviewed)]
    rounds: list[Reviewed] = []
    while len(rounds) < _RECENT and (found := _of_the_same_code(repo, reviews, tree)):
        rounds = found + rounds
        tree, reviews = found[0].base_tree, reviews[: reviews.index(found[0])]
        # What lies behind the base is an earlier change, which had its own review.
        if not reviews or (stop := stop or _usual_base(repo)) in (one.base_tree for one in found):
            break
    return rounds


def _usual_base(repo: Repo) -> str:
    from donewell.project.base import choose_base
    from donewell.project.snapshot import take_snapshot

    return choose_base(repo, take_snapshot(repo)).tree


def _of_the_same_code(repo: Repo, reviews: list[Reviewed], tree: str) -> list[Reviewed]:
    submodules = tree.partition("+")[2]
    others = {one.tree for one in reviews[-_RECENT:] if one.tree.partition("+")[2] == submodules} - {tree}
    differences = _differences(repo, [_git_tree(other) for other in others], _git_tree(tree))
    alike = {tree} | {
        other
        for other in others
        if _git_tree(other) in differences and all(map(is_docs, differences[_git_tree(other)]))
    }
    return [one for one in reviews if one.tree in alike]


def _differences(repo: Repo, others: list[str], tree: str) -> dict[str, list[str]]:
    """The paths in which each differs from `tree`, from one git process. A pruned tree is left out."""
    if not others:
        return {}
    pairs = "".join(f"{other} {tree}\n" for other in others).encode()
    listed = repo.run("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", stdin=pairs)
    parts = [] if listed.returncode else _PAIR.split(os.fsdecode(listed.stdout))[1:]
    return {other: paths.split("\0")[:-1] for other, paths in zip(parts[::2], parts[1::2], strict=True)}


def _covers(repo: Repo, rounds: list[Reviewed], base_tree: str, tree: str) -> bool:
    """Whether some round began from the base's version of every file of code in the change."""
    starts = {_git_tree(one.base_tree) for one in rounds}
    if base_tree in starts:
        return True
    changed = {path for path in Change(repo, base_tree, _git_tree(tree)).paths if not is_docs(path)}
    return any(changed.isdisjoint(paths) for paths in _differences(repo, list(starts), base_tree).values())


def _remaining(rounds: list[Reviewed]) -> list[Remark]:
    remarks: dict[str, Remark] = {}
    for one in rounds:
        remarks = {name: remark for name, remark in remarks.items() if name not in one.fixed}
        remarks |= {r.id: r for r in one.remarks if r.is_blocking or r.id not in remarks}
    return list(remarks.values())


def _is_reached(remark: Remark, touched: list[str]) -> bool:
    """A round that read only the fixes says nothing of a fault that no fix came near."""
    is_tested = remark.reviewers == ["test-coverage"] and any(kind_of(path) == "test" for path in touched)
    return remark.path in touched or is_tested


def is_docs(path: str) -> bool:
    kind = kind_of(path)
    return kind == "docs" or (
        path.startswith(("docs/", "doc/")) and (kind == "asset" or path.endswith(".html"))
    )


def _git_tree(identity: str) -> str:
    """A snapshot's identity may add uncommitted work in submodules to its tree."""
    return identity.partition("+")[0]


def _events(repo: Repo) -> list[Reviewed | Settled]:
    return journal.read(_path(repo), Reviewed | Settled)


def _path(repo: Repo) -> str:
    return repo.shared_state("reviews.jsonl")
