"""Decides from the finished change whether QA and the writer have anything to do."""

import re
from collections.abc import Collection

from donewell.flow.build.lineup import DOCS, QA
from donewell.flow.events import PlannedUnit
from donewell.flow.item import Item
from donewell.gate.tiers.code import Line
from donewell.gate.tiers.edits import Edit, edits_in
from donewell.gate.tiers.surface import new_surface
from donewell.project.change import Change
from donewell.project.kinds import is_paper, kind_of
from donewell.project.repo import Repo

_FOR_USERS = re.compile(r"(^|/)(readme[^/]*$|(docs?|documentation|guides?|manual)/)", re.IGNORECASE)
_FOR_OTHERS = re.compile(
    r"(^|/)(adr|qa|vendor|third_party|node_modules|\.[^/]+)/"
    r"|(^|/)(backlog|design-system|change(log|s)|history|contribut\w+|licen[cs]e|claude|agents)(\.\w+)?$"
    r"|requirements[^/]*\.txt$",
    re.IGNORECASE,
)
_MOST_PAGES = 500
_PROSE = re.compile(r"^(?!#).*\w.*$(?!\n[=-]{3})", re.MULTILINE)  # any line but a heading
_DEFINITION = re.compile(r"\b(?:def|class|func(?: \([^()]*\))?|function|fn|export const) ([A-Za-z]\w*)")
_OPTION_OR_ROUTE = re.compile(r"--[a-z][\w-]+|/[a-z][\w/-]+")
_DECLARES_AN_OPTION = re.compile(r"\.(add_argument|[oO]ption|Flags)\(|\bflag\.[A-Z]\w*\(|#\[arg\(")


def joining(repo: Repo, item: Item, finished: Collection[str], base: str, tree: str) -> PlannedUnit | None:
    """The stage that follows, once all that were planned are finished."""
    assert item.build
    planned = item.build.planned
    names = {unit.id for unit in planned.units}
    if item.tier < 2 or DOCS.id in names or not names <= set(finished):
        return None
    change = Change(repo, base, tree)
    edits = [edit for edit in edits_in(change) if edit.is_source or edit.file.kind == "asset"]
    if QA.id not in names and planned.change_type in ("feat", "fix") and _adds_an_entry_point(edits):
        return QA
    has_written = DOCS.id in item.build.joined  # before the plan was reopened, so the docs' edits are its own
    return DOCS if has_written or _needs_the_writer(change, edits, planned.change_type) else None


def _needs_the_writer(change: Change, edits: list[Edit], change_type: str) -> bool:
    if not edits or any(map(_is_for_users, change.paths)):
        return False
    pages = change.read(change.tree, user_docs(change.repo, change.tree)[:_MOST_PAGES]).values()
    if not any(map(_PROSE.search, pages)):
        return False
    if change_type == "feat" or _adds_an_entry_point(edits) or _adds_an_option(edits):
        return True
    return _alters_what_is_documented(edits, "\n".join(pages))


def user_docs(repo: Repo, tree: str) -> list[str]:
    """Those nearest the root come first."""
    paths = repo.git_list("ls-tree", "-r", "-z", "--name-only", tree)
    return sorted(filter(_is_for_users, paths), key=lambda path: path.count("/"))


def _is_for_users(path: str) -> bool:
    if not _FOR_USERS.search(path) or _FOR_OTHERS.search(path):
        return False
    return kind_of(path) == "docs" and not is_paper(path)


def _adds_an_entry_point(edits: list[Edit]) -> bool:
    return any(signal.reason.startswith(("new endpoint", "new command")) for signal in new_surface(edits))


def _adds_an_option(edits: list[Edit]) -> bool:
    added = sum(bool(_DECLARES_AN_OPTION.search(line.code)) for edit in edits for line in edit.added)
    return added > sum(bool(_DECLARES_AN_OPTION.search(line.code)) for e in edits for line in e.removed)


def _alters_what_is_documented(edits: list[Edit], docs: str) -> bool:
    """A definition that the docs show is rewritten, or an option or a route that they name is gone."""
    removed = [line for edit in edits for line in edit.removed]
    redefined = {name for line in removed for name in _DEFINITION.findall(line.code)}
    shown = re.findall(r"(?<=[`.])\w+|\b\w+(?=\()", docs)
    gone = _options_and_routes(removed) - _options_and_routes([line for e in edits for line in e.added])
    return not (redefined.isdisjoint(shown) and gone.isdisjoint(_OPTION_OR_ROUTE.findall(docs)))


def _options_and_routes(lines: list[Line]) -> set[str]:
    return {name for line in lines for text in line.strings for name in _OPTION_OR_ROUTE.findall(text)}
