"""Commits one exact tree, with the person's git hooks, and leaves what they had staged as it is."""

from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.trees import edit_tree, index_rows, keep, transplant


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
        files = Change(repo, wanted, tree, renames=False).files
        wanted = edit_tree(repo, wanted, {file.path: file.new for file in files if file.path in clashes})
    edits = {file.path: file.new for file in Change(repo, staged, wanted, renames=False).files}
    repo.git("update-index", "--replace", "-z", "--index-info", stdin=index_rows(repo, wanted, edits))
    repo.run("update-index", "-q", "--refresh")


def refuse_during_git_operation(repo: Repo) -> None:
    if operation := repo.operation_in_progress():
        raise DwError(
            f"a {operation} is in progress. Finish it, or run `git {operation} --abort`, then try again."
        )
