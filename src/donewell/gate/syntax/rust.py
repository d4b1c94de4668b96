"""cargo test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation, from_call
from donewell.gate.syntax.model import Import, SyntaxFile, Test
from donewell.gate.syntax.nodes import field, text

_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)\b")


class RustFile(SyntaxFile):
    def parsable(self, source: str) -> str:
        """The grammar leaves a macro's arguments unparsed, so the common macros are read as expressions."""
        calls = re.sub(r"\b((?:debug_|prop_)?assert\w*)!\(", r"\1 (", source)
        return re.sub(r"\bvec!\[", "    [", calls)

    def find_tests(self) -> Iterator[Test]:
        for node in self.outline:
            if node.type == "function_item" and any(_TEST.match(text(mark)) for mark in attributes(node)):
                modules = [outer for outer in nodes.ancestors(node) if outer.type == "mod_item"][::-1]
                scope = tuple(text(field(module, "name")) for module in modules)
                marks = [mark for owner in (*modules, node) for mark in attributes(owner)]
                yield Test(self, text(field(node, "name")), scope, node, node, marks)

    def assertions_of(self, node: Node) -> list[Assertion]:
        if node.type == "call_expression":
            called = nodes.last_word(nodes.callee(node))
            if re.fullmatch(r"(debug_|prop_)?assert(_eq|_ne|_\w+_eq)?", called):
                return from_call(node, called, nodes.arguments(node))
            if called in ("unwrap", "expect", "unwrap_err", "expect_err"):
                return [Assertion(node, Relation.VAGUE, tuple(nodes.parts(field(node, "function"))[:1]))]
        if node.type == "try_expression":
            return [Assertion(node, Relation.VAGUE, tuple(nodes.parts(node)))]
        if node.type == "macro_invocation" and not re.match(r"e?print|dbg|format|matches", text(node)):
            return [Assertion(node, Relation.HELPER, tuple(nodes.parts(node)[1:]))]
        return []

    def assertions_of_marks(self, test: Test) -> list[Assertion]:
        body = tuple(nodes.statements(test.body))
        return [
            Assertion(mark, Relation.RAISES, body, tuple(nodes.find(mark, nodes.STRINGS)))
            for mark in test.marks
            if text(mark).startswith("#[should_panic")
        ]

    def skip_of(self, test: Test) -> Node | None:
        return next((mark for mark in test.marks if re.match(r"#\[(cfg_attr.*)?ignore", text(mark))), None)

    def mocked_by(self, node: Node) -> str | None:
        return None  # a test can only shadow a name, which shows as a definition

    def imports_of(self, node: Node) -> Iterator[Import]:
        if node.type == "use_declaration":
            module = text(field(node, "argument")).partition("::")[0]
            for name, alias in re.findall(r"(\w+)(?: as (\w+))?\s*[,;}]", text(node)):
                yield Import(node, module, name, alias or name)

    def spell_imports(self, statement: Node, entries: list[Import]) -> str:
        head, brace, _ = text(statement).partition("{")
        path = head if brace else head.rpartition("::")[0] + "::"
        if not entries or text(statement).count("{") > 1:
            return super().spell_imports(statement, entries)
        return path + "{" + ", ".join(f"{entry.name} as {entry.alias}" for entry in entries) + "};"


def attributes(item: Node) -> list[Node]:
    found = []
    before = item.prev_named_sibling
    while before and (before.type == "attribute_item" or before.type in nodes.COMMENTS):
        found += [before] if before.type == "attribute_item" else []
        before = before.prev_named_sibling
    return found[::-1]
