"""Makes one commit for each unit: its own change and nothing else, with the person's git hooks."""

import posixpath
import re

from donewell.flow import events
from donewell.flow.build.approved_plan import is_on_its_branch
from donewell.flow.build.captures import put_away_uncited
from donewell.flow.build.joining import joining
from donewell.flow.build.papers import papers_of
from donewell.flow.build.state import Build
from donewell.flow.item import Item
from donewell.flow.items import record
from donewell.flow.messages import subject_line
from donewell.flow.stages import NOTES
from donewell.project.change import Change
from donewell.project.committing import bring_index_along, commit_tree, refuse_during_git_operation
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo
from donewell.project.trees import transplant

# A stage of the team: its subject, and the one for when code had to be repaired.
_OF_THE_TEAM = {
    "ux": ("docs(ux): specify the interface", ""),
    "qa": ("test(qa): try the change from outside", "fix(qa): repair the defects that QA found"),
    "design-check": (
        "docs(ux): record the design review",
        "fix(ux): bring the interface in line with its spec",
    ),
    "docs": ("docs: bring the docs up to date", ""),
}


def save_unit(repo: Repo, item: Item) -> None:
    """Commits the tree that passed the last hand-over. Safe to run again after a kill at any point."""
    refuse_during_git_operation(repo)
    build = item.build
    assert build and build.unit
    message = _message(repo, item, build, build.unit)
    may_commit = build.planned.commits_units and not build.withheld and is_on_its_branch(repo, build)
    refusal = _commit(repo, item, build.unit_start, build.handed, message) if may_commit else None
    if refusal:
        record(repo, item, events.Refused(refusal))
        return
    finished = events.UnitFinished(
        unit=build.unit.id,
        before=build.unit_start,
        tree=build.handed,
        message=message,
        head=repo.resolve("HEAD"),
        is_withheld=refusal is None,
        joins=joining(repo, item, {*build.finished, build.unit.id}, item.base.tree, build.handed),
    )
    if build.unit.first == "design-check" or not build.awaits_the_designer:
        put_away_uncited(repo, papers_of(item.id), build.handed)
    record(repo, item, finished)


def commit_withheld(repo: Repo, item: Item) -> None:
    """At the go. From the first unit that cannot be committed by itself, the rest join the last commit."""
    while item.build and item.build.withheld:
        unit = item.build.withheld[0]
        if _commit(repo, item, unit.before, unit.tree, unit.message) != "":
            return
        record(repo, item, events.UnitReleased(unit.unit, repo.resolve("HEAD")))


def _commit(repo: Repo, item: Item, before: str, after: str, message: str) -> str | None:
    """Git's refusal, or nothing. None if the edits cannot be told from the person's uncommitted ones."""
    head = repo.resolve("HEAD")
    parent = repo.tree_of(head)
    tree, entangled = transplant(repo, before=before, after=after, onto=parent)
    if entangled:
        return None
    if tree != parent:
        record(repo, item, events.Committing(parent, tree))
        if refusal := commit_tree(repo, tree, f"{message}\n", head):
            return refusal
    if item.committing and item.committing.tree == tree:
        bring_index_along(repo, item.committing.parent_tree, tree)
    return ""


def _message(repo: Repo, item: Item, build: Build, unit: events.PlannedUnit) -> str:
    changed = Change(repo, build.unit_start, build.handed).paths
    paths = [path for path in changed if path not in item.documents and not path.startswith(tuple(NOTES))]
    kinds = {kind_of(path) for path in paths}
    if not unit.is_the_plans:
        plain, repaired = _OF_THE_TEAM[unit.first]
        subject = repaired if repaired and "source" in kinds else plain
        return "\n\n".join([subject, *build.deviations, f"Work-item: {item.id}"])
    change_type = "docs" if kinds == {"docs"} else "test" if kinds == {"test"} else build.planned.change_type
    stated = [place.rstrip("/") for place in unit.files]
    beyond = [
        path for path in paths if kind_of(path) != "lock" and not any(contains(p, path) for p in stated)
    ]
    deviations = [*build.deviations]
    if stated and beyond:
        deviations.append(
            f"also changed {' '.join(listing(beyond, 10).split())}, which the plan does not name"
        )
    paragraphs = [
        subject_line(change_type, _scope(paths), unit.title, tag=unit.id),
        "\n".join(f"Deviation ({unit.id}): {text}" for text in deviations),
        f"Plan: {build.planned.plan}\nWork-item: {item.id}",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _scope(paths: list[str]) -> str:
    """The name of the one source file, or of the folder that several share."""
    sources = [path for path in paths if kind_of(path) == "source"] or paths or ["plan"]
    folder = posixpath.basename(posixpath.commonpath([posixpath.dirname(path) for path in sources]))
    name = posixpath.basename(sources[0]).lstrip(".").partition(".")[0]
    is_named_by_folder = len(sources) > 1 or name in ("__init__", "index", "mod", "lib", "main")
    scope = folder if is_named_by_folder and folder not in ("", "src", "lib") else name
    return re.sub(r"[^\w-]+", "-", scope).strip("-_").lower()[:24] or "plan"
