"""Commits one exact tree, with the person's git hooks, and leaves what they had staged as it is."""

import os

from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.trees import keep, take_files, transplant

_MOST_REFRESHED_BY_NAME = 20  # git holds each name against every file, so more cost as much as all


def commit_tree(repo: Repo, tree: str, message: str, parent: str | None) -> str:
    """Returns why there is no commit, or nothing. `parent` is HEAD. Call `bring_index_along` next."""
    from donewell.project.secrets import scrub

    with PrivateIndex(repo, tree) as index:
        ran = repo.run("commit", "--cleanup=whitespace", "--file=-", stdin=message.encode(), index=index.path)
    if ran.returncode:
        said = (ran.stdout + ran.stderr).decode(errors="replace")
        return f"git refused the commit:\n{scrub(said).strip()[-1500:]}"
    made, made_tree = repo.commit_and_tree("HEAD")
    if made_tree == tree:
        return ""
    ref = keep(repo, "recovery/rewritten-by-hook", made)
    back = ["HEAD", parent] if parent else ["-d", "HEAD"]
    repo.git("update-ref", "-m", "dw: not what was approved", *back, made)
    rewritten = listing(Change(repo, tree, made_tree).paths)
    return f"A git hook rewrote {rewritten}, which the person had not approved. That commit is now {ref}."


def bring_index_along(repo: Repo, parent_tree: str, tree: str) -> None:
    """Otherwise git would show the commit as undone. Safe to repeat."""
    with PrivateIndex(repo) as copy:
        staged = copy.write_tree()
    wanted, clashes = transplant(repo, before=parent_tree, after=tree, onto=staged)
    if clashes:
        keep(repo, "recovery/staged", staged)
        wanted = take_files(repo, clashes, source=tree, onto=wanted)
    _stage(repo, Change(repo, staged, wanted, renames=False))


def _stage(repo: Repo, change: Change) -> None:
    """Removals come first, so that a file can replace a folder."""
    entries = [file.new for file in change.files if file.new]
    rows = [f"0 {'0' * len(change.tree)}\t{file.path}\0" for file in change.files if not file.new]
    rows += [f"{entry.mode} {entry.blob}\t{entry.path}\0" for entry in entries]
    repo.git("update-index", "--replace", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
    # The new rows lack their files' times, by which git knows that they are unchanged.
    if 0 < len(entries) <= _MOST_REFRESHED_BY_NAME:
        repo.run("--literal-pathspecs", "add", "--refresh", "--", *(entry.path for entry in entries))
    else:
        repo.run("update-index", "-q", "--refresh")


def refuse_during_git_operation(repo: Repo) -> None:
    if operation := repo.operation_in_progress():
        raise DwError(
            f"a {operation} is in progress. Finish it, or run `git {operation} --abort`, then try again."
        )
