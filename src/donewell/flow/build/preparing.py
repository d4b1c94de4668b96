"""Between the approval and the first unit: reads the units, makes a branch and commits the documents."""

import re

from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.build.lineup import line_up
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.lanes.policy import for_the_guard, policy_in_force
from donewell.flow.messages import subject_line, type_of_ask
from donewell.gate.intent import TYPES
from donewell.project.base import default_branch
from donewell.project.committing import bring_index_along, commit_tree, refuse_during_git_operation
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot
from donewell.project.trees import take_files


def prepare(repo: Repo, item: Item, snapshot: Snapshot) -> None:
    """Safe to run again after a kill at any point."""
    refuse_during_git_operation(repo)
    if snapshot.conflicts:
        raise DwError(f"{listing(snapshot.conflicts)} must be resolved and added with `git add` first.")
    plan = read_document(repo, item.documents[-1])
    policy = policy_in_force(repo, snapshot, item)
    change_type = plan.field("type").lower()
    change_type = change_type if change_type in TYPES else type_of_ask(plan.title or item.started.ask)
    commits_units = policy.config_for(item.started.folder).commits == "per-unit"
    branch = _own_branch(repo, snapshot, f"{change_type}/{item.id}")
    title = re.sub(r"^\w+(\(.*?\))?: ", "", plan.title) or item.started.ask
    if commits_units:
        _commit_documents(repo, item, snapshot, subject_line("docs", "plan", title))
    units, tree = line_up(plan, change_type, item.tier, for_the_guard(repo, policy)), snapshot.tree
    if item.build and item.build.unit in units:  # its step goes on, and has yet to answer for its edits
        tree = take_files(repo, item.documents, source=tree, onto=item.build.handed)
    planned = events.Planned(
        plan=plan.path,
        tree=tree,
        units=units,
        change_type=change_type,
        message=subject_line(change_type, "", title),
        branch=branch,
        head=repo.resolve("HEAD"),
        commits_units=commits_units,
        has_remote=bool(repo.git("remote")),
        needs_survey=bool(item.started.plan or item.build),
    )
    record(repo, item, planned)


def _own_branch(repo: Repo, snapshot: Snapshot, name: str) -> str:
    """A branch that the person chose stays. The working tree and the index do not change."""
    if snapshot.branch and snapshot.branch != default_branch(repo)[0]:
        return snapshot.branch
    taken = set(repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n"))
    name = name.replace("/", "-") if name.partition("/")[0] in taken else name
    free = next(
        each for each in (name, *(f"{name}-{n}" for n in range(2, len(taken) + 3))) if each not in taken
    )
    repo.git("switch", "--quiet", "--no-track", "--create", free)
    return free


def _commit_documents(repo: Repo, item: Item, snapshot: Snapshot, subject: str) -> None:
    """If a git hook refuses them, they go with the first unit, whose step can deal with that."""
    parent = repo.tree_of(snapshot.head)
    tree = take_files(repo, item.documents, source=snapshot.tree, onto=parent)
    if tree != parent:
        record(repo, item, events.Committing(parent, tree))
        if commit_tree(repo, tree, f"{subject}\n\nWork-item: {item.id}\n", snapshot.head):
            return
    if item.committing and item.committing.tree == tree:
        bring_index_along(repo, item.committing.parent_tree, tree)
