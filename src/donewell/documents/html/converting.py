"""Moves a document between its two formats. It has one at a time, and the same digest in both."""

import os

from donewell.documents.model import Document
from donewell.documents.paths import is_page, on_disk, stem
from donewell.documents.reading import parse_document, read_document, read_text
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.repo import Repo

BACKUP_SUFFIX = ".orig"


def to_html(repo: Repo | None, path: str) -> str:
    """Replace a draft with its page, or draw a page again. Returns the page's path."""
    document = read_document(repo, path)
    target = document.path if is_page(document.path) else f"{stem(document.path)}.html"
    if target != document.path:
        _refuse_another_format(repo, document)
    _replace(repo, document, target, _page(document))
    return target


def to_markdown(repo: Repo | None, path: str) -> str:
    """Replace a page with its draft, which says that it is to become a page again. Returns its path."""
    from donewell.documents.editing import with_fields

    document = read_document(repo, path)
    if not is_page(document.path):
        return document.path
    target = f"{stem(document.path)}.md"
    _replace(repo, document, target, with_fields(document, {"output": "html"}))
    return target


def preview(repo: Repo | None, path: str, destination: str) -> None:
    """Write a page to look at, and leave the document alone. `destination` counts from the current folder."""
    from donewell.documents.html.source import is_as_drawn

    document = read_document(repo, path)
    if not is_page(destination):
        raise DwError(f"{destination} is not the name of a page. End it with .html.")
    if stem(os.path.realpath(destination)) == stem(os.path.realpath(on_disk(repo, document.path))):
        raise DwError(f"{destination} would be a second form of the document. Choose another name or folder.")
    if os.path.exists(destination) and not is_as_drawn(read_text(None, destination)):
        raise DwError(f"{destination} exists, and is not a page as `dw render` left it. Choose another name.")
    write_atomic(os.path.abspath(destination), _page(document).encode())


def _page(document: Document) -> str:
    from donewell.documents.html.render import render_page

    return render_page(document)


def _refuse_another_format(repo: Repo | None, draft: Document) -> None:
    if draft.kind in ("solution", "research"):
        reason = "learnings and research stay Markdown, so that they can be searched and added to"
    elif repo and draft.field("output").lower() != "html" and repo.resolve(f"HEAD:{draft.path}"):
        reason = f"{draft.path} was committed as Markdown, and a document keeps its first format"
    else:
        return
    raise DwError(f"{reason}. For a copy to look at, add `--to PAGE.html`.")


def _replace(repo: Repo | None, document: Document, target: str, text: str) -> None:
    from donewell.documents.html.source import is_as_drawn

    old, new = on_disk(repo, document.path), on_disk(repo, target)
    if target != document.path and os.path.lexists(new):
        raise DwError(f"both {document.path} and {target} exist. Delete the one that you do not want.")
    if parse_document(target, text).digest != document.digest:
        raise DwError(f"{document.path} would not read the same as {target}. `dw check` shows what to fix.")
    # Markdown cannot hold all that someone may have put into a page by hand.
    if is_page(document.path) and not is_as_drawn(page := read_text(repo, document.path)):
        if os.path.lexists(old + BACKUP_SUFFIX):
            raise DwError(f"{document.path}{BACKUP_SUFFIX} is in the way of a backup. Move or delete it.")
        write_atomic(os.path.abspath(old + BACKUP_SUFFIX), page.encode())
    write_atomic(os.path.abspath(new), text.encode())
    if target != document.path:
        os.remove(old)
