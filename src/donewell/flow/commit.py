"""Commits exactly what the person approved, with their git hooks, and leaves their own work as it is."""

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.ownership import tree_to_commit
from donewell.flow.work import refuse_during_git_operation
from donewell.project.change import Change
from donewell.project.findings import listing
from donewell.project.index import PrivateIndex
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.snapshot import Snapshot
from donewell.project.trees import edit_tree, index_rows, keep, transplant


def commit(repo: Repo, item: Item, snapshot: Snapshot) -> bool:
    """Safe to run again after a kill at any point. On a refusal, the item's note says why."""
    assert item.gated
    refuse_during_git_operation(repo)
    parent_tree = repo.tree_of(snapshot.head)
    tree, entangled = tree_to_commit(repo, item, snapshot.tree, parent_tree, item.gated.persons_files)
    if entangled:
        record(
            repo, item, events.Reopened("change", f"HEAD has moved, and now clashes in {listing(entangled)}.")
        )
        return False
    if tree != parent_tree:
        record(repo, item, events.Committing(parent_tree, tree))
        if reason := _git_commit(repo, tree, _full_message(item.gated), snapshot.head):
            record(repo, item, events.Refused(scrub(reason)))
            return False
    if item.committing and item.committing.tree == tree:
        _bring_index_along(repo, item.committing)
    record(repo, item, events.Committed(repo.git("rev-parse", "HEAD")))
    repo.git("update-ref", "-d", f"refs/donewell/items/{item.id}")
    return True


def _full_message(gated: events.Gated) -> str:
    trailer = f"\n\nGate: incomplete ({', '.join(gated.unchecked)})" if gated.verdict == "incomplete" else ""
    return f"{gated.message}{trailer}\n"


def _git_commit(repo: Repo, tree: str, message: str, parent: str | None) -> str:
    """Returns why there is no commit, or nothing."""
    with PrivateIndex(repo, tree) as index:
        ran = repo.run("commit", "--cleanup=whitespace", "--file=-", stdin=message.encode(), index=index.path)
    if ran.returncode:
        return (
            "git refused the commit:\n" + (ran.stdout + ran.stderr).decode(errors="replace").strip()[-1500:]
        )
    made = repo.git("rev-parse", "HEAD")
    if repo.tree_of(made) == tree:
        return ""
    ref = keep(repo, "recovery/rewritten-by-hook", made)
    repo.git(
        "update-ref",
        "-m",
        "dw: not what was approved",
        *(["HEAD", parent] if parent else ["-d", "HEAD"]),
        made,
    )
    rewritten = listing(Change(repo, tree, repo.tree_of(made)).paths)
    return f"A git hook rewrote {rewritten}, which the person had not approved. That commit is now {ref}."


def _bring_index_along(repo: Repo, committed: events.Committing) -> None:
    """Otherwise git would show the commit as undone. What the person had staged stays staged."""
    with PrivateIndex(repo) as copy:
        staged = copy.write_tree()
    wanted, clashes = transplant(repo, before=committed.parent_tree, after=committed.tree, onto=staged)
    if clashes:
        keep(repo, "recovery/staged", staged)
        files = Change(repo, wanted, committed.tree, renames=False).files
        wanted = edit_tree(repo, wanted, {file.path: file.new for file in files if file.path in clashes})
    edits = {file.path: file.new for file in Change(repo, staged, wanted, renames=False).files}
    repo.git("update-index", "--replace", "-z", "--index-info", stdin=index_rows(repo, wanted, edits))
    repo.run("update-index", "-q", "--refresh")
