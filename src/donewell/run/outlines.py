"""The test-writer's copy of the worktree, in which a source file holds only its signatures."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from donewell.gate.scratch import scratch_tree
from donewell.gate.syntax import READERS
from donewell.gate.syntax.signatures import signatures_in
from donewell.project import store
from donewell.project.change import Change
from donewell.project.kinds import kind_of, language_of
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot


@contextmanager
def outline_of(repo: Repo) -> Iterator[Repo]:
    """What is written there comes back to the worktree, except for edits to the outlines themselves."""
    with scratch_tree(repo, take_snapshot(repo).tree, "outlines") as copy:
        outlined = _leave_only_signatures(repo, copy)
        before = _tree_apart_from(copy, outlined)
        yield copy
        for file in Change(copy, before, _tree_apart_from(copy, outlined), renames=False).files:
            _bring_back(Path(copy.root, file.path), Path(repo.root, file.path))


def _leave_only_signatures(repo: Repo, copy: Repo) -> set[str]:
    memory = repo.shared_state("outlines.json")
    known, needed, outlined = store.load(memory, dict[str, str]) or {}, {}, set()
    for row in copy.git_list("ls-files", "--stage", "-z"):
        (mode, blob, _), path = row.partition("\t")[0].split(" "), row.partition("\t")[2]
        if mode.startswith("100") and kind_of(path) == "source" and language_of(path) in READERS:
            file = Path(copy.root, path)
            needed[blob] = known[blob] if blob in known else signatures_in(str(file))
            file.write_text(f"{needed[blob]}\n", encoding="utf-8")
            outlined.add(path)
    if needed != known:
        store.save(memory, needed)
    return outlined


def _tree_apart_from(copy: Repo, outlined: set[str]) -> str:
    """Git looks away from the outlines for this snapshot alone, so that the next lay-out sees them."""
    names = os.fsencode("".join(f"{path}\0" for path in outlined))
    copy.git("update-index", "--assume-unchanged", "-z", "--stdin", stdin=names)
    try:
        return take_snapshot(copy).tree
    finally:
        copy.git("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=names)


def _bring_back(source: Path, target: Path) -> None:
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    if source.is_file() or source.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
