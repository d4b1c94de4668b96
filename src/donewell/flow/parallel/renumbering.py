"""Gives an item a new number, after two clones have used the same one."""

import os
import re
from pathlib import Path

from donewell.flow.checkouts import all_checkouts
from donewell.flow.parallel.numbering import Numbers, Renumbered, numbers_locked
from donewell.flow.worktrees import items_in_flight
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.findings import listing
from donewell.project.repo import Repo


def renumber(repo: Repo, old: str) -> tuple[str, list[str]]:
    """Returns the new name, and the files that were edited or moved. Safe to run again after a kill."""
    with numbers_locked(repo):
        numbers = Numbers(repo)
        known = {*numbers.places, *numbers.started, *numbers.renamed}
        if old not in known:
            near = sorted(item for item in known if item.startswith(old))
            hint = (
                f"Give its whole name: {listing(near)}."
                if near
                else "`dw backlog list` names those that clash."
            )
            raise DwError(f"there is no item {old}. {hint}")
        if any(item.id == old for _, item in items_in_flight(repo)):
            raise DwError(
                f"{old} is in flight, and its approvals are bound to its documents as they are. "
                "Finish it, and renumber it before it is merged."
            )
        longer = "".join(
            f"(?!{re.escape(item[len(old) :])})" for item in known - {old} if item.startswith(f"{old}-")
        )
        name = re.compile(rf"(?<![A-Za-z0-9]){re.escape(old)}(?![A-Za-z0-9]){longer}".encode())
        edited, moved = _files_naming(repo, old, name)
        if not edited and not moved:
            raise DwError(f"no file here names {old}. Switch to the branch that has its documents.")
        if not (new := numbers.renamed.get(old)):
            new = f"{numbers.next_number():03}-{old.partition('-')[2]}"
            numbers.write(Renumbered(old, new))
        for path in edited:
            _replace_in(Path(repo.root, path), name, new)
        for path in moved:
            os.renames(
                Path(repo.root, path), Path(repo.root, os.fsdecode(name.sub(new.encode(), os.fsencode(path))))
            )
        _move_journal(repo, old, new)
    return new, sorted({*edited, *moved})


def _files_naming(repo: Repo, old: str, name: re.Pattern[bytes]) -> tuple[list[str], list[str]]:
    """In their text, and in their path."""
    found = repo.run("grep", "-lzIF", "--untracked", "--no-recurse-submodules", "-e", old).stdout
    files = {path: Path(repo.root, path) for path in os.fsdecode(found).split("\0")[:-1]}
    edited = [
        path for path, file in files.items() if not file.is_symlink() and name.search(file.read_bytes())
    ]
    paths = set(
        repo.git_list("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", f"*{old}*")
    )
    return edited, [
        path for path in paths if name.search(os.fsencode(path)) and os.path.lexists(Path(repo.root, path))
    ]


def _replace_in(file: Path, name: re.Pattern[bytes], new: str) -> None:
    mode = file.stat().st_mode
    write_atomic(file, name.sub(new.encode(), file.read_bytes()))
    file.chmod(mode)


def _move_journal(repo: Repo, old: str, new: str) -> None:
    """Its documents have moved. Its branch keeps its name."""
    journal = Path(repo.shared_state("items", f"{old}.jsonl"))
    if not journal.exists():
        return
    text = re.sub(rf"(docs/[\w/-]*){re.escape(old)}\b", rf"\g<1>{new}", journal.read_text("utf-8"))
    write_atomic(journal.with_name(f"{new}.jsonl"), text.encode())
    for pointer in (Path(checkout.local_state("latest-item")) for checkout in all_checkouts(repo)):
        if pointer.exists() and pointer.read_text("ascii") == old:
            write_atomic(pointer, new.encode())
    journal.unlink()
