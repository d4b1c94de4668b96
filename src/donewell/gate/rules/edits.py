"""What a rule is given, and what it gives back."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import GRAMMARS, inline_test_lines, nodes, read_syntax
from donewell.gate.syntax.model import SyntaxFile, Test, function_name
from donewell.gate.syntax.values import Example, index_examples
from donewell.project.change import MAX_TEXT_BYTES, Change, ChangedFile
from donewell.project.findings import Level
from donewell.project.kinds import kind_of, language_of

_MOST_SEARCHES = 20  # each reads the whole tree
_MOST_FILES_READ = 30


class Sighting(NamedTuple):
    """Something that a rule saw in one version of one file."""

    level: Level
    line: int
    message: str
    keys: tuple[object, ...]  # it is not new if the old files have as many sightings with one of these keys


class Version:
    """One side of a changed file. A rule looks only at `lines`, or everywhere when that is None."""

    def __init__(self, edits: "Edits", tree: str, path: str, text: str, lines: set[int] | None) -> None:
        self.edits = edits
        self.tree = tree
        self.path = path
        self.text = text
        self.lines = lines

    @property
    def syntax(self) -> SyntaxFile:
        found = self.edits.syntax(self.tree, self.path, self.text)
        assert found
        return found

    @cached_property
    def _inline_tests(self) -> set[int]:
        return inline_test_lines(self.syntax.language, self.text)

    @cached_property
    def _nodes(self) -> list[Node]:
        return [node for node in nodes.walk(self.syntax.root, self.touches) if self.touches(node)]

    @cached_property
    def functions_by_word(self) -> dict[str, list[Node]]:
        """The file's functions, under each word that they hold."""
        holding = defaultdict(list)
        for function in (node for node in self.syntax.outline if node.type in nodes.FUNCTIONS):
            for word in set(re.findall(r"\w+", nodes.text(function))):
                holding[word].append(function)
        return holding

    def touches(self, node: Node) -> bool:
        return self.lines is None or not self.lines.isdisjoint(nodes.lines_spanned(node))

    def find(self, wanted: Container[str]) -> list[Node]:
        return [node for node in self._nodes if node.type in wanted]

    def in_source(self, wanted: Container[str]) -> list[Node]:
        """Nodes of the code that ships."""
        if kind_of(self.path) != "source":
            return []
        return [node for node in self.find(wanted) if nodes.line_of(node) not in self._inline_tests]

    def tests(self) -> list[Test]:
        if kind_of(self.path) != "test" and not self._inline_tests:
            return []
        return [test for test in self.syntax.tests if any(map(self.touches, [test.node, *test.marks]))]

    def saw(self, level: Level, node: Node, message: str, *keys: object) -> Sighting:
        """A sighting that is known by its code, and by any further keys."""
        return Sighting(level, nodes.line_of(node), message, (nodes.tokens(node), *keys))


class Edits:
    """The code files of a change, each parsed once."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self._parsed: dict[tuple[str, str], SyntaxFile | None] = {}
        self._searched: dict[str, dict[str, str]] = {}
        self._examples: dict[str, dict[str, list[Example]]] = {}

    @cached_property
    def files(self) -> list[ChangedFile]:
        return [file for file in self.change.files if file.language in GRAMMARS and not _is_foreign(file)]

    @cached_property
    def touched(self) -> list[Version]:
        """The new files, narrowed to the lines that were added or that border on a removal."""
        return [
            Version(self, self.change.tree, file.path, file.new_text, lines)
            for file in self.files
            if file.new_text and (lines := _touched_lines(file))
        ]

    @cached_property
    def whole_new(self) -> list[Version]:
        tree = self.change.tree
        return [Version(self, tree, file.path, file.new_text, None) for file in self.files if file.new_text]

    @cached_property
    def whole_old(self) -> list[Version]:
        olds = [(file.old.path, file.old_text) for file in self.files if file.old and file.old_text]
        return [Version(self, self.change.base, path, text, None) for path, text in olds]

    @cached_property
    def new_functions(self) -> set[str]:
        """The names of the functions that the change adds to the source."""
        before, after = (
            {function_name(node) for version in side for node in version.in_source(nodes.FUNCTIONS)}
            for side in (self.whole_old, self.whole_new)
        )
        return after - before - {""}

    @cached_property
    def written_functions(self) -> set[str]:
        """The names of the functions that the change adds to the source or edits."""
        touched = [node for version in self.touched for node in version.in_source(nodes.FUNCTIONS)]
        return {function_name(node) for node in touched if nodes.tokens(node) not in self.old_functions} - {
            ""
        }

    def definitions_of(self, name: str) -> list[Node]:
        """In the changed source."""
        source = [version for version in self.whole_new if kind_of(version.path) == "source"]
        return [node for version in source for node in version.syntax.definitions.get(name, [])]

    @cached_property
    def old_functions(self) -> set[tuple[str, ...]]:
        """The tokens of each function that the changed source had."""
        return {
            nodes.tokens(node) for version in self.whole_old for node in version.in_source(nodes.FUNCTIONS)
        }

    @cached_property
    def old_literals(self) -> set[str]:
        source = [version for version in self.whole_old if kind_of(version.path) == "source"]
        return {value for version in source for value in nodes.literals_in(version.syntax.root)}

    def syntax(self, tree: str, path: str, text: str) -> SyntaxFile | None:
        if (tree, path) not in self._parsed:
            self._parsed[tree, path] = read_syntax(path, text)
        return self._parsed[tree, path]

    def files_naming(self, word: str) -> list[SyntaxFile]:
        """Code files of the new tree that hold a word. After the first few words, only changed files."""
        parsed = [self.syntax(self.change.tree, path, text) for path, text in self._search(word).items()]
        return [file for file in parsed if file] or [
            found.syntax for found in self._changed_by_word.get(word, [])
        ]

    def test_data_naming(self, word: str) -> dict[str, str]:
        return {path: text for path, text in self._search(word).items() if language_of(path) not in GRAMMARS}

    def _search(self, word: str) -> dict[str, str]:
        if word not in self._searched and len(self._searched) < _MOST_SEARCHES:
            listed = self.change.repo.git_or_none("grep", "-lzwFI", "-e", word, self.change.tree) or ""
            paths = [name.partition(":")[2] for name in listed.split("\0")[:-1]]
            paths = [path for path in paths if language_of(path) in GRAMMARS or kind_of(path) == "test"]
            paths.sort(key=lambda path: (kind_of(path) != "test", language_of(path) is None))
            texts = self.change.read(self.change.tree, paths[:_MOST_FILES_READ])
            self._searched[word] = {path: text for path, text in texts.items() if len(text) < MAX_TEXT_BYTES}
        return self._searched.get(word, {})

    @cached_property
    def _changed_by_word(self) -> dict[str, list[Version]]:
        holding = defaultdict(list)
        for version in self.whole_new:
            for word in set(re.findall(r"\w+", version.text)):
                holding[word].append(version)
        return holding

    def examples(self, word: str, key: str) -> list[Example]:
        """What the tests in files with `word` try. `key` is a literal or a name that each must have."""
        files = self.files_naming(word)
        for file in files:
            if file.path not in self._examples:
                self._examples[file.path] = index_examples(file)
        return [example for file in files for example in self._examples[file.path].get(key, [])]


def _touched_lines(file: ChangedFile) -> set[int]:
    borders: Iterator[int] = (
        hunk.added.start + step for hunk in file.hunks if not hunk.added for step in (0, 1)
    )
    return file.added_lines.union(borders)


def _is_foreign(file: ChangedFile) -> bool:
    """Vendored and generated code is nobody's work on this change."""
    head = (file.new_text or file.old_text)[:500].lower()
    is_generated = "generated" in head and (not file.old or "generated" in file.old_text[:500].lower())
    is_generated = is_generated and any(word in head for word in ("do not edit", "@generated", "auto"))
    folders = set(file.path.split("/")[:-1])
    return (
        is_generated or ".min." in file.path or not folders.isdisjoint(("vendor", "_vendor", "third_party"))
    )
