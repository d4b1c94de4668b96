"""A parsed file. Each language fills in how its tests, assertions, mocks and imports are spelled."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.grammars import parse
from donewell.gate.syntax.nodes import field, text

_HELPER = re.compile(r"(?i)_*(assert|check|expect|verify|ensure|must|should|compare)")
_TYPES = nodes.types(
    "type_spec struct_item enum_item type_item enum_variant interface_declaration type_alias_declaration "
    "enum_declaration field_declaration public_field_definition field_definition mod_item"
)


@dataclass(eq=False)
class Test:
    file: "SyntaxFile"
    name: str  # of a JavaScript test: its title, as the source spells it
    scope: tuple[str, ...]  # the classes, suites or modules around it
    node: Node
    function: Node | None
    marks: list[Node]  # decorators, attributes and options, those of its scope included

    __test__ = False  # for pytest, which would collect a class of this name

    @property
    def line(self) -> int:
        return nodes.line_of(field(self.function, "name") or self.node)

    @property
    def body(self) -> Node | None:
        return field(self.function, "body")

    @cached_property
    def names(self) -> set[str]:
        # A title is no name of its own: `test("mask")` may well call `mask`.
        own = text(field(self.function, "name"))
        return nodes.names_in(self.node).union(*map(nodes.names_in, self.marks)) - {own}

    @cached_property
    def called(self) -> set[str]:
        return {nodes.last_word(nodes.callee(call)) for call in nodes.find(self.body, nodes.CALLS)}

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """Everything but its name."""
        around = [mark for mark in self.marks if not nodes.contains(self.node, mark)]
        words = [word for node in (*around, self.node) for word in nodes.tokens(node)]
        return tuple(word for word in words if word.removeprefix('"') != self.name)

    @cached_property
    def assertions(self) -> list[Assertion]:
        return self.file.assertions_in(self.function) + self.file.assertions_of_marks(self)

    @cached_property
    def skip(self) -> Node | None:
        """What keeps the test from running or from failing, always or on some condition."""
        return self.file.skip_of(self)


class Mock(NamedTuple):
    node: Node
    target: str  # the last word of what it replaces: a function, an attribute or a module


class Import(NamedTuple):
    node: Node  # the statement
    module: str
    name: str  # empty when the whole module is imported
    alias: str

    @property
    def stem(self) -> str:
        """The last word of the module, as a file would be named."""
        return re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", self.module))[-1]


class SyntaxFile(ABC):
    def __init__(self, path: str, language: str, source: str) -> None:
        self.path = path
        self.language = language
        self.source = source
        self.root = parse(language, self.parsable(source)).root_node

    def parsable(self, source: str) -> str:
        """The text to parse. Every offset must stay where it is."""
        return source

    def quote(self, node: Node, most: int = 100) -> str:
        return excerpt(self.written(node), most)

    def written(self, node: Node) -> str:
        return self._bytes[node.start_byte : node.end_byte].decode(errors="replace")

    @cached_property
    def _bytes(self) -> bytes:
        return self.source.encode(errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @cached_property
    def outline(self) -> list[Node]:
        """Every node outside the bodies of functions and the insides of data."""
        closed = nodes.FUNCTIONS | nodes.COLLECTIONS
        return list(nodes.walk(self.root, lambda node: node.type not in closed))

    @cached_property
    def tests(self) -> list[Test]:
        return list(self.find_tests())

    @cached_property
    def tests_by_name(self) -> dict[str, list[Test]]:
        named = defaultdict(list)
        for test in self.tests:
            named[test.name].append(test)
        return dict(named)

    def namesakes(self, test: Test) -> list[Test]:
        """This file's tests with the name and scope of one from another version."""
        return [other for other in self.tests_by_name.get(test.name, []) if other.scope == test.scope]

    @cached_property
    def imports(self) -> list[Import]:
        return [found for node in self.outline for found in self.imports_of(node)]

    @cached_property
    def definitions(self) -> dict[str, list[Node]]:
        """Functions, types, members and variables by name. Those local to a function are left out."""
        found = defaultdict(list)
        imports = {entry.alias for entry in self.imports}
        for node in self.outline:
            if node.type in nodes.ASSIGNMENTS:
                if (name := assigned_name(node)) and (name not in imports or not self._is_import(node)):
                    found[name].append(node)
            elif node.type in nodes.FUNCTIONS | nodes.CLASSES | _TYPES and field(node, "name", "property"):
                whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
                found[text(field(node, "name", "property"))].append(whole)
        return dict(found)

    def _is_import(self, node: Node) -> bool:
        return any(nodes.contains(entry.node, node) for entry in self.imports)

    def assertions_in(self, region: Node | None) -> list[Assertion]:
        found = []
        for node in nodes.walk(region):
            made = self.assertions_of(node)
            if not made and node.type in nodes.CALLS and self.is_helper_call(node):
                made = [Assertion(node, Relation.HELPER, tuple(nodes.arguments(node)))]
            found += made
        return found

    def is_helper_call(self, call: Node) -> bool:
        return bool(_HELPER.match(nodes.last_word(nodes.callee(call))))

    def mocks_in(self, region: Node | None) -> list[Mock]:
        return [Mock(node, target) for node in nodes.walk(region) if (target := self.mocked_by(node))]

    @cached_property
    def lasting_mocks(self) -> list[Mock]:
        """Assignments to something imported. Nothing undoes them, so they reach the tests that follow."""
        owners = "|".join(re.escape(entry.alias) for entry in self.imports)
        if not owners or not re.search(rf"\b({owners})\.[\w.\[\]'\"]+ *= ", self.source):
            return []
        assignments = [mock for mock in self.mocks_in(self.root) if mock.node.type in nodes.ASSIGNMENTS]
        return [mock for mock in assignments if re.match(rf"({owners})\.", text(mock.node))]

    def assertions_of_marks(self, test: Test) -> list[Assertion]:
        return []

    @cached_property
    def implicit(self) -> list[Node]:
        """Code that runs for tests although they do not name it: set-up, hooks and loose statements."""
        return []

    def surroundings(self, test: Test) -> list[Node]:
        """The implicit code that applies to one test, which may be in another file."""
        return self.implicit

    def spell_imports(self, statement: Node, entries: list[Import]) -> str:
        """Code to put in place of an import statement, so that it imports only `entries`."""
        return self.written(statement) if entries else ""

    @abstractmethod
    def find_tests(self) -> Iterator[Test]: ...

    @abstractmethod
    def assertions_of(self, node: Node) -> list[Assertion]: ...

    @abstractmethod
    def skip_of(self, test: Test) -> Node | None: ...

    @abstractmethod
    def mocked_by(self, node: Node) -> str | None: ...

    @abstractmethod
    def imports_of(self, node: Node) -> Iterator[Import]: ...


def excerpt(code: str, most: int = 160) -> str:
    """Code on one line, for a message. Secrets go first, since half of one would not be recognised."""
    from donewell.project.secrets import scrub

    words = " ".join(scrub(code[:5_000]).split())
    return words if len(words) <= most else words[: most - 3] + "..."


def assigned_name(assignment: Node) -> str:
    """The last word of the one thing that is assigned, or nothing."""
    target = nodes.assigned(assignment)[0]
    target = target and nodes.unwrap(target)
    if target and target.type in nodes.MEMBERS:
        target = field(target, "attribute", "property", "field")
    return text(target) if target and target.type in nodes.NAMES else ""


def function_name(function: Node) -> str:
    """Its own name, or that of the variable or key that holds it."""
    if name := field(function, "name"):
        return text(name)
    holder = function.parent
    if holder and holder.type in nodes.ASSIGNMENTS:
        return assigned_name(holder)
    return text(field(holder, "key")).strip("'\"") if holder and holder.type == "pair" else ""


def parameter_names(function: Node | None) -> list[str]:
    """Without the receiver."""
    listed = field(function, "parameters", "parameter")
    names: list[str] = []
    for parameter in [listed] if listed and listed.type in nodes.NAMES else nodes.parts(listed):
        declared = parameter.children_by_field_name("name") or [
            field(parameter, "pattern", "left") or parameter
        ]
        for part in declared:
            outside_types = nodes.walk(part, lambda node: node.type != "type")
            names += [text(node) for node in outside_types if node.type in nodes.NAMES]
    return [name for name in names if name not in ("self", "cls")]
