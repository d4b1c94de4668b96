"""Writes the status page where it can neither destroy a file nor become part of a change."""

import re
from pathlib import Path

from donewell.flow.status.board import Board
from donewell.flow.status.page import MARK, status_page
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.repo import Repo

_BYTES_BEFORE_THE_BODY = 200_000


def save_page(board: Board, name: str) -> Path:
    path = Path(name).expanduser().resolve()
    if path.suffix.lower() not in (".html", ".htm") or "\n" in str(path) or path.is_dir():
        raise DwError(f"`{name}` is no name for a page. Give a file that ends in .html.")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(_BYTES_BEFORE_THE_BODY)
        if start and MARK.encode() not in start:
            raise DwError(f"{name} exists and is not a status page, so it is left alone. Give another name.")
    content = status_page(board).encode()
    # A new file would change the tree that the gate judged, and would be committed with the work.
    if checkout := Repo.find(path.parent):
        checkout.exclude("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", checkout.relative(path)))
    write_atomic(path, content)
    return path
