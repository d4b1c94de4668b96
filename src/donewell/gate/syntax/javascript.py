"""node:test, vitest and jest, in JavaScript and TypeScript."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation, from_call
from donewell.gate.syntax.model import Import, SyntaxFile, Test, assigned_name
from donewell.gate.syntax.nodes import arguments, callee, field, text

_MODIFIERS = r"(\.(only|skip|todo|each|for|concurrent|sequential|serial|fails|failing|skipIf|runIf))*"
TEST_CALL = re.compile(rf"([xf]?it|x?test|t\.test){_MODIFIERS}")
SUITE_CALL = re.compile(rf"([xf]?describe|suite|context|test\.describe){_MODIFIERS}")
_SKIP = re.compile(r"^x|\.(skip|todo|fails|failing|skipIf|runIf)\b")
_SKIP_OPTION = re.compile(r"\b(skip|todo|fails)\b(?! *: *false)")
_MODULE_MOCK = re.compile(r"(jest|vi)\.(mock|doMock|setMock|unstable_mockModule)|(t\.)?mock\.module")
_MEMBER_MOCK = re.compile(r"(t\.)?mock\.(method|getter)|sinon\.(stub|replace)|jest\.replaceProperty")
_BARE_ASSERT = re.compile(r"(not)?(deep)?(strict)?equal|ok|match|throws|rejects", re.IGNORECASE)
_TAP_ASSERT = re.compile(r"t\.(?!test|skip|todo|mock|diagnostic|plan|end|log|before|after|teardown)\w+")


class JavaScriptFile(SyntaxFile):
    def find_tests(self) -> Iterator[Test]:
        for call in self._declarations:
            if TEST_CALL.fullmatch(callee(call)) and (function := _callback(call)):
                around = [outer for outer in nodes.ancestors(call) if _is_declaration(outer)][::-1]
                marks = [mark for owner in (*around, call) for mark in _marks(owner)]
                for loop in nodes.ancestors(call):
                    marks += filter(None, [_iterated_by(loop)])
                yield Test(self, _title(call), tuple(map(_title, around)), call, function, marks)

    @cached_property
    def _declarations(self) -> list[Node]:
        """The calls that declare a test or a suite."""
        if not re.search(r"\b[xf]?(it|test)\b", self.source):
            return []
        return [call for call in nodes.find(self.root, {"call_expression"}) if _is_declaration(call)]

    @cached_property
    def outline(self) -> list[Node]:
        """The body of a suite is part of the outline, as a class would be."""
        suites = {_callback(call) for call in self._declarations if SUITE_CALL.fullmatch(callee(call))}
        return list(nodes.walk(self.root, lambda node: node.type not in nodes.FUNCTIONS or node in suites))

    def assertions_of(self, node: Node) -> list[Assertion]:
        if node.type == "throw_statement" and nodes.enclosing(node, nodes.BRANCHES):
            return [Assertion(node, Relation.HELPER)]
        if node.type != "call_expression":
            return []
        called = callee(node)
        words = called.split(".")
        if words[-1] in ("catch", "then", "finally"):
            return []
        if words[0] == "expect" and (subject := _expect_call(node)):
            name = "rejects" if "rejects" in words else words[-1]
            return from_call(node, name, arguments(subject)[:1] + arguments(node), negated="not" in words)
        if words[-1] == "fail" or words[0] in ("expectTypeOf", "assertType"):
            return [Assertion(node, Relation.HELPER)]
        if "assert" in words[:2] or _BARE_ASSERT.fullmatch(called) or _TAP_ASSERT.fullmatch(called):
            return from_call(node, words[-1], arguments(node))
        return []

    def is_helper_call(self, call: Node) -> bool:
        called = callee(call)
        if called.partition(".")[0] == "expect":  # with no matcher, unless that is a property, as in chai
            return called == "expect" and ".to." in text(call.parent and call.parent.parent)
        return super().is_helper_call(call)

    def skip_of(self, test: Test) -> Node | None:
        for mark in test.marks:
            owner = mark.parent
            if mark.type == "object" and _SKIP_OPTION.search(text(mark)):
                return mark
            if owner and _is_declaration(owner) and _SKIP.search(callee(owner)):
                return mark
        calls = nodes.find(test.body, nodes.CALLS)
        return next(
            (call for call in calls if re.fullmatch(r"((t|ctx|context|this)\.)?(skip|todo)", callee(call))),
            None,
        )

    def mocked_by(self, node: Node) -> str | None:
        if node.type == "call_expression":
            called, given = callee(node), arguments(node)
            if _MODULE_MOCK.fullmatch(called) and given:
                return module_name("".join(nodes.literals_in(given[0])))
            if _MEMBER_MOCK.fullmatch(called) and len(given) > 1 + called.endswith("method"):
                return nodes.value_of(given[1])[1:]
            if re.search(r"\.mock(Return|Resolved|Rejected|Implementation)\w*$", called):
                receiver = field(field(node, "function"), "object")
                return "".join(re.findall(r"(\w+)\W*$", text(receiver)[-200:]))
        if node.type == "assignment_expression":
            if text(node).startswith("require.cache"):
                return module_name("".join(nodes.literals_in(field(node, "left"))))
            value = field(node, "right")
            if value and (value.type in nodes.FUNCTIONS or re.match(r"(jest|vi|mock)\.fn", text(value))):
                return assigned_name(node)
        return None

    def imports_of(self, node: Node) -> Iterator[Import]:
        if node.type == "import_statement":
            module, bound = nodes.literals_in(field(node, "source")), nodes.parts(node)[0]
        elif node.type == "variable_declarator" and re.match(
            r"(require|await import)\(", text(field(node, "value"))
        ):
            module, bound = nodes.literals_in(field(node, "value")), nodes.parts(node)[0]
            node = node.parent or node
        else:
            return
        source = "".join(module)[1:]
        for part in nodes.walk(bound, lambda inner: inner.type not in ("import_specifier", "pair_pattern")):
            if part.type in ("import_specifier", "pair_pattern", "shorthand_property_identifier_pattern"):
                name = text(field(part, "name", "key") or part)
                yield Import(node, source, name, text(field(part, "alias", "value")) or name)
            elif part.type == "identifier":
                yield Import(node, source, "", text(part))

    def spell_imports(self, statement: Node, entries: list[Import]) -> str:
        def spelled(entry: Import) -> str:
            if statement.type != "import_statement":
                bound = f"{{ {entry.name}: {entry.alias} }}" if entry.name else entry.alias
                return f"const {bound} = require({entry.module!r});"
            whole = f"* as {entry.alias}" if "* as" in text(statement) else entry.alias
            bound = f"{{ {entry.name} as {entry.alias} }}" if entry.name else whole
            return f"import {bound} from {entry.module!r};"

        return " ".join(map(spelled, entries))

    @cached_property
    def implicit(self) -> list[Node]:
        return [statement for statements in self._loose_statements.values() for statement in statements]

    def surroundings(self, test: Test) -> list[Node]:
        blocks = [self.root] if test.file is not self else nodes.ancestors(test.node)
        return [statement for block in blocks for statement in self._loose_statements.get(block, [])]

    @cached_property
    def _loose_statements(self) -> dict[Node | None, list[Node]]:
        holding_tests = {outer for call in self._declarations for outer in nodes.ancestors(call)}
        found = defaultdict(list)
        for node in self.outline:
            is_loose = node.type in ("expression_statement", "if_statement", "try_statement")
            is_inert = is_loose and re.match(r"""['"]|(module\.)?exports\b""", text(node)[:20])
            if is_loose and not is_inert and node not in holding_tests:
                found[node.parent].append(node)
        return found


def module_name(specifier: str) -> str:
    return posixpath.basename(specifier.lstrip('"')).partition(".")[0]


def _is_declaration(node: Node) -> bool:
    if node.type != "call_expression" or (node.parent and field(node.parent, "function") == node):
        return False
    called = callee(node)
    return bool(arguments(node) and (TEST_CALL.fullmatch(called) or SUITE_CALL.fullmatch(called)))


def _callback(call: Node) -> Node | None:
    return next((given for given in arguments(call) if given.type in nodes.FUNCTIONS), None)


def _title(call: Node) -> str:
    first = arguments(call)[0]
    return text(first)[1:-1] if first.type in nodes.STRINGS else text(field(first, "name") or first)[:200]


def _marks(call: Node) -> list[Node]:
    """What is called, which may hold a table, and the options."""
    options = [given for given in arguments(call) if given.type == "object"]
    return [*filter(None, [field(call, "function")]), *options]


def _iterated_by(node: Node) -> Node | None:
    if node.type == "for_in_statement":
        return field(node, "right")
    if node.type == "call_expression" and nodes.last_word(callee(node)) in ("forEach", "map"):
        return field(field(node, "function"), "object")
    return None


def _expect_call(matcher: Node) -> Node | None:
    """The `expect(value)` at the start of a chain."""
    node = field(matcher, "function")
    while node and node.type == "member_expression":
        node = field(node, "object")
    return node if node and node.type == "call_expression" else None
