"""Finds a repository's worktrees from git's own files. Hooks load this, so it imports little."""

import os

from donewell.project.repo import Repo

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from donewell.flow.item import Item


def main_checkout(repo: Repo) -> Repo | None:
    """None for the worktrees of a bare repository."""
    if repo.git_dir == repo.common_dir:
        return repo
    root, name = os.path.split(repo.common_dir)
    return Repo(root, repo.common_dir, repo.common_dir) if name == ".git" else None


def worktrees_of(repo: Repo) -> list[Repo]:
    """Every linked worktree that still exists. It is found from git's side, never through its own `.git`."""
    found = []
    for name in names_in(os.path.join(repo.common_dir, "worktrees")):
        git_dir = os.path.join(repo.common_dir, "worktrees", name)
        try:
            with open(os.path.join(git_dir, "gitdir"), "rb") as pointer:
                root = os.path.dirname(os.path.join(git_dir, os.fsdecode(pointer.read()).rstrip("\n")))
        except OSError:
            continue  # git is making or removing it
        if os.path.isdir(root):
            found.append(Repo(os.path.realpath(root), git_dir, repo.common_dir))
    return found


def all_checkouts(repo: Repo) -> list[Repo]:
    return [*filter(None, [main_checkout(repo)]), *worktrees_of(repo)]


def backlog_holders(repo: Repo) -> list[Repo]:
    """The checkout whose backlog all worktrees share, then this one."""
    main = main_checkout(repo)
    return [main, repo] if main and main.root != repo.root else [repo]


def has_items(checkout: Repo) -> bool:
    """Open or paused ones."""
    return os.path.exists(checkout.local_state("item")) or bool(names_in(checkout.local_state("paused")))


def item_open_in(repo: Repo) -> "Item | None":
    if not os.path.exists(repo.local_state("item")):
        return None  # loading the step machine takes a tenth of a command's budget
    from donewell.flow.items import open_item

    return open_item(repo)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
