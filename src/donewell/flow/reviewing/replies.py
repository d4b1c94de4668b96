"""Merges the replies of a review that is used alone, whether the hook kept them or they lie in files."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from donewell.documents.paths import stem
from donewell.project.base import choose_base
from donewell.project.errors import DwError
from donewell.project.replies import forget_replies, replies
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.review import sitting as sittings
from donewell.review.anchors import Anchors, CodeAnchors, PlanAnchors
from donewell.review.merging import merge
from donewell.review.remarks import Merged, Remark
from donewell.review.scope import Scope, whole_change
from donewell.review.sitting import Sitting

MAX_FILE_BYTES = 1_000_000


class Result(NamedTuple):
    merged: Merged
    folder: str | None = None  # in which it was persisted
    scope: Scope | None = None  # only if its findings can now be fixed or posted
    still_open: tuple[Remark, ...] = ()  # blocking findings of earlier rounds


def merge_files(repo: Repo | None, paths: list[str], plan: str | None, *, persist: bool) -> Result:
    """Anyone can write a file, so this puts no review on record."""
    texts = _read_files(paths)
    if plan and not repo and not persist:
        return Result(merge(texts, _plan_anchors(None, plan)))
    return _merge_loose(repo or Repo.around(os.getcwd()), texts, plan, persist=persist)


def merge_stored(repo: Repo, plan: str | None, *, persist: bool) -> Result:
    """With a reply missing, the review stays open and is not recorded."""
    sitting, stored = sittings.pending(repo), {reply.speaker: reply for reply in replies(repo)}
    if not (sitting and sitting.reviewers):
        if stored:
            return _merge_loose(repo, {name: r.text for name, r in stored.items()}, plan, persist=persist)
        if sitting or not (done := sittings.latest(repo)) or not done.merged:
            raise DwError("there are no replies to merge. Give their files, or see `dw review run`.")
        return Result(done.merged, _persist(repo, done, done.merged) if persist else None, done.scope)

    texts = {name: stored[name].text if name in stored else "" for name in sitting.reviewers}
    merged = merge(texts, _anchors(repo, sitting))
    sitting = replace(sitting, replies=texts, merged=merged)
    if merged.reviewers:
        sittings.keep_latest(repo, sitting)
    if merged.unreadable:
        return Result(merged, scope=sitting.scope)
    still_open = _record(repo, sitting, merged, relayed=any(stored[name].relayed for name in texts))
    folder = _persist(repo, sitting, merged) if persist or sitting.persist else None
    sittings.drop_pending(repo)
    if not os.path.exists(repo.local_state("item")):  # whose step may wait for replies of its own
        forget_replies(repo)
    return Result(merged, folder, sitting.scope, still_open)


def _merge_loose(repo: Repo, texts: dict[str, str], plan: str | None, *, persist: bool) -> Result:
    """Against the plan, the scope of the review that is under way, or else the whole change."""
    scope = None
    if not plan:
        snapshot, begun = take_snapshot(repo), sittings.pending(repo)
        scope = begun.scope if begun and begun.reviewers and begun.found_tree == snapshot.tree else None
        scope = scope or whole_change(repo, snapshot, choose_base(repo, snapshot))
    sitting = Sitting(scope=scope, plan=plan or "", tier=0, ledger=[], replies=texts)
    merged = merge(texts, _anchors(repo, sitting))
    return Result(merged, _persist(repo, sitting, merged) if persist else None)


def _anchors(repo: Repo, sitting: Sitting) -> Anchors:
    if sitting.scope:
        return CodeAnchors(sitting.scope.change(repo), repo.relative(os.getcwd()))
    return _plan_anchors(repo, sitting.plan, sitting.plan_text)


def _plan_anchors(repo: Repo | None, path: str, as_reviewed: str = "") -> PlanAnchors:
    from donewell.documents.reading import parse_document, read_document

    return PlanAnchors(parse_document(path, as_reviewed) if as_reviewed else read_document(repo, path))


def _record(repo: Repo, sitting: Sitting, merged: Merged, *, relayed: bool) -> tuple[Remark, ...]:
    from donewell.review.record import record_review, standing_review

    if not (sitting.scope and sitting.scope.is_whole):
        return ()
    snapshot = take_snapshot(repo)
    tree = snapshot.identity if snapshot.tree == sitting.scope.tree else sitting.scope.tree
    base_tree = sitting.scope.base.tree
    record_review(
        repo,
        base_tree=base_tree,
        tree=tree,
        reviewers=sitting.reviewers,
        merged=merged,
        relayed=relayed,
        unfixed=sitting.unfixed,
    )
    standing = standing_review(repo, tree, sitting.first_base)
    shown = {remark.id for remark in merged.findings}
    return tuple(remark for remark in standing.open_blocking if remark.id not in shown) if standing else ()


def _persist(repo: Repo, sitting: Sitting, merged: Merged) -> str:
    from donewell.review.persisting import persist

    plan = (os.path.basename(stem(sitting.plan)), sitting.plan)
    name, label = (sitting.scope.name, sitting.scope.label) if sitting.scope else plan
    return persist(
        repo, name=name, label=label, ledger=sitting.ledger, replies=sitting.replies, merged=merged
    )


def _read_files(paths: list[str]) -> dict[str, str]:
    """Each file is one reviewer, named after it. A file that is given twice votes once."""
    distinct = list({os.path.realpath(path): path for path in paths}.values())
    uses = Counter(Path(path).stem for path in distinct)
    texts = {}
    for path in distinct:
        try:
            with open(path, "rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise DwError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Give one reviewer's reply a file.")
            texts[Path(path).stem if uses[Path(path).stem] == 1 else path] = content.decode("utf-8-sig")
        except OSError as error:
            raise DwError(f"{path} cannot be read: {error.strerror}. Give each reviewer's file.") from None
        except UnicodeDecodeError:
            raise DwError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from None
    return texts
