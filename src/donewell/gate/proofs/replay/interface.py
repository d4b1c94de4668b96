"""What a change does to the names and values of the source, as far as a test can see them."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

from tree_sitter import Node

from donewell.gate.proofs.replay.helpers import kind_in
from donewell.gate.proofs.replay.side import Side
from donewell.gate.syntax import inline_test_lines, nodes
from donewell.gate.syntax.model import SyntaxFile, function_name, parameter_names
from donewell.gate.syntax.values import Tokens, likeness

_MOST_PAIRS = 2_500  # of a gone and a fresh name; past this, a rename is known only by its exact code
Definitions = dict[tuple[str, str], Tokens]  # by owner and name


class Interface:
    """From `before` to `after`."""

    def __init__(self, before: Side, after: Side) -> None:
        self._sides = before, after
        self._files = [_source_files(side) for side in self._sides]

    @cached_property
    def _definitions(self) -> list[Definitions]:
        return [{key: words for file in files for key, words in _defined_in(file)} for files in self._files]

    def _only_in(self, side: int) -> dict[str, Tokens]:
        here, there = self._definitions[side], self._definitions[1 - side]
        moved = {name for _, name in there.keys() - here.keys()}
        return {
            name: words
            for (owner, name), words in here.items()
            if (owner, name) not in there and name not in moved
        }

    @cached_property
    def renames(self) -> dict[str, str]:
        gone, fresh = self._only_in(0), self._only_in(1)
        bodies = [
            {name: tuple(word for word in words if word != name) for name, words in found.items()}
            for found in (gone, fresh)
        ]
        by_body = {words: name for name, words in bodies[1].items() if len(words) > 1}
        renames = {name: by_body[words] for name, words in bodies[0].items() if words in by_body}
        if len(gone) * len(fresh) <= _MOST_PAIRS:
            pairs = [
                (likeness(old, new), name, other)
                for name, old in bodies[0].items()
                for other, new in bodies[1].items()
                if len(old) > 8
            ]
            for _, name, other in sorted((pair for pair in pairs if pair[0] >= 0.8), reverse=True):
                if other not in renames.values():
                    renames.setdefault(name, other)
        return renames | self._renamed_in_tests(set(gone), set(fresh))

    def _renamed_in_tests(self, gone: set[str], fresh: set[str]) -> dict[str, str]:
        """A test that swaps one gone name for one fresh name shows a rename, however the code changed."""
        after = {(test.file.path, test.scope, test.name): test for test in self._sides[1].changed_tests}
        renames = {}
        for test in self._sides[0].changed_tests if gone and fresh else []:
            if twin := after.get((test.file.path, test.scope, test.name)):
                lost, gained = (test.names - twin.names) & gone, (twin.names - test.names) & fresh
                if len(lost) == len(gained) == 1:
                    renames[lost.pop()] = gained.pop()
        return renames

    @cached_property
    def removed(self) -> set[str]:
        """Definitions and modules that are gone, under any name."""
        files = self._sides[0].change.files
        modules = {_stem(file.path) for file in files if file.kind == "source" and not file.new}
        return (set(self._only_in(0)) | modules) - self.renames.keys()

    @cached_property
    def added(self) -> set[str]:
        """Definitions that are new, and no old one under another name."""
        return set(self._only_in(1)) - set(self.renames.values())

    @cached_property
    def removed_options(self) -> set[str]:
        """Parameters, fields and command-line flags that the changed source no longer mentions."""
        before, after = (
            {word for file in files for word in re.findall(r"--[\w-]+|\w+", file.source)}
            for files in self._files
        )
        options = {word for word in before if word.startswith("--")}
        for file in self._files[0]:
            options.update(re.findall(r"\b(?:self|this)\.(\w+) = ", file.source))
            options.update(*(parameter_names(node) for node in file.outline if node.type in nodes.FUNCTIONS))
            options.update(
                nodes.text(nodes.field(node, "name"))
                for node in file.outline
                if node.type == "property_signature"
            )
        return options - after

    @cached_property
    def introduced(self) -> set[str]:
        """Names and keys that the changed source has for the first time, apart from what it only calls."""
        before, after = ({word for file in files for word in _vocabulary(file)} for files in self._files)
        return after - before | self.added

    @cached_property
    def redeclared(self) -> set[str]:
        """Functions and classes whose parameters, types or modifiers changed."""
        return self._differing_in(
            lambda node: self.translate(nodes.tokens(node, without=[nodes.field(node, "body") or node]))
        )

    @cached_property
    def changed_only_in_options(self) -> set[str]:
        """Functions with other optional parameters, and the same required ones."""

        def required(function: Node) -> list[str]:
            listed = nodes.parts(nodes.field(function, "parameters"))
            return [nodes.text(each) for each in listed if not _is_optional(each)]

        return self._differing_in(parameter_names) - self._differing_in(required)

    @cached_property
    def reshaped(self) -> set[str]:
        """Functions that return another kind of collection than they did."""
        return self._differing_in(_returned_shapes)

    def _differing_in(self, aspect: Callable[[Node], object]) -> set[str]:
        before, after = (
            {
                (_owner(node), *self.translate([function_name(node)])): aspect(node)
                for file in files
                for node in nodes.find(file.root, nodes.FUNCTIONS)
            }
            for files in self._files
        )
        changed = [key for key in before.keys() & after.keys() if before[key] != after[key]]
        return {owner if name in ("__init__", "constructor") else name for owner, name in changed} - {""}

    @cached_property
    def edited(self) -> set[str]:
        """Definitions that both sides have, with different code, and the modules that hold them."""
        before, after = self._definitions
        names = {key[1] for key in before.keys() & after.keys() if before[key] != after[key]}
        files = self._sides[0].change.files
        return (
            names
            | set(self.renames.values())
            | {_stem(file.path) for file in files if file.kind == "source" and file.old}
        )

    @cached_property
    def _changed_values(self) -> list[set[str]]:
        before, after = (
            Counter(value for file in files for value in nodes.literals_in(file.root))
            for files in self._files
        )
        return [set(before - after), set(after - before)]

    def moved_with(self, old_values: Iterable[str], new_values: Iterable[str]) -> bool:
        """Whether a test's values followed a value that changed in the source, such as a threshold."""
        lost, gained = set(old_values) - set(new_values), set(new_values) - set(old_values)
        before, after = self._changed_values
        return any(matches(lost, before) and matches(gained, after) for matches in (_is_near, _is_within))

    @cached_property
    def moved_a_limit(self) -> bool:
        """Whether any test followed a value of the source, so that the data of others may shift too."""
        before, after = (
            Counter(value for file in side.changed_files for value in nodes.literals_in(file.root))
            for side in self._sides
        )
        return self.moved_with(before - after, after - before)

    def translate(self, words: Iterable[str]) -> Tokens:
        return tuple(self.renames.get(word, word) for word in words)


def neighbours(values: set[str]) -> set[str]:
    """A boundary is tested at the number itself, and on either side of it."""
    whole = [int(value) for value in values if value.isdecimal() and len(value) < 20]
    return {str(number + step) for number in whole if number > 2 for step in (-1, 0, 1)}


def _is_near(values: set[str], others: set[str]) -> bool:
    fractions = {value for value in values if re.fullmatch(r"\d+\.\d+", value)}
    return not others.isdisjoint(neighbours(values) | fractions)


def _is_within(values: set[str], others: set[str]) -> bool:
    texts = [value for value in values if value.startswith('"')]
    return any(
        other[1:] in text for other in others if other.startswith('"') and len(other) > 2 for text in texts
    )


def _is_optional(parameter: Node) -> bool:
    has_default = nodes.field(parameter, "value", "right") is not None
    return has_default or parameter.type in ("optional_parameter", "keyword_separator")


def _vocabulary(file: SyntaxFile) -> set[str]:
    """What a test could name: parameters, members and keys, but no local variable."""
    words = {value[1:] for value in nodes.literals_in(file.root) if re.fullmatch(r'"[\w-]{3,}', value)}
    for node in nodes.walk(file.root):
        if node.type in nodes.FUNCTIONS:
            words.update(parameter_names(node))
        elif node.type in ("attribute", "keyword_argument"):
            words.add(nodes.text(nodes.field(node, "attribute", "name")))
        elif node.type in nodes.NAMES - {"identifier"}:
            words.add(nodes.text(node))
    return words - {nodes.last_word(nodes.callee(call)) for call in nodes.find(file.root, nodes.CALLS)}


def _returned_shapes(function: Node) -> set[str]:
    returns = [node for node in nodes.own_nodes(function) if node.type == "return_statement"]
    values = [value for node in returns for value in nodes.parts(node)]
    values += nodes.statements(nodes.field(function, "body"))[-1:]  # where the last expression is the result
    kinds = {value.type for value in map(nodes.unwrap, values) if nodes.parts(value)}
    return kinds & (nodes.COLLECTIONS | {"expression_list"})


def _source_files(side: Side) -> list[SyntaxFile]:
    paths = [file.old.path for file in side.change.files if file.old]
    return [file for path in paths if kind_in(side.change, path) == "source" and (file := side.file(path))]


def _defined_in(file: SyntaxFile) -> Iterable[tuple[tuple[str, str], Tokens]]:
    inline = inline_test_lines(file.language, file.source)
    for name, found in file.definitions.items():
        for node in found:
            if nodes.line_of(node) not in inline:
                yield (_owner(node), name), nodes.tokens(node)


def _owner(definition: Node) -> str:
    receiver = nodes.find(nodes.field(definition, "receiver"), {"type_identifier"})
    owner = nodes.enclosing(definition, nodes.CLASSES | {"type_spec", "struct_item", "enum_item"})
    return nodes.text(receiver[0] if receiver else nodes.field(owner, "name", "type"))


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in ("__init__", "index", "mod") else stem
