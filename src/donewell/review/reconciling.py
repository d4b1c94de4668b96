"""Tells which accepted finding each edit belongs to, and builds the tree that lacks some of the fixes."""

from typing import NamedTuple

from donewell.project.change import Change, ChangedFile, Entry, Hunk
from donewell.project.trees import edit_tree
from donewell.review.remarks import Remark

KEEP = "keep"  # the owner of an edit that is no fix, and is left alone
_NEAR = 20  # lines between a finding and an edit that is taken for its fix


class Claim(NamedTuple):
    """The fixer's word that an edit away from a finding belongs to it."""

    owner: str  # a remark's id, or KEEP
    path: str
    line: int | None  # as the file is now; None for whatever in it is near no finding


class Piece(NamedTuple):
    """One edit: a hunk, or a whole file that is new, deleted or not text."""

    file: ChangedFile
    hunk: Hunk | None
    owners: frozenset[str]
    skipped: Remark | None = None  # without owners: the finding, not accepted, that it lies on

    @property
    def anchor(self) -> str:
        return f"{self.file.path}:{max(1, self.hunk.added.start)}" if self.hunk else self.file.path


def pieces_of(
    edits: Change, accepted: list[Remark], skipped: list[Remark], claims: list[Claim]
) -> list[Piece]:
    pieces = []
    for file in edits.files:
        here = [claim for claim in claims if claim.path == file.path]
        wanted, unwanted = ([r for r in remarks if r.path == file.path] for remarks in (accepted, skipped))
        hunks: list[Hunk | None] = [*file.hunks] if file.old_text and file.new_text else []
        pieces += [_piece(file, hunk, wanted, unwanted, here) for hunk in hunks or [None]]
    return pieces


def fixes_in(pieces: list[Piece]) -> list[frozenset[str]]:
    """The ids of each fix. Findings that share an edit stand or fall together."""
    fixes: list[frozenset[str]] = []
    for owners in {piece.owners for piece in pieces if piece.owners and KEEP not in piece.owners}:
        entangled = [fix for fix in fixes if fix & owners]
        fixes = [fix for fix in fixes if not fix & owners] + [owners.union(*entangled)]
    return sorted(fixes, key=sorted)


def tree_without(edits: Change, pieces: list[Piece], ids: frozenset[str]) -> str:
    undone: dict[ChangedFile, list[Hunk | None]] = {}
    for piece in pieces:
        if piece.owners & ids and KEEP not in piece.owners:
            undone.setdefault(piece.file, []).append(piece.hunk)
    entries = {file.path: _undo(edits, file, list(filter(None, hunks))) for file, hunks in undone.items()}
    return edit_tree(edits.repo, edits.tree, entries)


def _piece(
    file: ChangedFile, hunk: Hunk | None, accepted: list[Remark], skipped: list[Remark], claims: list[Claim]
) -> Piece:
    if not hunk:
        return Piece(file, None, frozenset([claim.owner for claim in claims] or [r.id for r in accepted]))
    if claimed := {claim.owner for claim in claims if claim.line and _distance(claim.line, hunk.added) <= 1}:
        return Piece(file, hunk, frozenset(claimed))
    distances = {remark.id: _distance(remark.line, hunk.removed) for remark in accepted}
    nearest = min(distances.values(), default=_NEAR + 1)
    if nearest and (hit := next((r for r in skipped if r.line in hunk.removed), None)):
        return Piece(file, hunk, frozenset(claim.owner for claim in claims if not claim.line), hit)
    if nearest <= _NEAR:
        return Piece(file, hunk, frozenset(name for name, far in distances.items() if far == nearest))
    return Piece(file, hunk, frozenset(claim.owner for claim in claims if not claim.line))


def _distance(line: int, span: range) -> float:
    """An empty span lies between the line that it starts at and the next."""
    first, last = (span[0], span[-1]) if span else (span.start + 0.5, span.start + 0.5)
    return max(0, first - line, line - last)


def _undo(edits: Change, file: ChangedFile, hunks: list[Hunk]) -> Entry | None:
    """In bytes, so that what stays keeps its encoding and its line ends."""
    if not (file.old and file.new and hunks) or len(hunks) == len(file.hunks):
        return file.old
    old, new = ((blob or b"").split(b"\n") for blob in edits.repo.read_blobs([file.old.blob, file.new.blob]))
    for removed, added in reversed(hunks):
        start = added.start - 1 if added else added.start
        new[start : start + len(added)] = old[removed.start - 1 : removed.stop - 1]
    return file.new._replace(blob=edits.repo.git("hash-object", "-w", "--stdin", stdin=b"\n".join(new)))
