"""Gets tests to load against source that lacks some of their names, so that each can speak for itself."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.lab import Lab
from donewell.gate.outcome import Outcome, Selection
from donewell.gate.proofs.replay.interface import Interface
from donewell.gate.proofs.replay.side import Side
from donewell.gate.proofs.replay.tree import Edits
from donewell.gate.syntax import inline_test_lines, nodes, read_syntax
from donewell.gate.syntax.model import Import, SyntaxFile
from donewell.project.config import Check
from donewell.project.kinds import kind_of
from donewell.project.trees import edit_tree

_MOST_ROUNDS = 4  # a compiler names only some faults at a time, and leaving out a test leaves imports unused
Edit = tuple[int, int, str]


class Crossing:
    """The tests of one side on the source of the other."""

    def __init__(self, lab: Lab, check: Check, tests: Side, source: Side, tree: str) -> None:
        self._lab, self._check, self._tests, self._source, self._tree = lab, check, tests, source, tree
        self.interface = Interface(tests, source)

    def run(self, selection: Selection | None, *, again: bool = False) -> Outcome:
        """Lines keep their numbers. A test that still cannot be compiled is left out of the results."""
        outcome = self._lab.on_tree(self._check, self._tree, selection, again=again)
        for _ in range(_MOST_ROUNDS):
            if not (edits := self._mending(outcome)):
                break
            tree = edit_tree(self._lab.repo, self._tree, edits)
            mended = self._lab.on_tree(self._check, tree, selection)
            if mended.ending != "exited":
                break
            self._tree, outcome = tree, mended
        return outcome

    def _mending(self, outcome: Outcome) -> Edits:
        unloaded = [result for result in outcome.failures if result.whole_file]
        if (
            not unloaded
            and outcome.ending != "unreadable"
            and not any(result.lacks_a_name for result in outcome.failures)
        ):
            return {}
        paths = [file.path for file in self._tests.changed_files]
        said = "\n".join(result.detail for result in unloaded if result.error.startswith("BuildError"))
        edits: Edits = {}
        for path, text in self._tests.change.read(self._tree, paths).items():
            if file := read_syntax(path, text):
                adapted = nodes.splice(text, [*self._imports(file), *self._renames(file)])
                mended = adapted if adapted != text else nodes.splice(text, _refused(file, said))
                edits |= {path: mended} if mended != text else {}
        return edits

    def _renames(self, file: SyntaxFile) -> Iterator[Edit]:
        inline = _inline_tests(file)
        renames = self.interface.renames
        for node in nodes.find(file.root, nodes.NAMES) if renames else []:
            if nodes.text(node) in renames and (inline is None or nodes.line_of(node) in inline):
                yield node.start_byte, node.end_byte, renames[nodes.text(node)]

    def _imports(self, file: SyntaxFile) -> Iterator[Edit]:
        """Drop what is gone, and take what has moved from where the other side's tests take it."""
        twin = self._source.file(
            next(
                (
                    found.path
                    for found in self._tests.change.files
                    if found.old and found.old.path == file.path
                ),
                None,
            )
        )
        beside = twin and posixpath.dirname(twin.path) == posixpath.dirname(file.path)
        theirs = {entry.name or entry.alias: entry for entry in twin.imports} if twin and beside else {}
        statements: dict[Node, list[Import]] = defaultdict(list)
        for entry in file.imports if _inline_tests(file) is None and file.language != "go" else []:
            statements[entry.node].append(entry)
        for statement, entries in statements.items():
            wanted = [found for entry in entries if (found := self._adapted(entry, theirs))]
            if wanted != entries:
                yield _in_place_of(statement, file.spell_imports(statement, wanted))

    def _adapted(self, entry: Import, theirs: dict[str, Import]) -> Import | None:
        name, alias = self.interface.translate((entry.name, entry.alias))
        if other := theirs.get(name or alias):
            return entry._replace(module=other.module, name=other.name, alias=alias)
        is_gone = not self.interface.removed.isdisjoint((entry.name, entry.stem))
        return None if is_gone else entry._replace(name=name, alias=alias)


def _inline_tests(file: SyntaxFile) -> set[int] | None:
    """None if the whole file belongs to the tests."""
    is_source = file.language == "rust" and kind_of(file.path) != "test"
    return inline_test_lines(file.language, file.source) if is_source else None


def _refused(file: SyntaxFile, said: str) -> Iterator[Edit]:
    """Leave out the tests, helpers and imports at which a compiler points."""
    lines = {
        int(line) for line in re.findall(rf"\b{re.escape(posixpath.basename(file.path))}:(\d+):\d+", said)
    }
    inline = _inline_tests(file)
    items = [node for node in file.outline if node.type in nodes.FUNCTIONS | {"var_declaration"}]
    for node in items + [entry.node for entry in file.imports]:
        if not lines.isdisjoint(nodes.lines_spanned(node)) and (
            inline is None or nodes.line_of(node) in inline
        ):
            marks = [
                mark
                for test in file.tests
                if test.node == node
                for mark in test.marks
                if mark.parent == node.parent
            ]
            yield from (_in_place_of(part, "") for part in (*marks, node))


def _in_place_of(node: Node, text: str) -> Edit:
    return (
        node.start_byte,
        node.end_byte,
        text + "\n" * (len(nodes.lines_spanned(node)) - 1 - text.count("\n")),
    )
