"""Reduces a change to what can alter behaviour: no docs, tests, comments, formatting or moved lines."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from donewell.gate.tiers.behaviour import means_the_same
from donewell.gate.tiers.code import Line, Scanned
from donewell.project.change import Change, ChangedFile
from donewell.project.kinds import kind_of

_DOCS_FOLDER = re.compile(r"docs?/")
_BESIDE_THE_PRODUCT = re.compile(
    r"^(docs?|([\w-]*[-_])?examples?|bench|benches|benchmarks?)/|(^|/)(vendor|third_party|node_modules|dist)/"
    r"|[.-]min\.(js|css)$|\.pb\.go$|_pb2\.pyi?$|\.gen(erated)?\.\w+$"
)


class Edit(NamedTuple):
    """A file whose behaviour may have changed, and the lines that did it."""

    file: ChangedFile
    added: list[Line]
    removed: list[Line]

    @property
    def is_source(self) -> bool:
        """Whether it is the product's own code."""
        return self.file.kind == "source" and not _BESIDE_THE_PRODUCT.search(self.file.path)


@lru_cache(maxsize=1)  # the tier, the reviewers and the proofs ask about the same change
def edits_in(change: Change) -> list[Edit]:
    edits = [edit for file in change.files if (edit := _edit_of(file))]
    added = Counter(line.gist for edit in edits for line in edit.added)
    removed = Counter(line.gist for edit in edits for line in edit.removed)
    moved_in = added & removed
    moved_out = moved_in.copy()
    return [
        Edit(edit.file, _without(moved_in, edit.added), _without(moved_out, edit.removed)) for edit in edits
    ]


def _edit_of(file: ChangedFile) -> Edit | None:
    if all(map(is_inert, {entry.path for entry in (file.old, file.new) if entry})):
        return None
    if file.kind == "lock" or not (file.old_text or file.new_text):
        return Edit(file, [], [])
    language = file.language or ("config" if file.kind == "config" else None)
    old, new = Scanned(language, file.old_text), Scanned(language, file.new_text)
    stays_put = file.old and file.new and file.old[:2] == file.new[:2]  # its path and its mode
    if stays_put and means_the_same(file, old.texts, new.texts):
        return None
    edit = Edit(file, [], [])
    for hunk in file.hunks:
        added, removed = new.filled(hunk.added), old.filled(hunk.removed)
        if _joined(added) != _joined(removed):
            edit.added.extend(added)
            edit.removed.extend(removed)
    return edit


def is_inert(path: str) -> bool:
    """Whether no edit to this file can change what the product does."""
    kind = kind_of(path)
    in_docs = _DOCS_FOLDER.match(path) and (kind != "source" or path.endswith(("/conf.py", ".css", ".html")))
    return kind in ("docs", "test") or bool(in_docs) or path.rpartition("/")[2].startswith(".dev-workflows")


def _joined(lines: list[Line]) -> bytes:
    return b"".join(line.gist for line in lines)


def _without(moved: Counter[bytes], lines: list[Line]) -> list[Line]:
    kept = []
    for line in lines:
        if moved.get(line.gist):
            moved[line.gist] -= 1
        else:
            kept.append(line)
    return kept
