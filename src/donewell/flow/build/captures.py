"""Keeps pictures and DOM dumps out of the commits, unless a report cites them."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

from donewell.documents.paths import present_form
from donewell.documents.reading import read_document
from donewell.flow.build.papers import Papers
from donewell.project.files import write_atomic
from donewell.project.repo import Repo

_IGNORE = ".gitignore"


def hide_uncited(repo: Repo, papers: Papers) -> None:
    """They stay in place for the designer to look at, where git does not see them."""
    if folder := _folder(repo, papers):
        names = [_IGNORE, *_uncited(repo, papers, folder)]
        rows = ("/" + re.sub(r"([][\\*? ])", r"\\\1", name) + "\n" for name in names)
        write_atomic(folder / _IGNORE, os.fsencode("".join(rows)))


def put_away_uncited(repo: Repo, papers: Papers, tree: str) -> None:
    """Once nobody will look at them. Git's own folder holds the latest lot. What is in `tree` stays."""
    if not (folder := _folder(repo, papers)):
        return
    kept = set(repo.git_list("ls-tree", "-r", "-z", "--name-only", tree, "--", papers.evidence))
    names = [name for name in _uncited(repo, papers, folder) if f"{papers.evidence}/{name}" not in kept]
    store = Path(repo.local_state("captures"))
    if names:
        shutil.rmtree(store, ignore_errors=True)
    for name in names:
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / name, store / name)
    (folder / _IGNORE).unlink(missing_ok=True)
    for inner in sorted(folder.rglob("*"), reverse=True):
        if inner.is_dir() and not inner.is_symlink() and not any(inner.iterdir()):
            inner.rmdir()


def _folder(repo: Repo, papers: Papers) -> Path | None:
    """Never through a link, which could lead to anyone's files."""
    folder = Path(repo.root, papers.evidence)
    return folder if folder.is_dir() and repo.relative(folder) == papers.evidence else None


def _uncited(repo: Repo, papers: Papers, folder: Path) -> list[str]:
    """A report cites a file by its path from the folder, or by a name that no other has."""
    paths = (papers.test_plan, papers.defects, papers.design_review)
    reports = "\n".join(read_document(repo, path).text for path in paths if present_form(repo, path))
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / _IGNORE]
    namesakes = Counter(file.name for file in files)

    def is_cited(file: Path) -> bool:
        name = file.name if namesakes[file.name] == 1 else file.relative_to(folder).as_posix()
        return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", reports))

    return [file.relative_to(folder).as_posix() for file in files if not is_cited(file)]
