"""Builds a tree with the source of one side of a change, and the tests and runner settings of the other."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from donewell.gate.proofs.replay.helpers import kind_in
from donewell.gate.rules.settings import read_settings
from donewell.gate.syntax import with_tests_of
from donewell.project.change import Change, ChangedFile, Entry

Edits = dict[str, Entry | str | None]

_RUNNER_FILE = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|(jest|vitest)[.-][\w.-]+|vite\.config\.\w+|setupTests\.\w+|\.mocharc\.\w+"
    r"|sitecustomize\.py|\.cargo/config(\.toml)?|(run[_-]?)?tests?\.(sh|[cm]?js)|run_?tests\.py)$"
)
_RECIPES = re.compile(r"(^|/)((GNUm|M|m)akefile|[Jj]ustfile)$")
# The parts of a shared file that belong to the runner. The rest, such as dependencies, goes with the source.
_RUNNER_KEYS: dict[str, list[tuple[str, ...]]] = {
    "pyproject.toml": [("tool", "pytest")],
    "package.json": [("jest",), ("vitest",), ("mocha",)],
    "Cargo.toml": [
        ("test",),
        ("package", "autotests"),
        ("lib", "test"),
        ("lib", "doctest"),
        ("lib", "harness"),
    ],
}


def runner_settings(change: Change) -> Edits:
    """Edits that give `change.tree` the runner settings of `change.base`."""
    edits: Edits = {}
    for file in change.files:
        name = posixpath.basename(file.path)
        if name in _RUNNER_KEYS and file.old and file.new:
            if (restored := _with_old_keys(name, file)) is not None:
                edits[file.path] = restored
        elif _RUNNER_FILE.search(file.path) or _edits_the_runner(name, file):
            edits |= restoring(file)
    return edits


def tests_of_base(change: Change) -> Edits:
    """Edits that give `change.tree` the tests, fixtures and snapshots of `change.base`."""
    edits: Edits = {}
    for file in change.files:
        if any(entry and kind_in(change, entry.path) == "test" for entry in (file.old, file.new)):
            edits |= {
                path: entry
                for path, entry in restoring(file).items()
                if kind_in(change, path) == "test" and (entry or path not in edits)
            }
        elif file.language == "rust" and file.old and file.new:
            spliced = with_tests_of("rust", file.new_text, file.old_text)
            if spliced != file.new_text:
                edits[file.path] = spliced
    return edits


def restoring(file: ChangedFile) -> Edits:
    removal: Edits = {file.new.path: None} if file.new else {}
    return removal | ({file.old.path: file.old} if file.old else {})


def _edits_the_runner(name: str, file: ChangedFile) -> bool:
    if name in ("setup.cfg", "tox.ini"):
        old, new = (read_settings(name, text) or {} for text in (file.old_text, file.new_text))
        return any("pytest" in key[0] and old.get(key) != new.get(key) for key in old.keys() | new.keys())
    if _RECIPES.search(file.path) and file.old:
        old_lines, new_lines = (
            re.findall(r"(?im)^.*[tj]est.*$", text) for text in (file.old_text, file.new_text)
        )
        return not set(old_lines) <= set(new_lines)
    return False


def _with_old_keys(name: str, file: ChangedFile) -> str | None:
    """None if the runner's keys are as they were, or if either version is malformed."""
    try:
        old, new = (
            (json if name.endswith(".json") else tomllib).loads(text)
            for text in (file.old_text, file.new_text)
        )
        differing = [key for key in _keys(name, old) if _at(old, key) != _at(new, key)]
        for key in differing:
            table = new
            for part in key[:-1]:
                table = table.setdefault(part, {})
            table.pop(key[-1], None)
            table |= {} if _at(old, key) is None else {key[-1]: _at(old, key)}
    except (ValueError, AttributeError, TypeError):
        return None
    if not differing:
        return None
    if name.endswith(".json"):
        return json.dumps(new, indent=2)
    import tomlkit

    return tomlkit.dumps(new)


def _keys(name: str, old: Any) -> Iterator[tuple[str, ...]]:
    yield from _RUNNER_KEYS[name]
    yield from (("scripts", script) for script in old.get("scripts", {}) if "test" in script)
    yield from (("scripts", script) for script in ("pretest", "posttest"))  # npm runs them unasked


def _at(data: Any, key: tuple[str, ...]) -> Any:
    for part in key:
        data = data.get(part) if isinstance(data, dict) else None
    return data
