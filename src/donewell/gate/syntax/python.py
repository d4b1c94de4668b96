"""pytest and unittest."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation, from_call, from_condition
from donewell.gate.syntax.model import Import, SyntaxFile, Test, assigned_name
from donewell.gate.syntax.nodes import field, parts, text

_SKIP_MARK = re.compile(r"[@\w. =\[(]*\b(skip|skipif|skipIf|skipUnless|xfail|expectedFailure)\b")
_SKIP_CALL = re.compile(r"(pytest\.)?(skip|xfail|importorskip)|self\.skipTest|(unittest\.)?SkipTest")
_RAISES = re.compile(r"(pytest\.)?(raises|warns|deprecated_call)|\w+\.assert(Raises|Warns|Logs|NoLogs)\w*")
_PATCH = re.compile(r"(^|\.)(patch(\.object|\.multiple)?|setattr|setitem)$")
_SET_UP = re.compile(r"(?i)(async)?set_?up|tear_?down|pytest_|load_tests|run$|__")
_DEFINITIONS = nodes.types("function_definition class_definition")


class PythonFile(SyntaxFile):
    def find_tests(self) -> Iterator[Test]:
        for node in self.outline:
            if node.type != "function_definition" or not (name := text(field(node, "name"))).startswith(
                "test"
            ):
                continue
            if any("fixture" in text(mark) for mark in _decorators(node)):
                continue
            classes = [outer for outer in nodes.ancestors(node) if outer.type == "class_definition"][::-1]
            marks = [mark for owner in (*classes, node) for mark in _decorators(owner)]
            marks += [mark for mark in self.definitions.get("pytestmark", []) if _reaches(mark, node)]
            scope = tuple(text(field(outer, "name")) for outer in classes)
            yield Test(self, name, scope, _with_decorators(node), node, marks)

    def assertions_of(self, node: Node) -> list[Assertion]:
        if node.type == "assert_statement" and parts(node):
            return from_condition(node, parts(node)[0])
        if node.type == "raise_statement" and "AssertionError" in text(node):
            return [Assertion(node, Relation.HELPER)]
        if node.type != "call":
            return []
        called, given = nodes.callee(node), nodes.arguments(node)
        if _RAISES.fullmatch(called):
            block = nodes.enclosing(node, nodes.BLOCKS | {"with_statement"})
            if block and block.type == "with_statement":
                return [Assertion(node, Relation.RAISES, tuple(parts(field(block, "body"))), tuple(given))]
            named = 2 if called.endswith("Regex") else 1
            return [Assertion(node, Relation.RAISES, tuple(given[named:]), tuple(given[:named]))]
        if called in ("pytest.fail", "self.fail"):
            return [Assertion(node, Relation.HELPER)]
        if re.fullmatch(r"self\.assert[A-Z]\w+|.*assert_\w*(equal|close)", called):
            return from_call(node, nodes.last_word(called), given)
        return []

    def skip_of(self, test: Test) -> Node | None:
        calls = [
            call for call in nodes.find(test.body, nodes.CALLS) if _SKIP_CALL.fullmatch(nodes.callee(call))
        ]
        return next(
            (mark for mark in test.marks if _SKIP_MARK.match(text(mark))), calls[0] if calls else None
        )

    def mocked_by(self, node: Node) -> str | None:
        if node.type == "call" and _PATCH.search(nodes.callee(node)):
            if re.search(r"\bwraps *=", text(node)):
                return None
            named = [given for given in nodes.arguments(node)[:2] if given.type == "string"]
            return nodes.last_word(nodes.value_of(named[0])[1:]) if named else None
        if node.type == "assignment" and (target := field(node, "left")):
            if target.type == "subscript" and text(target).startswith("sys.modules"):
                return nodes.last_word("".join(nodes.literals_in(target))[1:])
            is_double = re.match(r"lambda\b|[\w.]*Mock\(", text(field(node, "right")))
            owner = text(target).partition(".")[0]
            if target.type == "attribute" and (owner in self._imported or (is_double and owner != "self")):
                return assigned_name(node)
        return None

    def imports_of(self, node: Node) -> Iterator[Import]:
        if node.type in ("import_statement", "import_from_statement"):
            module = text(field(node, "module_name"))
            for entry in node.children_by_field_name("name"):
                name = text(field(entry, "name") or entry)
                alias = text(field(entry, "alias")) or name.partition(".")[0]
                yield Import(node, module, name, alias) if module else Import(node, name, "", alias)

    def spell_imports(self, statement: Node, entries: list[Import]) -> str:
        def spelled(entry: Import) -> str:
            if entry.name:
                return f"from {entry.module} import {entry.name} as {entry.alias}"
            is_plain = entry.alias == entry.module.partition(".")[0]
            return f"import {entry.module}" + ("" if is_plain else f" as {entry.alias}")

        return "; ".join(map(spelled, entries)) or "pass"

    def surroundings(self, test: Test) -> list[Node]:
        return [node for node in self.implicit if _reaches(node, test.node) or test.file is not self]

    @cached_property
    def implicit(self) -> list[Node]:
        found = [
            _with_decorators(node)
            for node in self.outline
            if node.type == "function_definition"
            and (
                _SET_UP.match(text(field(node, "name")))
                or "autouse" in " ".join(map(text, _decorators(node)))
            )
        ]
        for statement in nodes.statements(self.root):
            inner = nodes.unwrap(statement)
            is_variable = inner.type == "assignment" and re.fullmatch(r"\w+", text(field(inner, "left")))
            is_declaration = "import" in inner.type or inner.type.endswith("definition")
            if not is_variable and not is_declaration and not nodes.find(inner, _DEFINITIONS):
                found.append(statement)
        return found

    @cached_property
    def _imported(self) -> set[str]:
        return {entry.alias for entry in self.imports}


def _with_decorators(definition: Node) -> Node:
    parent = definition.parent
    return parent if parent and parent.type == "decorated_definition" else definition


def _decorators(definition: Node) -> list[Node]:
    return [part for part in parts(_with_decorators(definition)) if part.type == "decorator"]


def _reaches(member: Node, test: Node) -> bool:
    """Whether something at the top of the file, or in a class, applies to the test."""
    owner = nodes.enclosing(member, {"class_definition"})
    if owner is None or nodes.contains(owner, test):
        return True
    bases = field(nodes.enclosing(test, {"class_definition"}), "superclasses")
    return text(field(owner, "name")) in nodes.names_in(bases)
