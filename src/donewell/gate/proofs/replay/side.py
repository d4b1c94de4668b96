"""The tests on one side of a change, with the fixtures and helpers that each one rests on."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.outcome import Outcome, TestResult
from donewell.gate.proofs.replay.helpers import kind_in
from donewell.gate.syntax import inline_test_lines, nodes, read_syntax
from donewell.gate.syntax.model import SyntaxFile, Test
from donewell.project.change import Change

_PLACEHOLDER = re.compile(r"\$\{.*?\}|%[sdifjop#$]|\$[\w.#]+")


class Piece(NamedTuple):
    """A definition or a loose statement that a test rests on."""

    file: SyntaxFile
    name: str
    node: Node


class Side:
    """The base of a change. For its other end, give the change reversed."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self._files: dict[str, SyntaxFile | None] = {}
        self._helpers: dict[str, list[SyntaxFile]] = {}
        self._definitions: dict[str, dict[str, list[Node]]] = {}
        self._support: dict[Test, list[Piece]] = {}

    def file(self, path: str | None) -> SyntaxFile | None:
        if path and path not in self._files:
            text = self._changed_texts.get(path) or self.change.read(self.change.base, [path]).get(path, "")
            self._files[path] = read_syntax(path, text)
        return self._files[path] if path else None

    @cached_property
    def _changed_texts(self) -> dict[str, str]:
        return {file.old.path: file.old_text for file in self.change.files if file.old}

    @cached_property
    def changed_files(self) -> list[SyntaxFile]:
        """The changed files that hold tests or their helpers."""
        paths = [
            path
            for path, text in self._changed_texts.items()
            if kind_in(self.change, path) == "test" or (path.endswith(".rs") and "test" in text)
        ]
        return [file for path in paths if (file := self.file(path))]

    @cached_property
    def changed_tests(self) -> list[Test]:
        return [test for file in self.changed_files for test in file.tests]

    def definitions(self, file: SyntaxFile) -> dict[str, list[Node]]:
        """What a file defines for its tests: neither the tests themselves, nor the source beside them."""
        if file.path not in self._definitions:
            inline = (
                None
                if kind_in(self.change, file.path) == "test"
                else inline_test_lines(file.language, file.source)
            )
            taken = {outer for test in file.tests for outer in (test.node, *nodes.ancestors(test.node))}
            kept = {
                name: [
                    node
                    for node in found
                    if node not in taken and (inline is None or nodes.line_of(node) in inline)
                ]
                for name, found in file.definitions.items()
            }
            self._definitions[file.path] = {name: found for name, found in kept.items() if found}
        return self._definitions[file.path]

    def support(self, test: Test) -> list[Piece]:
        if test not in self._support:
            files = [test.file, *self.helpers(test.file)]
            pieces = [Piece(file, "", node) for file in files for node in file.surroundings(test)]
            names = sorted(test.names.union(*(nodes.names_in(piece.node) for piece in pieces)))
            seen = set(names)
            for name in names:
                found = [
                    Piece(file, name, node) for file in files for node in self.definitions(file).get(name, [])
                ]
                pieces += found
                names += sorted(set().union(*(nodes.names_in(piece.node) for piece in found)) - seen)
                seen.update(names[len(seen) :])
            self._support[test] = list({piece.node: piece for piece in pieces}.values())
        return self._support[test]

    def helpers(self, file: SyntaxFile) -> list[SyntaxFile]:
        """Other test files whose definitions this one can see."""
        if file.path not in self._helpers:
            paths = [path for path in self._either_side if path != file.path and _may_help(path, file)]
            found = [helper for path in paths if (helper := self.file(path))]
            self._helpers[file.path] = found
        return self._helpers[file.path]

    @cached_property
    def _either_side(self) -> list[str]:
        """A helper that is the same on both sides explains nothing, so only changed ones are read."""
        return [
            path
            for path in self.change.paths
            if kind_in(self.change, path) == "test" or "setup" in path.lower()
        ]

    def test_of(self, result: TestResult) -> Test | None:
        file = self.file(result.home)
        if not file or not result.titles:
            return None
        found = file.tests_by_name.get(_title(result)) or [
            test for test in file.tests if _is_result_of(result, test)
        ]
        return max(reversed(found), key=lambda test: _fit(result, test), default=None)


class Results:
    """A run's results, looked up by the syntax of their tests."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._by_title: dict[tuple[str | None, str], list[TestResult]] = defaultdict(list)
        self._by_path: dict[str | None, list[TestResult]] = defaultdict(list)
        for result in outcome.tests or []:
            self._by_path[result.path].append(result)
            if result.titles:
                self._by_title[result.home, _title(result)].append(result)

    def of(self, test: Test) -> list[TestResult]:
        path = test.file.path
        found = self._by_title.get((path, test.name), [])
        if not found and _is_computed(test):
            literal = test.file.tests_by_name
            found = [
                result
                for result in self._by_path[path]
                if _is_result_of(result, test) and _title(result) not in literal
            ]
        in_scope = [result for result in found if _in_scope(result, test)]
        if in_scope or not found:
            return in_scope
        namesakes = [other for other in test.file.tests_by_name[test.name] if other is not test]
        return [result for result in found if not any(_in_scope(result, other) for other in namesakes)]

    def executed(self, test: Test) -> list[TestResult]:
        return [result for result in self.of(test) if result.status != "skipped"]

    def in_file(self, path: str) -> list[TestResult]:
        return self._by_path[path]


def words_of(pieces: Iterable[Piece]) -> list[tuple[str, ...]]:
    return sorted(nodes.tokens(piece.node) for piece in pieces)


def _may_help(path: str, file: SyntaxFile) -> bool:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    if file.language == "go":
        return name.endswith(".go") and folder == posixpath.dirname(file.path)
    if name in ("conftest.py", "__init__.py"):
        return file.language == "python" and f"/{file.path}".startswith(f"/{folder}".rstrip("/") + "/")
    if "setup" in name.lower() and not re.search(r"^test_|[._-](test|spec)\.|\.py$", name):
        return file.language not in ("python", "rust")
    stem = posixpath.basename(folder) if stem in ("index", "mod") else stem
    is_suite = re.search(r"[._-](test|spec)\.", name)
    modules = (re.split(r"[./]", f"{entry.module}.{entry.name}") for entry in file.imports)
    for_its_effect = rf"""(?m)^(import |require\()['"][^'"]*/{re.escape(stem)}[.'"]"""
    is_loaded = any(stem in module for module in modules) or re.search(for_its_effect, file.source)
    return not is_suite and bool(is_loaded)


def _title(result: TestResult) -> str:
    return result.titles[0 if (result.path or "").endswith(".go") else -1]


def _is_computed(test: Test) -> bool:
    """Whether the runner makes up the names of its rows, or the file does."""
    if test.file.language in ("python", "go", "rust"):
        return test.file.language != "go" and len(test.marks) > (test.file.language == "rust")
    return bool(_PLACEHOLDER.search(test.name) or "\\" in test.name) or not _has_written_title(test)


def _has_written_title(test: Test) -> bool:
    return nodes.arguments(test.node)[0].type in nodes.STRINGS


def _is_result_of(result: TestResult, test: Test) -> bool:
    if not result.titles or _title(result) == test.name:
        return bool(result.titles)
    if not _is_computed(test):
        return False
    if test.file.language in ("python", "rust"):
        return test.name in result.titles or bool(re.fullmatch(rf"{test.name}_\d+(_.*)?", _title(result)))
    return not _has_written_title(test) or _reads_as(test.name, _title(result))


def _reads_as(written: str, title: str) -> bool:
    """Whether the fixed parts of a title appear in order, the first at the start."""
    first, *rest = re.split(rf"{_PLACEHOLDER.pattern}|\\u\w{{4}}|\\.|%%", written)
    position = len(first) if title.startswith(first) else -1
    for part in rest:
        position = position if position < 0 else title.find(part, position)
    return position >= 0 and (bool(rest) or title == first)


def _in_scope(result: TestResult, test: Test) -> bool:
    if test.file.language == "go":
        return True  # further titles are subtests
    outer = result.titles[:-1][-len(test.scope) :]
    return len(outer) == len(test.scope) and all(map(_reads_as, test.scope, outer))


def _fit(result: TestResult, test: Test) -> tuple[bool, bool, bool, int]:
    holds_line = result.line in nodes.lines_spanned(test.node)
    return (
        _in_scope(result, test),
        _title(result) == test.name,
        holds_line,
        len(_PLACEHOLDER.sub("", test.name)),
    )
