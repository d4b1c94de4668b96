"""Commits one exact tree, with the person's git hooks, and leaves what they had staged as it is."""

import os
from subprocess import CompletedProcess

from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.trees import keep, take_files, transplant

_MOST_REFRESHED_BY_NAME = 20  # git holds each name against every file, so more cost as much as all
_SETTINGS_THAT_RUN_TOOLS = r"^(core\.hookspath|hook\..*|commit\.gpgsign)$"
_SWITCHED_OFF = {f"core.hookspath {os.devnull}", "commit.gpgsign false"}


def commit_tree(repo: Repo, tree: str, message: str, parent: str | None) -> str:
    """Returns why there is no commit, or nothing. `parent` is HEAD. Call `bring_index_along` next."""
    commit = _commit_with_tools if _runs_tools_on_commit(repo) else _commit_directly
    return commit(repo, tree, message, parent)


def _runs_tools_on_commit(repo: Repo) -> bool:
    """Whether a hook or a signer may be set up. In doubt, one is."""
    settings = repo.git_or_none("config", "--get-regexp", _SETTINGS_THAT_RUN_TOOLS) or ""
    folder = os.path.join(repo.common_dir, "hooks")
    hooks = (
        [name for name in os.listdir(folder) if not name.endswith(".sample")] if os.path.isdir(folder) else []
    )
    return bool(hooks or set(settings.splitlines()) - _SWITCHED_OFF)


def _commit_directly(repo: Repo, tree: str, message: str, parent: str | None) -> str:
    """Only hooks need an index, which costs `git commit` a look at every file."""
    cleaned = repo.git_bytes("stripspace", stdin=message.encode())
    made = repo.run("commit-tree", tree, *(["-p", parent] if parent else []), stdin=cleaned)
    if made.returncode:
        return _refusal(made)
    subject = os.fsdecode(cleaned).partition("\n")[0]
    moved = repo.run(
        "update-ref", "-m", f"commit: {subject}", "HEAD", made.stdout.decode().strip(), parent or ""
    )
    return _refusal(moved) if moved.returncode else ""


def _commit_with_tools(repo: Repo, tree: str, message: str, parent: str | None) -> str:
    with PrivateIndex(repo, tree) as index:
        ran = repo.run("commit", "--cleanup=whitespace", "--file=-", stdin=message.encode(), index=index.path)
    if ran.returncode:
        return _refusal(ran)
    made, made_tree = repo.commit_and_tree("HEAD")
    if made_tree == tree:
        return ""
    ref = keep(repo, "recovery/rewritten-by-hook", made)
    back = ["HEAD", parent] if parent else ["-d", "HEAD"]
    repo.git("update-ref", "-m", "dw: not what was approved", *back, made)
    rewritten = listing(Change(repo, tree, made_tree).paths)
    return f"A git hook rewrote {rewritten}, which the person had not approved. That commit is now {ref}."


def _refusal(ran: CompletedProcess[bytes]) -> str:
    from donewell.project.secrets import scrub

    said = (ran.stdout + ran.stderr).decode(errors="replace")
    return f"git refused the commit:\n{scrub(said).strip()[-1500:]}"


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
