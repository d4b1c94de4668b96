"""`dw start --worktree`: opens an item in a worktree and on a branch of its own."""

import os

from donewell.flow.items import open_item
from donewell.flow.messages import type_of_ask
from donewell.flow.parallel.backlog import reservation_named
from donewell.flow.parallel.numbering import Numbers, numbers_locked
from donewell.flow.stages import Stage
from donewell.flow.starting import start
from donewell.flow.steps import Step, next_step
from donewell.flow.work import checked_text
from donewell.flow.worktrees import add_worktree, free_name, items_in_flight, remove_worktree
from donewell.gate.subject import NotSetUp
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.repo import Repo


def start_aside(
    repo: Repo,
    ask: str,
    *,
    folder: str = "",
    tier: int = 0,
    only: Stage | None = None,
    output: str = "md",
    title: str = "",
) -> tuple[Repo, Step]:
    ask = checked_text(ask, "the ask")
    held = reservation_named(repo, ask)
    for root, item in items_in_flight(repo):
        if item.id == held.item if held else (item.started.ask, item.started.only) == (ask, only):
            return Repo.around(root), next_step(Repo.around(root), item)
    # The commits of an item that is open here are not yet anything to build on.
    here = open_item(repo)
    at = (here and here.started.base.commit) or "HEAD"
    with numbers_locked(repo):  # git, too, makes one worktree at a time
        name = held.item if held else Numbers(repo).reserve(ask, title)
        prefix = f"{type_of_ask(held.ask if held else ask)}/"
        prefix = prefix.replace("/", "-") if repo.resolve(f"refs/heads/{prefix[:-1]}") else prefix
        place = free_name(repo, name, prefix)
        worktree = add_worktree(repo, place, branch=prefix + place, at=at)
    try:
        folder = folder if os.path.isdir(os.path.join(worktree.root, folder)) else ""
        return worktree, start(
            worktree, name, folder=folder, tier=tier, only=only, output=output, title=title
        )
    except DwError as error:
        if not open_item(worktree):
            remove_worktree(repo, worktree)
            repo.git("branch", "--delete", "--force", prefix + place)
        if isinstance(error, NotSetUp):
            raise DwError(
                f"a worktree holds only what is committed, and no {CONFIG_NAME} is. "
                "Commit the one that `dw init` writes."
            ) from None
        raise
