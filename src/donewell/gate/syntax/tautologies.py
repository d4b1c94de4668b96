"""Assertions that take their answer from the result, or leave it so much room that a wrong one fits."""

import re

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.model import Test
from donewell.gate.syntax.values import Tokens, Variables

_COPYING = nodes.types(
    "( ) [ ] { } . ... * ** await pytest approx copy deepcopy structuredClone list dict slice Array from"
)
_NUMBER = r"(?<![\w.])-?\d+(?:\.\d*)?(?:e-?\d+)?"
_VARIES = re.compile(r"(?i)elapsed|sleep|random|perf_counter|monotonic|\bnow\(|time\(\)|timeout|sampl|jitter")


def compares_with_itself(assertion: Assertion, test: Test, variables: Variables) -> bool:
    """Whether both sides are one computation, with nothing done in between that could tell them apart."""
    if assertion.relation not in (Relation.EQUAL, Relation.CLOSE):
        return False
    if not assertion.actual or not assertion.expected:
        return False
    sides = assertion.actual[0], assertion.expected[0]
    left, right = (_without_copying(variables.expand([side])) for side in sides)
    if not left or left != right or _is_an_instance(sides[0], variables):
        return False
    apart = _sources(sides[0], variables) ^ _sources(sides[1], variables)
    return _follow_each_other([*apart, assertion.node], test)


def _without_copying(words: Tokens) -> Tokens:
    return tuple(word for word in words if word not in _COPYING)


def _is_an_instance(side: Node, variables: Variables) -> bool:
    """Two objects that are built alike are how equality itself is tested."""
    made = nodes.unwrap(variables.value_of(side) or side)
    return made.type in nodes.CALLS and nodes.last_word(nodes.callee(made))[:1].isupper()


def _sources(expression: Node, variables: Variables) -> set[Node]:
    """The assigned values that flow into an expression."""
    found: set[Node] = set()
    pending = [expression]
    for current in pending:
        values = set(filter(None, map(variables.value_of, nodes.walk(current)))) - found
        found |= values
        pending += values
    return found


def _follow_each_other(steps: list[Node], test: Test) -> bool:
    """Whether they lie in one block, with nothing between them but assertions that only look."""
    own = sorted({_statement_of(step) for step in steps}, key=lambda node: node.start_byte)
    if len({statement.parent for statement in own}) > 1:
        return False
    checks = {_statement_of(made.node) for made in test.assertions if not _acts(made)}
    block = nodes.parts(own[0].parent)
    between = [node for node in block if own[0].start_byte < node.start_byte < own[-1].start_byte]
    return all(statement in own or statement in checks for statement in between)


def _acts(assertion: Assertion) -> bool:
    return any(nodes.find(part, nodes.CALLS | nodes.ASSIGNMENTS) for part in assertion.actual)


def _statement_of(node: Node) -> Node:
    while node.parent and node.parent.type not in nodes.BLOCKS:
        node = node.parent
    return node


def allows_half_the_value(assertion: Assertion, test: Test, variables: Variables) -> bool:
    """Whether its tolerance is at least half of what it expects. Times and random values do vary so."""
    if assertion.relation is not Relation.CLOSE or _VARIES.search(nodes.text(test.node)):
        return False
    code = " ".join(variables.expand([assertion.node])).replace("- ", "-")
    bound = re.search(rf"abs \( .* -({_NUMBER}) \) (?:<=?|\) \. toBeLessThan\w* \(|) ?({_NUMBER})", code)
    digits = re.search(rf"toBeCloseTo \( ({_NUMBER}) (-?\d) \)", code)
    named = re.search(rf"({_NUMBER}) (abs|abs_tol|delta|rel|rel_tol|places) = ({_NUMBER})", code)
    if named:
        value, given = abs(float(named[1])), float(named[3])
        if named[2] == "places":
            room = 10 ** -min(max(given, -9), 9) / 2
        else:
            room = given * value if named[2].startswith("rel") else given
    elif digits:
        value, room = abs(float(digits[1])), 10 ** -int(digits[2]) / 2
    elif bound:
        value, room = abs(float(bound[1])), float(bound[2])
    else:
        return False
    return 0 < value <= 2 * room
