"""Starts a research document out of git's sight, and appends follow-ups to it."""

import datetime
import os

from donewell.documents.clauses import without_secrets
from donewell.documents.editing import rewrite, with_fields
from donewell.documents.model import Document
from donewell.documents.paths import FOLDERS, is_page
from donewell.documents.reading import read_document
from donewell.project.errors import DwError
from donewell.project.repo import Repo

FOLDER = FOLDERS["research"]
_TO_FILL = "[TODO: the answer first, then its evidence, each claim with its citation]"


def prepare_research(repo: Repo, question: str) -> dict[str, str | list[str]]:
    """Have git ignore the folder, and return the facts that the template asks for."""
    _keep_out_of_git(repo)
    return {
        "question": question,
        "repository": os.path.basename(repo.root),
        "branch": repo.git("branch", "--show-current"),
        "commit": repo.resolve("HEAD") or "",
        "now": _now(),
    }


def read_research(repo: Repo, path: str) -> Document:
    document = read_document(repo, path)
    if document.kind != "research" or is_page(document.path):
        raise DwError(f"{path} is not research in Markdown. Start some with `dw new research TITLE`.")
    return document


def add_follow_up(repo: Repo, path: str, question: str) -> str:
    """Append a section to fill in, and return its heading."""
    if not (question := " ".join(without_secrets(question).split())):
        raise DwError("a follow-up needs its question.")
    document, now = read_research(repo, path), _now()
    heading = f"## Follow-up, {now}"
    at_commit = f"\n\nAsked at commit {head[:10]}." if (head := repo.resolve("HEAD")) else ""
    text = with_fields(document, {"last_updated": now}).rstrip()
    rewrite(
        repo, document.path, f"{text}\n\n{heading}\n\n**Question:** {question}{at_commit}\n\n{_TO_FILL}\n"
    )
    return heading


def _keep_out_of_git(repo: Repo) -> None:
    if repo.run("check-ignore", "--quiet", "--no-index", f"{FOLDER}/new-research.md").returncode:
        repo.exclude(f"/{FOLDER}/")


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")
