"""Decides whether a role may make a change to the dependencies. Each function returns the fault, if any."""

import os
import re

from donewell.guard.effects import text_on_disk
from donewell.guard.globs import matches
from donewell.guard.policy import GuardPolicy
from donewell.guard.roles import READ_ONLY
from donewell.project.findings import listing
from donewell.project.manifests import dependencies_in, ecosystem_of, is_manifest, normalised
from donewell.project.repo import Repo

_NAME = re.compile(r"(?:[^@]+@)?npm:(@?[^@]+)|(@?[\w./-]+)(?:\[[^\]]*\])?(?=$|\s*[<>=!~;]|@[\w^~<>=*. -]*$)")


def package_fault(
    repo: Repo | None, policy: GuardPolicy, role: str, folder: str, ecosystem: str, specs: list[str]
) -> str:
    """`specs` are as typed, such as `react@19` or `httpx>=0.27`."""
    names = {spec: _name_in(spec, ecosystem) for spec in specs}
    existing = _existing(repo, ecosystem) if repo else set()
    if fault := _unapproved(policy, folder, ecosystem, set(names.values()) - existing):
        return fault
    only_restores = all(
        name in existing and normalised(ecosystem, spec) == name for spec, name in names.items()
    )
    return "" if only_restores and role not in READ_ONLY else _not_an_installer(policy, role, folder)


def manifest_fault(repo: Repo, policy: GuardPolicy, role: str, path: str, old: str, new: str) -> str:
    before, after = dependencies_in(path, old) or set(), dependencies_in(path, new)
    ecosystem = ecosystem_of(path)
    if after is None or before == after or not ecosystem:
        return ""
    added = after - before - _existing(repo, ecosystem, without=path)
    return _unapproved(policy, path, ecosystem, added) or _not_an_installer(policy, role, path)


def _unapproved(policy: GuardPolicy, path: str, ecosystem: str, names: set[str]) -> str:
    allowed = [_name_in(entry, ecosystem) for entry in policy.listed(path, "dependencies", "allow")]
    refused = sorted(name for name in names if not any(matches(entry, name) for entry in allowed))
    return f"Nobody has approved {listing(refused)}: see `allow` under [dependencies]." if refused else ""


def _not_an_installer(policy: GuardPolicy, role: str, path: str) -> str:
    installers = policy.installers(path)
    if role in installers and role not in READ_ONLY:
        return ""
    return f"The {role} may not change the dependencies; that is for: {listing(installers) or 'a person'}."


def _existing(repo: Repo, ecosystem: str, without: str = "") -> set[str]:
    """What the project's manifests name. A new manifest that git does not track yet approves nothing."""
    tracked = [path for path in repo.git_list("ls-files", "-z") if is_manifest(path) and path != without]
    texts = {
        path: text_on_disk(os.path.join(repo.root, path))
        for path in tracked
        if ecosystem_of(path) == ecosystem
    }
    return {name for path, text in texts.items() for name in dependencies_in(path, text) or ()}


def _name_in(spec: str, ecosystem: str) -> str:
    """A spec that points at an address stays whole, so that it cannot borrow an approved name."""
    found = _NAME.match(spec)
    return normalised(ecosystem, (found[1] or found[2]) if found else spec)
