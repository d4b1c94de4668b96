"""Decides which config applies, so that a change cannot rewrite the rules that judge it."""

import os
import posixpath

import msgspec

from donewell.project import store
from donewell.project.app_config import App
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.config import CONFIG_NAME, Check, Config, parse_config
from donewell.project.decisions import PolicyApproved, Trusted, decisions, record
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.folders import contains
from donewell.project.repo import Repo


class Policy(msgspec.Struct, frozen=True):
    """The config of every project in the repository, by folder. The root's folder is ''."""

    projects: dict[str, Config]

    @property
    def checks(self) -> list[Check]:
        return [check for folder, config in self.projects.items() for check in config.checks_in(folder)]

    @property
    def commands(self) -> list[str]:
        """Everything that a hook might run on this policy's word."""
        formatters = [command for config in self.projects.values() for command in config.format.values()]
        browsers = [app.browser for app in self.apps.values() if app.browser]
        return sorted({*formatters, *browsers, *(check.command for check in self.checks)})

    @property
    def apps(self) -> dict[str, App]:
        return {folder: config.app for folder, config in self.projects.items() if config.app}

    def app_owner(self, path: str) -> str | None:
        """The folder of the nearest project with an app, at or above a path."""
        return max((folder for folder in self.apps if contains(folder, path)), key=len, default=None)

    def owner(self, path: str) -> str | None:
        """The folder of the nearest project at or above a path."""
        return max((folder for folder in self.projects if contains(folder, path)), key=len, default=None)

    def config_for(self, path: str) -> Config:
        owner = self.owner(path)
        return Config() if owner is None else self.projects[owner]


class PolicyChoice(msgspec.Struct, frozen=True):
    policy: Policy
    unapproved: Policy | None = None  # the working tree's, when it differs and does not apply


def choose_policy(change: Change, *, local: bool = True) -> PolicyChoice:
    """The base's policy, unless it has none or a person approved the new one. CI passes `local=False`."""
    on_base = _config_paths(change.repo, change.base)
    edited = [path for path in change.paths if posixpath.basename(path) == CONFIG_NAME]
    proposed = _policy_in(change, change.tree, sorted({*on_base, *edited}))
    if not on_base or not edited:
        return PolicyChoice(proposed)
    if local and digest(proposed) in {
        d.policy for d in decisions(change.repo) if isinstance(d, PolicyApproved)
    }:
        return PolicyChoice(proposed)
    try:
        current = _policy_in(change, change.base, on_base)
    except DwError as error:
        raise DwError(
            f"on the base, {error} The repaired file applies once a person runs `dw approve`."
        ) from None
    return PolicyChoice(current, None if current == proposed else proposed)


def choose_policy_for(repo: Repo, base: Base, tree: str, *, local: bool = True) -> PolicyChoice:
    """An edit to the config does not escape approval by being there before the base was pinned."""
    committed = base.policy_tree if base.policy_tree and _config_paths(repo, base.policy_tree) else base.tree
    return choose_policy(Change(repo, committed, tree, renames=False), local=local)


def policy_of(repo: Repo, tree: str) -> Policy:
    """The policy as it stands in one tree, approved or not."""
    return _policy_in(Change(repo, tree, tree), tree, _config_paths(repo, tree))


def approve_policy(repo: Repo, policy: Policy) -> None:
    record(repo, PolicyApproved(digest(policy)))
    trust(repo, policy)


def trust(repo: Repo, policy: Policy) -> None:
    if untrusted_commands(repo, policy) or not decisions(repo):
        record(repo, Trusted(policy.commands))


def untrusted_commands(repo: Repo, policy: Policy) -> list[str]:
    trusted = {command for d in decisions(repo) if isinstance(d, Trusted) for command in d.commands}
    return [command for command in policy.commands if command not in trusted]


def _policy_in(change: Change, tree: str, paths: list[str]) -> Policy:
    texts = change.read(tree, paths)
    for path in _ignored_configs(change.repo, paths):
        with open(os.path.join(change.repo.root, path), encoding="utf-8-sig", errors="replace") as file:
            texts[path] = file.read()
    return Policy({posixpath.dirname(path): parse_config(text, path) for path, text in texts.items()})


def _ignored_configs(repo: Repo, known: list[str]) -> list[str]:
    """A person may keep the config out of git, on a project that is not theirs to configure."""
    if known or not os.path.isfile(os.path.join(repo.root, CONFIG_NAME)):
        return []
    return [] if repo.run("check-ignore", "--quiet", CONFIG_NAME).returncode else [CONFIG_NAME]


def _config_paths(repo: Repo, tree: str) -> list[str]:
    # Listing a large tree takes longer than the rest of a command, and a tree never changes.
    cache = repo.shared_state("cache", f"projects-{tree}.json")
    paths = store.load(cache, list[str])
    if paths is None:
        names = repo.git_list("ls-tree", "-r", "-z", "--name-only", tree)
        paths = [
            name for name in names if name.endswith(CONFIG_NAME) and posixpath.basename(name) == CONFIG_NAME
        ]
        store.save(cache, paths)
    return paths
