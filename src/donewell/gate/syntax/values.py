"""Follows a test's variables and tables to the values that it really uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.model import SyntaxFile, Test
from donewell.gate.syntax.nodes import field, parts, text, unwrap

Tokens = tuple[str, ...]
_MOST_TOKENS = 2_000  # variables that feed each other could otherwise expand without bound
_LITERAL = re.compile(r'"|\d|(True|False|None|true|false|null|nil|undefined)$')
_WORD = re.compile(r"[^\W\d]\w*")
# Waiting for a result, or collecting it, hides nothing of it. Sorting, rounding or a set would.
_CONVERSIONS = nodes.types(
    "await asyncio run list tuple dict str bytes decode tolist Array from String ... string slices Collect "
    "collect Vec to_string as_str as_ref"
)
_TABLE_MARK = re.compile(r"parametrize|parameterized|\.(each|for)\b")


class Variables:
    """The plain assignments in a function."""

    def __init__(self, function: Node | None) -> None:
        self.function = function
        self.values: dict[str, list[Node]] = defaultdict(list)
        for node in nodes.walk(function):
            target, value = nodes.assigned(node) if node.type in nodes.ASSIGNMENTS else (None, None)
            if (
                target
                and value
                and not nodes.find(target, nodes.MEMBERS | {"subscript", "subscript_expression"})
            ):
                for name in nodes.names_in(target):
                    self.values[name].append(value)

    def expand(self, expressions: Iterable[Node]) -> Tokens:
        """The tokens, with each variable replaced by what was last assigned to it."""
        words: list[str] = []
        pending = [leaf for expression in expressions for leaf in nodes.leaves(expression)][::-1]
        for _ in range(_MOST_TOKENS):
            if not pending:
                break
            leaf = pending.pop()
            if value := self.value_of(leaf):
                pending += list(nodes.leaves(value))[::-1]
            else:
                words += nodes.tokens(leaf)
        return (*words, *(word for leaf in reversed(pending) for word in nodes.tokens(leaf)))

    def value_of(self, name: Node) -> Node | None:
        if name.type != "identifier" or text(name) not in self.values:
            return None
        if name in (field(name.parent, "attribute"), field(name.parent, "name")):
            return None
        return next(
            (value for value in reversed(self.values[text(name)]) if value.end_byte <= name.start_byte), None
        )

    def is_vacuous(self, assertion: Assertion) -> bool:
        """Whether it compares a thing with itself, or mentions no code at all."""
        if assertion.relation in (Relation.VACUOUS, Relation.HELPER, Relation.RAISES) or not assertion.actual:
            return assertion.relation is Relation.VACUOUS
        operands = [unwrap(node) for node in assertion.actual + assertion.expected]
        if all(self._is_constant(operand) for operand in operands):
            return not re.search(r"\b(False|false|0)\b", text(operands[0])) or len(operands) > 1
        return assertion.relation is Relation.EQUAL and len(operands) == 2 and self._same(*operands)

    def _same(self, left: Node, right: Node) -> bool:
        """Two variables that are filled alike may test equality or a cache, so they do not count."""
        if nodes.is_literal(right):
            return False
        return (
            text(left) == text(right)
            or self._was_just_given(left, right)
            or self._was_just_given(right, left)
        )

    def _was_just_given(self, name: Node, expression: Node) -> bool:
        """With anything done in between, the comparison shows that this changed nothing."""
        if not (value := self.value_of(name)) or text(value) != text(expression):
            return False
        until = min(name.start_byte, expression.start_byte)
        acts = nodes.find(self.function, nodes.CALLS | nodes.ASSIGNMENTS)
        return not any(value.end_byte <= act.start_byte and act.end_byte <= until for act in acts)

    def _is_constant(self, operand: Node) -> bool:
        if not nodes.names_in(operand):
            return True
        value = self.value_of(operand)
        return bool(
            value
            and nodes.is_literal(unwrap(value))
            and len(self.values[text(operand)]) == 1
            and _is_only_read(operand)
        )


def _is_only_read(name: Node) -> bool:
    """Whether nothing but assertions mention the variable, so that nothing can have changed it."""
    functions = [outer for outer in nodes.ancestors(name) if outer.type in nodes.FUNCTIONS]
    return len(re.findall(rf"\b{re.escape(text(name))}\b", text(functions[0] if functions else None))) == 2


def literals(words: Iterable[str]) -> list[str]:
    return [word for word in words if _LITERAL.match(word)]


def identifiers(words: Iterable[str]) -> list[str]:
    return [word for word in words if _WORD.fullmatch(word) and not _LITERAL.match(word)]


def likeness(one: Iterable[str], other: Iterable[str]) -> float:
    """The share of words that two pieces of code have in common, from 0 to 1."""
    left, right = (
        Counter(word for word in words if word[:1].isalnum() or word[:1] in '"_') for words in (one, other)
    )
    return 2 * (left & right).total() / (left.total() + right.total() or 1)


def only_converts(old: Iterable[str], new: Iterable[str]) -> bool:
    """Whether `new` is `old` with a value awaited or converted, as when a list has become an iterator."""
    before, after = Counter(old), Counter(new)
    added = {word for word in after - before if _WORD.match(word) or _LITERAL.match(word) or word == "..."}
    return not before - after and bool(added & _CONVERSIONS) and added <= _CONVERSIONS | {"async", "_"}


def split_arguments(words: Tokens, functions: Container[str]) -> tuple[Tokens, Tokens]:
    """The tokens outside the arguments of calls to these functions, and the tokens inside them."""
    outside: list[str] = []
    inside: list[str] = []
    depth = 0
    for previous, word in zip(("", *words), words, strict=False):
        if word == "(" and (depth or previous in functions):
            depth += 1
        (inside if depth else outside).append(word)
        if word == ")" and depth:
            depth -= 1
    return tuple(outside), tuple(inside)


def tables_of(test: Test) -> list[Node]:
    """The expressions that yield a test's rows: its parameters, and what it or its declaration loops over."""
    tables = []
    for mark in test.marks:
        call = next(iter(nodes.find(mark, nodes.CALLS)), None)
        if call and _TABLE_MARK.search(called := nodes.callee(call)):
            tables += nodes.arguments(call)[called.endswith("parametrize") :][:1]
        elif mark.parent and mark.parent.type in ("for_in_statement", "member_expression"):
            tables.append(mark)
    for node in nodes.walk(test.function):
        if node.type in nodes.LOOPS or node.type == "range_clause":
            tables += filter(None, [field(node, "right", "value")])
        elif node.type in nodes.CALLS and nodes.last_word(nodes.callee(node)) == "forEach":
            tables += filter(None, [field(field(node, "function"), "object")])
    return tables


def rows_of(test: Test, definitions: Mapping[str, list[Node]]) -> list[Node]:
    """The rows of a test's tables. `definitions` resolves a table that has a name."""
    variables = Variables(test.function)
    rows = [mark for mark in test.marks if re.match(r"#\[(case|test_case)\b", text(mark))]
    pending, seen = tables_of(test), set()
    for node in pending:
        if node.type in nodes.COLLECTIONS:
            rows += parts(node)
        elif node.type != "identifier":
            pending += parts(node)
        elif value := variables.value_of(node):
            pending.append(value)
        elif text(node) not in seen:
            seen.add(text(node))
            pending += filter(None, [nodes.assigned(found)[1] for found in definitions.get(text(node), [])])
    return rows


class Example(NamedTuple):
    """Literals that a test uses together: one row's, or all its own and those of the constants it names."""

    test: Test
    values: set[str]


def index_examples(file: SyntaxFile) -> dict[str, list[Example]]:
    """Each example, under its literals and under the names that its test uses."""
    index = defaultdict(list)
    for test in file.tests:
        named = [node for name in test.names for node in file.definitions.get(name, [])]
        constants = [node for node in named if node.type in nodes.ASSIGNMENTS]
        groups = [[row] for row in rows_of(test, file.definitions)] + [[test.node, *test.marks, *constants]]
        for group in groups:
            example = Example(test, {value for node in group for value in nodes.literals_in(node)})
            for key in example.values | test.names:
                index[key].append(example)
    return index
