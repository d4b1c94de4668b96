"""What a gate judges: one change, under one policy."""

import posixpath
from functools import cached_property
from typing import Literal

import msgspec

from donewell.gate.intent import Intent, intent_of
from donewell.project.base import Base, choose_base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME, Check
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.policy import Policy, choose_policy_for
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot


class Request(msgspec.Struct, frozen=True, kw_only=True):
    folder: str = ""  # where it was asked for, from the root
    base_ref: str | None = None
    pinned_base: Base | None = None
    tree: str | None = None  # judge this tree instead of the working tree
    tier: int = 0
    lowered_from: int | None = None  # a person chose `tier` although the floor was this high
    intent: Intent = "unknown"
    documents: list[str] = []  # that a person approved for the work item
    branch: str | None = None  # on which the work item began; empty for a detached HEAD
    # Less than the whole gate, for a hand-over: tier 0 with no test, the nearest tests, or the whole suite.
    narrowed_to: Literal["no tests", "nearest tests", "suite"] | None = None
    needs_config: bool = True  # a plan's own commands can be run without one
    fail_fast: bool = False
    reuse_receipts: bool = True
    ci: bool = False
    seconds: float = 86_400  # for the whole gate


class NotSetUp(DwError):
    """The repository has no config."""


class Subject:
    def __init__(self, repo: Repo, request: Request) -> None:
        self.repo = repo
        self.request = request
        self.snapshot = take_snapshot(repo)
        if self.snapshot.conflicts:
            raise DwError(
                f"a {repo.operation_in_progress() or 'merge'} has unresolved conflicts in "
                f"{listing(self.snapshot.conflicts)}. Resolve them and `git add` the files, then try again."
            )
        self.is_working_tree = request.tree is None
        self.identity = request.tree or self.snapshot.identity
        self.base = choose_base(repo, self.snapshot, given=request.base_ref, pinned=request.pinned_base)
        self.change = Change(repo, self.base.tree, request.tree or self.snapshot.tree)
        choice = choose_policy_for(repo, self.base, self.change.tree, local=not request.ci)
        if not choice.policy.projects and request.needs_config:
            raise NotSetUp(f"there is no {CONFIG_NAME} in {repo.root}. Run `dw init` to write one.")
        self.policy = choice.policy
        self.unapproved_policy = choice.unapproved
        self.settings = self.policy.config_for(request.folder).gate
        self._surroundings: dict[tuple[str, str], str] = {}

    @cached_property
    def checks(self) -> list[Check]:
        from donewell.gate.browsing import steps_tests

        paths = [*self.change.paths, *self.snapshot.dirty_submodules]
        projects = _affected_projects(self.policy, paths, self.request.folder)
        return [
            check
            for check in self.policy.checks
            if check.folder in projects
            if check.kind != "test" or self.request.narrowed_to != "no tests"
            if not check.app or steps_tests(self.repo, self.change.tree, self.policy, check.folder)
        ]

    def surroundings(self, check: Check) -> str:
        from donewell.gate.receipts import surroundings

        key = check.label, check.command
        if key not in self._surroundings:
            self._surroundings[key] = surroundings(self.repo, check)
        return self._surroundings[key]

    @cached_property
    def subjects(self) -> list[str]:
        """Of the commits since the base."""
        if self.base.commit in (None, self.snapshot.head):
            return []
        log = self.repo.git_or_none("log", "--no-merges", "--format=%s", f"{self.base.commit}..HEAD")
        return (log or "").splitlines()

    @property
    def intent(self) -> Intent:
        return intent_of(self.subjects) if self.request.intent == "unknown" else self.request.intent

    @property
    def is_empty(self) -> bool:
        """Nothing but Donewell's own config differs from the base, so the base would fail in the same way."""
        edited = {posixpath.basename(path) for path in self.change.paths}
        return edited <= {CONFIG_NAME} and not self.snapshot.dirty_submodules


def _affected_projects(policy: Policy, paths: list[str], here: str) -> set[str]:
    """Those that hold a changed file, and those that need them. A shared file affects them all."""
    if any(_is_shared(policy, path) for path in paths):
        return set(policy.projects)
    watched = {
        folder: [folder, *(_needed(folder, need) for need in config.needs)]
        for folder, config in policy.projects.items()
    }
    affected: set[str] = set()
    while more := {
        folder
        for folder in watched.keys() - affected
        if any(contains(place, path) for place in watched[folder] for path in paths)
    }:
        affected |= more
        paths = [*paths, *filter(None, more)]
    return affected or {
        folder for folder in watched if contains(here, folder) or folder == policy.owner(here)
    }


def _is_shared(policy: Policy, path: str) -> bool:
    from donewell.project.kinds import kind_of

    owner = policy.owner(path)
    return kind_of(path) != "docs" if owner is None else owner == "" and kind_of(path) in ("config", "lock")


def _needed(folder: str, need: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, need))
    return "" if path == "." else path
