"""Finds the dependencies that a change brings in, by comparing manifests."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from donewell.project.change import Change, ChangedFile, lines_of
from donewell.project.findings import Finding, finding
from donewell.project.kinds import kind_of
from donewell.project.manifests import dependencies_in, ecosystem_of, is_manifest, normalised
from donewell.project.policy import Policy

_REMEDY = (
    "Check that the name is right and that nothing already here does the job. "
    "A person can list it in `allow` under [dependencies]."
)
_LINES_OF_A_RELEASE = 2  # a lock file also holds the project's own version
_REQUIREMENT = re.compile(r"[\w@][\w./-]*\"?(?:\s*[:=<>~!]+\s*\"?[\w^~<>=.* -]+)?")


class Dependency(NamedTuple):
    name: str
    ecosystem: str
    path: str
    line: int | None


def dependency_findings(change: Change, policy: Policy) -> list[Finding]:
    return [
        finding("new-dependency", "notice", f"{name} is a new dependency.", _REMEDY, path=path, line=line)
        for name, ecosystem, path, line in new_dependencies(change, policy)
        if not any(
            fnmatchcase(name, normalised(ecosystem, allowed))
            for allowed in policy.config_for(path).dependencies.allow
        )
    ]


def new_dependencies(change: Change, policy: Policy) -> list[Dependency]:
    """Those that no manifest of the same project and ecosystem named on the base."""
    added = [dependency for file in change.files if _counts(file.path) for dependency in _added_to(file)]
    if not added:
        return []
    paths = filter(_counts, change.repo.git_list("ls-tree", "-r", "-z", "--name-only", change.base))
    known = {
        (policy.owner(path), ecosystem_of(path), name)
        for path, text in change.read(change.base, list(paths)).items()
        for name in _names_on_base(path, text)
    }
    new = []
    for dependency in added:
        key = (policy.owner(dependency.path), dependency.ecosystem, dependency.name)
        if key not in known:
            known.add(key)
            new.append(dependency)
    return new


def replaces_installed_packages(change: Change) -> bool:
    """Whether it upgrades or removes Python or Node packages, which every scratch tree then has too."""
    for file in change.files:
        removed = "\n".join(lines_of(file.old_text)[number - 1] for number in file.removed_lines)
        if not removed or file.path.endswith(("Cargo.lock", "Cargo.toml", "go.sum", "go.mod")):
            continue
        if file.kind == "lock" and len(file.removed_lines) > _LINES_OF_A_RELEASE:
            return True
        if _counts(file.path):
            added = "\n".join(lines_of(file.new_text)[number - 1] for number in file.added_lines)
            gone = " ".join(set(_REQUIREMENT.findall(removed)) - set(_REQUIREMENT.findall(added)))
            if _words(ecosystem_of(file.path) or "", gone) & _names_on_base(file.path, file.old_text):
                return True
    return False


def _counts(path: str) -> bool:
    """A manifest among the tests is a fixture, unless it lists what the tests need."""
    if not is_manifest(path) or re.search(r"(^|/)(node_modules|vendor|fixtures?|testdata)/", path):
        return False
    return kind_of(path) != "test" or path.count("/") <= 1


def _added_to(file: ChangedFile) -> list[Dependency]:
    ecosystem = ecosystem_of(file.path) or ""
    names = dependencies_in(file.path, file.new_text) or set()
    if not (names := names - _names_on_base(file.path, file.old_text)):
        return []
    lines = lines_of(file.new_text)
    line_of = {
        word: number
        for number in sorted(file.added_lines, reverse=True)
        for word in _words(ecosystem, lines[number - 1])
    }
    return [Dependency(name, ecosystem, file.path, line_of.get(name)) for name in sorted(names)]


def _names_on_base(path: str, text: str) -> set[str]:
    """Repairing a broken manifest does not make everything in it new."""
    names = dependencies_in(path, text)
    return _words(ecosystem_of(path) or "", text) if names is None else names


def _words(ecosystem: str, text: str) -> set[str]:
    return {normalised(ecosystem, word) for word in re.findall(r"[\w@][\w./-]*", text)}
