"""What an assertion demands, and how much, whichever library spells it."""

import re
from enum import Enum
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.nodes import field, parts, text, unwrap


class Relation(Enum):
    EQUAL = "equal"
    TRUE = "true"
    RAISES = "raises"
    HELPER = "helper"  # a call that asserts on the test's behalf
    CLOSE = "close"
    PARTIAL = "partial"  # contains, matches, or lies on one side of a bound
    VAGUE = "vague"  # exists, has a type, differs from something, or is one of several things
    VACUOUS = "vacuous"  # cannot fail


STRENGTH = {
    **dict.fromkeys((Relation.EQUAL, Relation.TRUE, Relation.RAISES, Relation.HELPER), 4),
    Relation.CLOSE: 3,
    Relation.PARTIAL: 2,
    Relation.VAGUE: 1,
    Relation.VACUOUS: 0,
}


class Assertion(NamedTuple):
    node: Node
    relation: Relation
    actual: tuple[Node, ...] = ()
    expected: tuple[Node, ...] = ()

    @property
    def strength(self) -> int:
        return STRENGTH[self.relation]


_EQUAL, _UNEQUAL = nodes.types("== === is"), frozenset(("!=", "!==", "is not"))
_BOUNDS = nodes.types("< <= > >=")
_AND, _OR = nodes.types("and &&"), nodes.types("or ||")
_FALSY = nodes.types('False false None null undefined nil 0 "')
_NEGATION = re.compile(r"\bnot |! |!=|\b[fF]alse\b")
_AFFIRMED = {"!=": "==", "False": "True", "false": "true"}
_WILDCARD = re.compile(r"\b(ANY|Anything|expect\.(any|anything)\b)")
_INEXACT = re.compile(r"\bapprox\(|\bexpect\.\w+(Containing|Matching|To)\(")
# Matched in order against the name of an assertion or a predicate, in lower case and without underscores.
_RELATION_BY_NAME = [
    (re.compile(pattern), relation)
    for pattern, relation in [
        (r"doesnot(throw|reject)|notpanics|noerror|iferror", Relation.TRUE),
        (r"raises|throw|reject|warns|panics|^error|equalerror|assertlogs", Relation.RAISES),
        (r"not(deep|strict)*equal|notnone|notnil|isnot$|notempty|notzero|^assertne$|^not$", Relation.VAGUE),
        (r"instance|typeof|istype|defined$(?<!undefined)|hasattr|callable|exists|isarray", Relation.VAGUE),
        (r"isok$|issome$|isfinite|isinteger|oneof|^any$|^some$", Relation.VAGUE),
        (r"almost|close(?!d)|indelta|inepsilon|approx|countequal|elementsmatch|equalfold", Relation.CLOSE),
        (r"greater|less|contain|partial", Relation.PARTIAL),
        (r"snapshot|equal|^tobe$|^assertis$|eq$|eql$|^is$|same|exactly|with$(?<!swith)", Relation.EQUAL),
        (
            r"^assert(not)?in$|include|match|regex|swith$|subset|above|below",
            Relation.PARTIAL,
        ),
        (r"property|^test$|^search$|hasprefix|hassuffix|length$|^len$", Relation.PARTIAL),
    ]
]


def relation_named(name: str) -> Relation:
    plain = name.lower().replace("_", "")
    return next((found for pattern, found in _RELATION_BY_NAME if pattern.search(plain)), Relation.TRUE)


def from_call(node: Node, name: str, operands: list[Node], *, negated: bool = False) -> list[Assertion]:
    """The assertions that a library call such as `assertEqual(a, b)` makes."""
    relation = relation_named(name)
    if relation is Relation.RAISES and not negated:
        runs = [operand for operand in operands[:1] if unwrap(operand).type in nodes.FUNCTIONS | nodes.CALLS]
        return [Assertion(node, relation, tuple(runs), tuple(operands[len(runs) :]))]
    if (
        relation is Relation.TRUE
        and operands
        and re.search(r"(?i)(true|truthy|false|falsy|ok|assert)$", name)
    ):
        return from_condition(node, operands[0], holds=bool(re.search("(?i)fals", name)) == negated)
    if negated and relation is not Relation.PARTIAL:
        relation = Relation.VAGUE
    if relation is Relation.TRUE:  # the name holds the expectation, as in `toBeNull`
        return [_between(node, Relation.EQUAL, operands[:1])]
    return [_between(node, relation, operands if relation is Relation.CLOSE else operands[:2])]


def from_condition(node: Node, condition: Node, *, holds: bool = True) -> list[Assertion]:
    """The assertions made by demanding that `condition` is true, or false. Each side of an `and` is one."""
    found, pending = [], [(unwrap(condition), holds)]
    while pending:
        current, holds = pending.pop()
        operator, operands = operator_of(current), [unwrap(part) for part in parts(current)]
        if operator in ("not", "!"):
            pending.append((operands[0], not holds))
        elif operator in (_AND if holds else _OR):
            pending += [(operand, holds) for operand in reversed(operands)]
        else:
            found.append(_simple(node, current, holds))
    return found


def operator_of(node: Node) -> str:
    if not node.type.endswith(("_operator", "binary_expression", "unary_expression")):
        return ""
    return " ".join(text(field(node, "operator", "operators") or node.children[0]).split())


def _simple(node: Node, condition: Node, holds: bool) -> Assertion:
    operator, operands = operator_of(condition), [unwrap(part) for part in parts(condition)]
    if operator in _AND | _OR:
        certain = any(_is_certain(operand, holds) for operand in operands) or _are_opposites(*operands)
        return Assertion(node, Relation.VACUOUS if certain else Relation.VAGUE, (condition,))
    if _is_certain(condition, holds):
        return Assertion(node, Relation.VACUOUS, (condition,))
    if operator in _EQUAL | _UNEQUAL:
        is_type = re.match(r"typeof\b|type\(", text(condition))
        exact = (operator in _EQUAL) == holds and not is_type
        return _between(node, Relation.EQUAL if exact else Relation.VAGUE, operands)
    if operator in _BOUNDS:
        if holds and re.fullmatch(r"(len\(.*\)|.*\.(length|len\(\))) *>= *0", text(condition)):
            return Assertion(node, Relation.VACUOUS, (condition,))
        is_tolerance = re.search(r"\b[aA]bs\(", text(condition))
        return _between(node, Relation.CLOSE if is_tolerance else Relation.PARTIAL, operands)
    if operator in ("in", "not in", "instanceof"):
        is_choice = operands[-1].type in nodes.COLLECTIONS or operator == "instanceof"
        return _between(node, Relation.VAGUE if is_choice else Relation.PARTIAL, operands)
    if condition.type in nodes.CALLS:
        relation = relation_named(nodes.last_word(nodes.callee(condition)))
        if relation is Relation.EQUAL and len(given := nodes.arguments(condition)) == 2:
            return _between(node, relation if holds else Relation.VAGUE, given)
        if relation in (Relation.CLOSE, Relation.PARTIAL, Relation.VAGUE):
            return Assertion(node, relation, (condition,))
    return Assertion(node, Relation.TRUE, (condition,))


def _are_opposites(left: Node, right: Node) -> bool:
    """Such as `a` and `not a`, or `a is True` and `a is False`."""
    sides = [" ".join(nodes.tokens(side)) for side in (left, right)]
    plain = {_NEGATION.sub(lambda found: _AFFIRMED.get(found[0], ""), side) for side in sides}
    return len(plain) == 1 and sides[0] != sides[1]


def _is_certain(condition: Node, holds: bool) -> bool:
    if re.fullmatch(r"isinstance\(.*, object\)", text(condition)):
        return holds
    if condition.type == "tuple":  # `assert (a == b, "message")`
        return holds and bool(parts(condition))
    return nodes.is_literal(condition) and (nodes.value_of(condition) not in _FALSY) == holds


def _between(node: Node, relation: Relation, operands: list[Node]) -> Assertion:
    if len(operands) > 1 and _likeness_to_expectation(operands[0]) > _likeness_to_expectation(operands[1]):
        operands = [operands[1], operands[0], *operands[2:]]
    if relation is Relation.EQUAL and len(operands) > 1:
        if _WILDCARD.search(expected := text(operands[1])):
            relation = Relation.VAGUE if _WILDCARD.match(expected.removeprefix("mock.")) else Relation.PARTIAL
        elif _INEXACT.search(expected):
            relation = Relation.CLOSE
    return Assertion(node, relation, tuple(operands[:1]), tuple(operands[1:]))


def _likeness_to_expectation(operand: Node) -> int:
    if re.match(r"(?i)(\w+\.)?(want|expected|approx)", text(operand)):
        return 2
    return int(not nodes.names_in(operand))
