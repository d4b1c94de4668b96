"""Finds the recent documents on a topic."""

import datetime
import os
import re

from donewell.documents.paths import FOLDERS, kind_by_folder, on_disk, stem
from donewell.documents.text import words
from donewell.project.errors import DwError
from donewell.project.repo import Repo

# Words that any ask may have, whatever it is about.
_COMMON = """a about add after all allow also an and any are as at be brainstorm but by can change create
do does feat feature fix for from get have how i if implement implementation improve in into is it its let
make me my need new not of on or our plan please refactor research should so support that the their them then
there this to up update use user want we what when where which why will with work would you"""


def recent_documents(repo: Repo, kind: str, topic: str, days: int = 14) -> list[str]:
    """Best match first. A match shares a good part of its words with the topic, not one by chance."""
    from donewell.documents.reading import read_document

    wanted = _terms(topic)
    since = datetime.date.today() - datetime.timedelta(days=days)
    ranked = []
    for path in _paths(repo, kind):
        if named_date(path) and named_date(path) < since.isoformat():
            continue
        try:
            document = read_document(repo, path)
        except DwError:
            continue  # `dw check` says why; one bad file must not hide the others
        written = named_date(path) or document.field("date")[:10] or _modified(repo, path)
        title = _terms(document.title or os.path.basename(stem(path)))
        about = " ".join(str(document.front.get(key, "")) for key in ("topic", "tags", "ask", "question"))
        shared = wanted & (title | _terms(about))
        if written >= since.isoformat() and shared and 3 * len(shared) > min(len(wanted), len(title)):
            score = 2 * len(wanted & title) + 2 * len(shared) + len(wanted & _terms(document.text))
            ranked.append((score, written, path))
    return [path for *_, path in sorted(ranked, reverse=True)]


def _paths(repo: Repo, kind: str) -> list[str]:
    if kind not in FOLDERS:
        raise DwError(f"there is no kind of document `{kind}`. Choose from {', '.join(FOLDERS)}.")
    found = [
        f"{repo.relative(folder)}/{name}"
        for folder, _, names in os.walk(on_disk(repo, FOLDERS[kind]))
        for name in names
        if name.endswith((".md", ".html"))
    ]
    return [path for path in found if kind_by_folder(path) == kind]


def named_date(path: str) -> str:
    dated = re.match(r"\d{4}-\d\d-\d\d", os.path.basename(path))
    return dated[0] if dated else ""


def _modified(repo: Repo, path: str) -> str:
    return datetime.date.fromtimestamp(os.path.getmtime(on_disk(repo, path))).isoformat()


def _terms(text: str) -> set[str]:
    common = _COMMON.split()
    kept = {word for word in set(words(text).split()) if word not in common and not word.isdigit()}
    return {re.sub(r"(?<=\w{3})(ies|ied|ing|ers?|ed|es|[sey])$", "", word) for word in kept} - {*common}
