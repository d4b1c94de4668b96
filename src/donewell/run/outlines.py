"""The test-writer's copy of the worktree, in which a source file holds only its signatures."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from donewell import __version__
from donewell.gate.scratch import scratch_tree
from donewell.gate.syntax.signatures import has_signatures, signatures_of
from donewell.project import store
from donewell.project.change import MAX_TEXT_BYTES, Change, Entry, decode
from donewell.project.errors import DwError
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import edit_tree, keep_all

_NAME = "outlines"
_FILES_AT_ONCE = 1_000


class _Last(msgspec.Struct):
    """The last tree that was outlined, and its outline. A ref keeps both."""

    engine: str
    source: str
    outline: str


@contextmanager
def outline_of(repo: Repo) -> Iterator[Repo]:
    """What is written there comes back to the worktree, except for edits to the outlines themselves."""
    tree = _outlined(repo, take_snapshot(repo).tree)
    with scratch_tree(repo, tree, _NAME) as copy:
        yield copy
        for file in Change(copy, tree, take_snapshot(copy).tree, renames=False).files:
            if not (file.old and _has_an_outline(file.old)):
                _bring_back(Path(copy.root, file.path), Path(repo.root, file.path))


def outline_ahead(repo: Repo) -> threading.Thread:
    """The first copy of a large project takes seconds, so it is made while an agent is still planning.

    That agent is writing in the worktree, so only the last commit is read.
    """

    def lay_out() -> None:
        with suppress(DwError, OSError):  # the test-writer's own call meets it again, and reports it
            tree = _outlined(repo, repo.tree_of("HEAD"))
            with scratch_tree(repo, tree, _NAME, from_git_alone=True):
                pass

    thread = threading.Thread(target=lay_out)
    thread.start()
    return thread


def _outlined(repo: Repo, tree: str) -> str:
    """As a git tree. Only the files that differ from the last time are read, and later written."""
    memory = repo.shared_state(f"{_NAME}.json")
    with store.locked(f"{memory}.lock", seconds=3600):
        last = store.load(memory, _Last)
        if (
            not last
            or last.engine != __version__
            or not repo.resolve(f"refs/donewell/{_NAME}:{last.outline}")
        ):
            last = _Last(__version__, repo.empty_tree(), repo.empty_tree())
        if last.source == tree:
            return last.outline
        edits = {file.path: file.new for file in Change(repo, last.source, tree, renames=False).files}
        sources = [entry for entry in edits.values() if entry and _has_an_outline(entry)]
        blobs = _store_all(repo, list(_signatures(repo, sources)))
        edits |= {entry.path: entry._replace(blob=blob) for entry, blob in zip(sources, blobs, strict=True)}
        outline = edit_tree(repo, last.outline, edits)
        keep_all(repo, _NAME, [tree, outline])
        store.save(memory, _Last(__version__, tree, outline))
        return outline


def _has_an_outline(entry: Entry) -> bool:
    return entry.is_file and has_signatures(entry.path) and kind_of(entry.path) == "source"


def _signatures(repo: Repo, sources: list[Entry]) -> Iterator[str]:
    for start in range(0, len(sources), _FILES_AT_ONCE):
        some = sources[start : start + _FILES_AT_ONCE]
        for entry, content in zip(some, repo.read_blobs([entry.blob for entry in some]), strict=True):
            yield signatures_of(entry.path, decode((content or b"")[:MAX_TEXT_BYTES])) + "\n"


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
