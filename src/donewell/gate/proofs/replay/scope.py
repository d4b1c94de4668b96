"""Decides which of the base's tests need a replay. Those that the green run still holds to need none."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from donewell.gate.outcome import Selection
from donewell.gate.proofs.replay.helpers import kind_in
from donewell.gate.proofs.replay.side import Results, Side
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import SyntaxFile, Test
from donewell.gate.syntax.values import rows_of
from donewell.project.change import ChangedFile
from donewell.project.folders import contains

_RUNNER_NAMES = ("collect_", "pytest_")
_TEST_CASE_NAMES = re.compile(r"assert[A-Z]|fail($|[A-Z]|ureException)|_\w+Assert|_callTest|subTest")


class Scope:
    def __init__(self, old: Side, new: Side, green: Results, folder: str) -> None:
        self._old, self._new, self._green = old, new, green
        self._files = [
            file for file in old.change.files if contains(folder, file.old.path if file.old else file.path)
        ]

    @cached_property
    def suspects(self) -> list[Test]:
        """The old tests that an edit to their own file may have weakened."""
        olds = {file.path: file for file in self._old.changed_files}
        return [
            test
            for file in self._files
            if file.old and file.old.path in olds
            for test in self._suspects_in(
                olds[file.old.path], self._new.file(file.path) if file.new else None
            )
        ]

    @cached_property
    def is_everything(self) -> bool:
        """Whether something that tests in other files may rest on has changed."""
        return any(map(self._is_shared_edit, self._files))

    def selection(self) -> Selection:
        files = [test.file.path for test in self.suspects] + self._whole_files
        results = [self._green.of(test) for test in self.suspects]
        by_id = (
            all(results)
            and not self._whole_files
            and not any(self._is_renamed(test) for test in self.suspects)
        )
        ids = [result.id for found in results for result in found] if by_id else []
        return Selection(list(dict.fromkeys(files)), ids)

    def _is_renamed(self, test: Test) -> bool:
        file = self._new.file(test.file.path)
        return not file or not file.namesakes(test)

    @cached_property
    def _whole_files(self) -> list[str]:
        """Test files whose snapshot changed, or whose tests only the runner can list."""
        paths = []
        for file in self._files:
            if not file.old or not (file.removed_lines or not file.new or file.old.path != file.path):
                continue
            folder, name = posixpath.split(file.old.path)
            if name.endswith(".snap") and folder.endswith("__snapshots__"):
                paths.append(posixpath.join(posixpath.dirname(folder), name.removesuffix(".snap")))
            elif self._edits_generated_tests(file):
                paths.append(file.old.path)
        return paths

    def _edits_generated_tests(self, file: ChangedFile) -> bool:
        old = next(
            (found for found in self._old.changed_files if file.old and found.path == file.old.path), None
        )
        if not old:
            return False
        macros = [node for node in old.outline if node.type in ("macro_invocation", "macro_definition")]
        if any(not file.removed_lines.isdisjoint(nodes.lines_spanned(node)) for node in macros):
            return True
        return any(
            result.titles and not self._old.test_of(result) and not self._new.test_of(result)
            for result in self._green.in_file(file.path)[:200]
        )

    def _is_shared_edit(self, file: ChangedFile) -> bool:
        if not any(
            entry and kind_in(self._old.change, entry.path) == "test" for entry in (file.old, file.new)
        ):
            return False
        old = self._old.file(file.old.path if file.old else None)
        new = self._new.file(file.path if file.new else None)
        if new and new.language == "python" and _leaks_a_mock(old, new):  # all files share one process
            return True
        if not old:
            is_data = bool(file.old and (not file.language or file.old_text))
            if is_data:
                return "__snapshots__/" not in file.path
            return "__mocks__/" in file.path or bool(new and self._is_loaded_for_others(new))
        if old.tests and old.language != "go":
            return False
        edited = self._edited_names(old, new)
        if old.tests:  # in Go, other files can call its helpers
            edited &= {
                nodes.text(nodes.field(node, "name")) for node in old.outline if node.type in nodes.FUNCTIONS
            }
        return bool(edited) or _texts(old.implicit) != _texts(new.implicit if new else [])

    def _is_loaded_for_others(self, new: SyntaxFile) -> bool:
        """Whether a new file has code that the runner applies to the tests of other files."""
        if not new.path.endswith("conftest.py"):
            return new.path.endswith(("__init__.py", ".go")) and bool(new.implicit)
        outer = (
            self._old.file((folder / "conftest.py").as_posix()) for folder in PurePosixPath(new.path).parents
        )
        overridden = {name for file in outer if file for name in file.definitions}
        return bool(new.implicit) or any(
            name in overridden or name.startswith(_RUNNER_NAMES) for name in new.definitions
        )

    def _suspects_in(self, old: SyntaxFile, new: SyntaxFile | None) -> list[Test]:
        twins = {(test.scope, test.name): test for test in new.tests} if new else {}
        kept = (
            Counter((test.scope, test.name, _texts([test.node, *test.marks])) for test in new.tests)
            if new
            else Counter()
        )
        edited = self._edited_names(old, new)
        is_disturbed = bool(new) and (
            _implicit(self._old, old) != _implicit(self._new, new) or _leaks_a_mock(old, new)
        )
        may_hide = not new or new.path != old.path or self._frame(old) != self._frame(new)
        suspects = []
        for test in old.tests:
            twin = twins.get((test.scope, test.name))
            is_same = (test.scope, test.name, _texts([test.node, *test.marks])) in kept
            if twin and test.file.language == "python":  # a later definition replaces an earlier one
                is_same = _texts([test.node, *test.marks]) == _texts([twin.node, *twin.marks])
            is_adopted = twin and _bases(test) != _bases(twin)
            if is_disturbed or is_adopted or (edited and self._rests_on(test, edited, twin)):
                suspects.append(test)
            elif twin and is_same:
                suspects += [test] if may_hide and not test.skip and not self._green.executed(twin) else []
            elif not self._is_carried_on(test, twin):
                suspects.append(test)
        return suspects

    def _is_carried_on(self, test: Test, twin: Test | None) -> bool:
        """Whether the green run executed all of it: under another name, or with more rows and assertions."""
        heir = twin or next(iter(self._new_by_tokens.get((test.file.path, test.tokens), [])), None)
        if not heir or not self._green.executed(heir) or (not twin and heir.scope != test.scope):
            return False
        return not twin or self._only_grew([test.node, *test.marks], [twin.node, *twin.marks], test, twin)

    @cached_property
    def _new_by_tokens(self) -> dict[tuple[str, tuple[str, ...]], list[Test]]:
        return {(test.file.path, test.tokens): [test] for test in self._new.changed_tests}

    def _rests_on(self, test: Test, edited: set[str], twin: Test | None) -> bool:
        support = self._old.support(test)
        used = edited & test.names.union(*(nodes.names_in(piece.node) for piece in support))
        if not used or not twin:
            return bool(used)
        before, after = (
            [node for name in sorted(used) for node in side.definitions(owner.file).get(name, [])]
            for side, owner in ((self._old, test), (self._new, twin))
        )
        return not before or not self._only_grew(before, after, test, twin)

    def _only_grew(self, before: list[Node], after: list[Node], test: Test, twin: Test) -> bool:
        """Whether `after` is `before` plus rows, assertions, and statements at the end of the test."""
        known = {
            nodes.tokens(node)
            for node in (*rows_of(test, self._old.definitions(test.file)), *nodes.statements(test.body))
        }
        body = nodes.statements(twin.body)
        checks = [
            statement
            for statement in body
            if any(made.node in (statement, nodes.unwrap(statement)) for made in twin.assertions[:200])
        ]
        last_old = max(
            (index for index, statement in enumerate(body) if nodes.tokens(statement) in known),
            default=len(body),
        )
        extras = [*rows_of(twin, self._new.definitions(twin.file)), *checks, *body[last_old + 1 :]]
        added = {node for node in extras if nodes.tokens(node) not in known and not twin.file.mocks_in(node)}
        if added and twin.file.language == "rust" and twin.file.assertions_of_marks(twin):
            return False  # under `should_panic`, anything added may be what panics
        if test.file.language == "python" and not _depths(test) <= _depths(twin):
            return False  # the same words may be indented into another block
        if _texts(filter(None, [test.skip])) != _texts(filter(None, [twin.skip])):
            return False
        return [nodes.tokens(node) for node in before] == [
            nodes.tokens(node, without=added) for node in after
        ]

    def _edited_names(self, old: SyntaxFile, new: SyntaxFile | None) -> set[str]:
        """Names that old tests could use, and that now mean something else."""
        meanings = []
        for side, file in ((self._old, old), (self._new, new)):
            imported = {entry.alias: (entry.module, entry.name) for entry in file.imports} if file else {}
            defined = {name: _texts(found) for name, found in side.definitions(file).items()} if file else {}
            meanings.append(
                {name: (imported.get(name), defined.get(name)) for name in imported.keys() | defined.keys()}
            )
        before, after = meanings
        words = nodes.names_in(old.root) if after.keys() - before.keys() else set()
        shadowing = {
            name
            for name in after.keys() - before.keys()
            if name in words or name.startswith(_RUNNER_NAMES) or _TEST_CASE_NAMES.match(name)
        }
        is_local = bool(old.tests)
        return shadowing | {
            name
            for name in before
            if before[name] != after.get(name) and (name in after or before[name][1] or not is_local)
        }

    def _frame(self, file: SyntaxFile) -> list[str]:
        """The lines outside tests and imports, where a class, a module or a build tag could hide a test."""
        inside = [node for test in file.tests for node in (test.node, *test.marks)] + [
            entry.node for entry in file.imports
        ]
        taken = {line for node in inside for line in nodes.lines_spanned(node)}
        return [
            line
            for number, line in enumerate(file.source.split("\n"), 1)
            if number not in taken and line.strip()
        ]


def _texts(found: Iterable[Node]) -> tuple[str, ...]:
    return tuple(map(nodes.text, found))


def _implicit(side: Side, file: SyntaxFile | None) -> tuple[str, ...]:
    """The code that a file runs unasked, with that of the changed helpers which it loads."""
    files = [file, *side.helpers(file)] if file else []
    return _texts(node for each in files for node in each.implicit)


def _bases(test: Test) -> list[tuple[str, ...]]:
    """What its classes inherit from, which decides what their assertions mean."""
    classes = (outer for outer in nodes.ancestors(test.node) if outer.type in nodes.CLASSES)
    return [nodes.tokens(nodes.field(outer, "superclasses")) for outer in classes]


def _depths(test: Test) -> set[tuple[tuple[str, ...], int]]:
    """Each assertion, with the number of blocks around it."""
    return {
        (nodes.tokens(made.node)[:20], sum(outer.type == "block" for outer in nodes.ancestors(made.node)))
        for made in test.assertions
    }


def _leaks_a_mock(old: SyntaxFile | None, new: SyntaxFile | None) -> bool:
    known = _texts(mock.node for mock in old.lasting_mocks) if old else ()
    return bool(new and any(nodes.text(mock.node) not in known for mock in new.lasting_mocks))
