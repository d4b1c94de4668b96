"""How much of a function's answer comes from what it is given."""

import re
from itertools import pairwise

from tree_sitter import Node

from donewell.gate.rules.constants import ORDINARY
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import operator_of
from donewell.gate.syntax.model import parameter_names
from donewell.gate.syntax.nodes import field, text
from donewell.gate.syntax.values import Tokens, Variables, identifiers

_IDLE = re.compile(r"_ =|let _|del \w+$|del \w+,|void |print\(|(console|_?log(ger|ging)?)\.\w+\(")
_RAISES = nodes.types("raise_statement throw_statement")
_EMPTY_VALUES = nodes.types(
    "return pass Ok Some None Vec String new default to_string into list dict set await Promise resolve"
)
_GLANCES = _EMPTY_VALUES | nodes.types(
    "Boolean bool str len length isinstance Array isArray int float Number"
)


def result_of(function: Node) -> Tokens | None:
    """What a function returns, if it does nothing else but log and fill variables. Empty for no value."""
    body = nodes.statements(field(function, "body"))
    busy = [statement for statement in body if not _IDLE.match(text(statement))]
    if not busy:
        return None if any("(" in text(statement) for statement in body) else ()
    if not all(map(_fills_a_variable, busy[:-1])):
        return None
    words = Variables(function).expand(busy[-1:])
    return words[1:] if words[:1] == ("return",) else words


def _fills_a_variable(statement: Node) -> bool:
    declared = [node for node in nodes.walk(statement) if node.type in nodes.ASSIGNMENTS]
    is_plain = len(declared) == 1 and not nodes.find(statement, nodes.CALLS | nodes.MEMBERS | nodes.BLOCKS)
    return is_plain and "[" not in text(nodes.assigned(declared[0])[0])


def is_constant(function: Node) -> bool:
    result = result_of(function)
    if result is None:
        return False
    keys = {word for word, following in pairwise(result) if following == ":"}
    return set(identifiers(result)) - keys <= _EMPTY_VALUES


def is_echo(function: Node) -> bool:
    """Whether it hands back an argument as it came."""
    result = result_of(function) or ()
    return len(result) == 1 and result[0] in parameter_names(function)


def only_glances(function: Node) -> bool:
    """Whether it only asks if its arguments are there, converts them, or wraps them in a literal."""
    known = _GLANCES | {*parameter_names(function), *Variables(function).values}
    body = [part for part in nodes.statements(field(function, "body")) if not _IDLE.match(text(part))]
    for node in (node for part in body for node in nodes.walk(part, lambda inner: inner.type not in _RAISES)):
        is_key = node == field(node.parent, "key")
        if node.type in nodes.NAMES and text(node) not in known and not is_key:
            return False
        if node.type in nodes.LOOPS | {"this", "self"} or _computes(node):
            return False
    return True


def _computes(node: Node) -> bool:
    if re.search("subscript|comprehension|augmented|format_specifier", node.type):
        return True
    operator = operator_of(node)
    if operator in ("", "not", "!", "typeof", "and", "or", "&&", "||", "??"):
        return False
    is_test_for_blank = any(ORDINARY.fullmatch(value) or value == '"string' for value in _operands(node))
    return not (is_test_for_blank and re.match(r"[<>=!]|is", operator))


def _operands(operation: Node) -> list[str]:
    return [nodes.value_of(part) for part in nodes.parts(operation) if nodes.is_literal(part)]


def unused_parameters(function: Node) -> list[str]:
    body = nodes.statements(field(function, "body"))
    used = set().union(*(nodes.names_in(part) for part in body if not re.match(r"_ =|void ", text(part))))
    used |= {name for part in nodes.parts(field(function, "parameters")) for name in _in_default(part)}
    if not used.isdisjoint(("arguments", "locals", "vars")):
        return []
    return [name for name in parameter_names(function) if name not in used]


def _in_default(parameter: Node) -> set[str]:
    return nodes.names_in(field(parameter, "value", "right"))
