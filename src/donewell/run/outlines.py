"""The test-writer's copy of the worktree, in which a source file holds only its signatures."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from donewell.gate.scratch import scratch_tree
from donewell.gate.syntax import READERS
from donewell.gate.syntax.signatures import signatures_in
from donewell.project import store
from donewell.project.change import Change, Entry
from donewell.project.kinds import kind_of, language_of
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import edit_tree, keep

_REF = "outlines"


class _Known(msgspec.Struct):
    tree: str = ""  # which holds every outline below, and is kept under a ref
    outlines: dict[str, str] = {}  # the blob of each, by that of its source


@contextmanager
def outline_of(repo: Repo) -> Iterator[Repo]:
    """What is written there comes back to the worktree, except for edits to the outlines themselves."""
    tree, outlined = _outlined(repo, take_snapshot(repo).tree)
    with scratch_tree(repo, tree, "outlines") as copy:
        yield copy
        for path in Change(copy, tree, take_snapshot(copy).tree, renames=False).paths:
            if path not in outlined:
                _bring_back(Path(copy.root, path), Path(repo.root, path))


def _outlined(repo: Repo, tree: str) -> tuple[str, set[str]]:
    """As a git tree, so that the next copy rewrites only the files that differ."""
    memory = repo.shared_state("outlines.json")
    known = store.load(memory, _Known) or _Known()
    blobs = known.outlines if known.tree == repo.resolve(f"refs/donewell/{_REF}") else {}
    sources = list(_sources(repo, tree))
    new = {entry.blob: entry.path for entry in sources if entry.blob not in blobs}
    texts = [f"{signatures_in(os.path.join(repo.root, path))}\n" for path in new.values()]
    blobs |= zip(new, _store_all(repo, texts), strict=True)
    outlined = edit_tree(repo, tree, {e.path: Entry(e.path, e.mode, blobs[e.blob]) for e in sources})
    keep(repo, _REF, outlined)
    store.save(memory, _Known(outlined, {entry.blob: blobs[entry.blob] for entry in sources}))
    return outlined, {entry.path for entry in sources}


def _sources(repo: Repo, tree: str) -> Iterator[Entry]:
    for row in repo.git_list("ls-tree", "-r", "-z", tree):
        facts, _, path = row.partition("\t")
        mode, _, blob = facts.split(" ")
        if mode.startswith("100") and language_of(path) in READERS and kind_of(path) == "source":
            yield Entry(path, mode, blob)


def _store_all(repo: Repo, texts: list[str]) -> list[str]:
    """Their blobs, from one git process."""
    contents = (text.encode(errors="replace") for text in texts)
    stream = b"".join(b"blob\nmark :1\ndata %d\n%b\nget-mark :1\n" % (len(data), data) for data in contents)
    return repo.git("fast-import", "--quiet", stdin=stream).split() if texts else []


def _bring_back(source: Path, target: Path) -> None:
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    if source.is_file() or source.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
