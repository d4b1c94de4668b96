"""Keeps what a pull, a rebase or another branch brings out of an item's change. A build has its survey."""

import os

from donewell.flow import events
from donewell.flow.checkouts import names_in
from donewell.flow.item import Item
from donewell.flow.items import load_item, record
from donewell.project.base import default_branch
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.project.trees import lacking, transplant


def follow_head(repo: Repo, item: Item, snapshot: Snapshot) -> None:
    """A file in a commit that may be the item's own is left alone, so committing hides nothing."""
    if not item.head or not snapshot.head or not repo.resolve(f"{item.head}^{{commit}}"):
        return
    before, after = repo.tree_of(item.head), repo.tree_of(snapshot.head)
    # `git reset` moves HEAD and leaves the files behind.
    skipped, unclear = lacking(repo, before=before, after=after, tree=snapshot.tree)
    if repo.git_or_none("merge-base", item.head, snapshot.head) == snapshot.head:
        skipped |= unclear
    own = _own_commits(repo, item, snapshot)
    skipped |= _files_in(repo, own)
    tree, _ = transplant(repo, before=before, after=after, onto=item.base.tree, skip=skipped)
    has_commits = own or item.head != item.base.commit
    record(
        repo, item, events.BaseMoved(tree, head=snapshot.head, commit=None if has_commits else snapshot.head)
    )


def _own_commits(repo: Repo, item: Item, snapshot: Snapshot) -> set[str]:
    """Made since the item began: not on the branch that it forks from, nor by a teammate or another item."""
    name, refs = default_branch(repo)
    new = ["HEAD", f"^{item.head}"]
    if name not in (snapshot.branch, item.started.branch):
        new += [f"^{ref}" for ref in refs]
    unpushed = set(repo.git("rev-list", *new, "--not", "--remotes", "--").split())
    identity = repo.git_or_none("var", "GIT_COMMITTER_IDENT") or ""
    log = repo.git_list("log", "-z", "--no-show-signature", "--format=%H %ct <%ce>", *new, "--")
    own = {
        commit
        for commit, made, committer in (row.split(" ", 2) for row in log)
        if int(made) >= item.started.at and (commit in unpushed or committer in identity)
    }
    return own and own - _commits_of_other_items(repo, item)


def _commits_of_other_items(repo: Repo, item: Item) -> set[str]:
    folder = repo.shared_state("items")
    recent = (n for n in names_in(folder) if os.path.getmtime(os.path.join(folder, n)) >= item.started.at)
    others = filter(None, (load_item(repo, name.removesuffix(".jsonl")) for name in recent))
    return {
        other.ending.commit
        for other in others
        if other.committing and isinstance(other.ending, events.Committed)
    }


def _files_in(repo: Repo, commits: set[str]) -> set[str]:
    """Of a merge, those that neither parent has in that form."""
    listed = repo.git(
        *("diff-tree", "--stdin", "-r", "-c", "--root", "--no-commit-id", "--name-only", "-z"),
        stdin="".join(f"{commit}\n" for commit in commits).encode(),
    )
    return set(listed.split("\0")) - {""}
