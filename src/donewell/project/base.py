"""Chooses what a change is measured from."""

import os

import msgspec

from donewell.project.ci import ci_target
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Base(msgspec.Struct, frozen=True):
    tree: str
    label: str  # for people: what it is, and why it was chosen
    # For a base that holds uncommitted work: the committed tree whose config applies, if it has one.
    policy_tree: str | None = None
    commit: str | None = None


def in_ci() -> bool:
    return any(os.environ.get(name) == "true" for name in ("GITHUB_ACTIONS", "GITLAB_CI"))


def choose_base(
    repo: Repo, snapshot: Snapshot, *, given: str | None = None, pinned: Base | None = None
) -> Base:
    if given:
        if not (commit := repo.resolve(f"{given}^{{commit}}")):
            raise DwError(f"--base {given} names no commit here. Check the name, or fetch it first.")
        return _fork_point(repo, snapshot, commit, f"--base {given}") or _at(repo, commit, f"--base {given}")
    if target := _ci_target(repo, snapshot):
        return target
    if pinned:
        return pinned
    if not snapshot.head:
        return Base(repo.empty_tree(), "nothing (there are no commits yet)")
    if merging := _merge_in_progress(repo):
        return merging
    name, refs = default_branch(repo)
    if name == snapshot.branch:
        refs = [snapshot.upstream] if snapshot.upstream else []
    if refs and (fork := repo.git_or_none("merge-base", snapshot.head, *refs)):
        return _at(repo, fork, f"merge-base with {snapshot.upstream if name == snapshot.branch else name}")
    if refs and _is_shallow(repo):
        return _at(repo, snapshot.head, f"HEAD; this shallow clone lacks the merge-base with {name}")
    return _at(repo, snapshot.head, "HEAD")


def _at(repo: Repo, commit: str, why: str) -> Base:
    return Base(repo.tree_of(commit), f"{commit[:10]} ({why})", commit=commit)


def _fork_point(repo: Repo, snapshot: Snapshot, other: str, why: str) -> Base | None:
    fork = snapshot.head and repo.git_or_none("merge-base", snapshot.head, other)
    return _at(repo, fork, why) if fork else None


def _ci_target(repo: Repo, snapshot: Snapshot) -> Base | None:
    if not (target := ci_target()):
        return None
    if not target.revisions:
        return Base(repo.empty_tree(), "nothing (this is the first push)")
    for revision in target.revisions:
        if base := _fork_point(repo, snapshot, revision, target.name):
            if target.head and repo.run("merge-base", "--is-ancestor", target.head, "HEAD").returncode:
                raise DwError(
                    f"this checkout lacks the pull request's head, {target.head[:10]}, so there is nothing "
                    "to judge. Run on the `pull_request` event, with the full history (`fetch-depth: 0`)."
                )
            return base
    # Falling back to HEAD would call every failure debt, and pass.
    raise DwError(
        f"this clone lacks the merge-base with {target.name}. "
        "Fetch the full history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), or give --base."
    )


def _merge_in_progress(repo: Repo) -> Base | None:
    """While the default branch is being merged in, what it brings is not part of the change."""
    if repo.operation_in_progress() != "merge":
        return None
    name, refs = default_branch(repo)
    fork = refs and repo.git_or_none("merge-base", "MERGE_HEAD", *refs)
    if fork and repo.run("merge-base", "--is-ancestor", fork, "HEAD").returncode:
        return _at(repo, fork, f"{name}, which is being merged in")
    return None


def default_branch(repo: Repo) -> tuple[str, list[str]]:
    """Its name, and those of its refs that exist: the remote's and the local one."""
    usual = [f"refs/{place}/{name}" for name in _USUAL_DEFAULTS for place in ("remotes/origin", "heads")]
    columns = "--format=%(refname) %(symref) %(objectname) %(tree)"
    listed = repo.git("for-each-ref", columns, "refs/remotes/origin/HEAD", *usual)
    rows = [row.split(" ") for row in listed.split("\n") if row]
    existing = {ref: target for ref, target, _, _ in rows}
    # The base is often one of these commits.
    repo.known_trees.update({commit: tree for _, _, commit, tree in rows if tree})
    if declared := existing.get("refs/remotes/origin/HEAD"):
        name = declared.removeprefix("refs/remotes/origin/")
        return name, [declared, *([f"refs/heads/{name}"] if f"refs/heads/{name}" in existing else [])]
    for name in _USUAL_DEFAULTS:
        if refs := [ref for ref in (f"refs/remotes/origin/{name}", f"refs/heads/{name}") if ref in existing]:
            return name, refs
    return "", []


def _is_shallow(repo: Repo) -> bool:
    return os.path.exists(os.path.join(repo.common_dir, "shallow"))
