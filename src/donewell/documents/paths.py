"""Where documents live, and what a path says about one."""

import os
import re

from donewell.project.repo import Repo

FOLDERS = {
    "brainstorm": "docs/brainstorms",
    "plan": "docs/plans",
    "research": "docs/research",
    "solution": "docs/solutions",
    "adr": "docs/adr",
    "defects": "docs/qa/defects",
    "requirements": "docs/specs",
    "requirement": "docs/specs",
    "technical": "docs/specs",
    "testing": "docs/specs",
}
SUFFIXES = (".md", ".html")
_SPEC_FILES = {
    "requirements": "requirements",
    "technical": "technical",
    "testing": "testing",
    r"fr-?\d+.*": "requirement",
    r"adr\b.*": "adr",
}


def kind_by_folder(path: str) -> str | None:
    path = "/" + path.replace(os.sep, "/").lower()
    if re.search(r"/docs/specs/[^/]+/", path):
        return _spec_kind(stem(os.path.basename(path)))
    if stem(os.path.basename(path)) in ("readme", "index"):
        return None
    return next(
        (k for k, folder in FOLDERS.items() if f"/{folder}/" in path and folder != "docs/specs"), None
    )


def kind_by_name(path: str) -> str | None:
    name = stem(os.path.basename(path)).lower()
    ending = re.search(r"(?:^|[-_. ])(brainstorm|plan|research)$", name)
    return ending[1] if ending else _spec_kind(name)


def _spec_kind(name: str) -> str | None:
    return next((kind for pattern, kind in _SPEC_FILES.items() if re.fullmatch(pattern, name)), None)


def stem(path: str) -> str:
    """What the Markdown and HTML forms of a document have in common."""
    return os.path.splitext(path)[0]


def is_page(path: str) -> bool:
    return path.lower().endswith((".html", ".htm"))


def on_disk(repo: Repo | None, path: str) -> str:
    """Outside a repository, a path counts from the current folder."""
    return os.path.join(repo.root, path) if repo else path


def present_form(repo: Repo | None, path: str) -> str | None:
    """The path itself, or that of the document's other format, whichever exists."""
    others = [stem(path) + suffix for suffix in SUFFIXES] if path.endswith(SUFFIXES) else []
    return next((form for form in (path, *others) if os.path.exists(on_disk(repo, form))), None)


def follow(repo: Repo | None, source: str, target: str) -> str | None:
    """Where a link in `source` leads: beside it, else from a folder above it, such as the root."""
    folder = os.path.dirname(source if repo else os.path.abspath(source))
    while True:
        path = os.path.normpath(os.path.join(folder, target.lstrip("/"))).replace(os.sep, "/")
        if found := present_form(repo, path):
            return found
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def documents_in(repo: Repo | None, folder: str) -> list[str]:
    place = on_disk(repo, folder) or "."
    names = sorted(os.listdir(place)) if os.path.isdir(place) else []
    return [f"{folder}/{name}" if folder else name for name in names if name.endswith(SUFFIXES)]
