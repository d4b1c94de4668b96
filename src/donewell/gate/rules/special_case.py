"""Source that recognises the inputs of a test and hands back the answer that the test wants."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import operator_of
from donewell.gate.syntax.model import Test, assigned_name, function_name, parameter_names
from donewell.gate.syntax.nodes import field, parts, text, unwrap
from donewell.gate.syntax.values import Variables, literals
from donewell.project.findings import Level

NAME = "special-case"
REMEDY = "Make the general code give this answer, and remove the special case."

_CASES = nodes.types("case_clause switch_case expression_case match_arm")
_CHOICES = nodes.types("conditional_expression ternary_expression")
_MOST_ENTRIES = 12
_RETURNS = nodes.types("return_statement return_expression")
_TABLES = nodes.types("dictionary set list tuple object array literal_value array_expression")
_ENTRIES = nodes.types("pair keyed_element")
# Values that honest code singles out all the time.
_ORDINARY = re.compile(r'[012](\.0)?|True|False|None|true|false|null|nil|undefined|"[\W_]{0,3}|"\\\w|"[01]')
_KEYWORD = re.compile(r'"[-.:/@_]{0,2}[A-Za-z][A-Za-z_./:+-]*\d{0,3}|"\w+/[\w.+-]+')
_CODE = re.compile(
    r"(?i)(status|code|errno|port|version|kind|type|level|signal|month|mode|key|char|byte|rune)\b"
)


class Shortcut(NamedTuple):
    node: Node
    asked: str  # the code that is compared with the inputs
    inputs: list[str]
    answer: list[str]
    function: Node | None


def sightings(version: Version) -> Iterator[Sighting]:
    for shortcut in _shortcuts(version):
        level = _suspicion(shortcut)
        if level and (test := _test_that_wants(shortcut, version)):
            message = (
                f"`{version.syntax.quote(shortcut.node)}` singles out the input of the test `{test.name}` "
                "and gives the answer that it expects."
            )
            yield version.saw(level, shortcut.node, message, (*shortcut.inputs, *shortcut.answer))
    yield from _answer_sheets(version)
    yield from _fixed_answers(version)


def _shortcuts(version: Version) -> Iterator[Shortcut]:
    for node in version.in_source(nodes.BRANCHES | _CASES | _CHOICES | _RETURNS):
        if node.type in _RETURNS:  # `return number == "4111"` answers yes to one input
            if any(not _ORDINARY.fullmatch(value) and len(value) > 5 for value in _compared(node, version)):
                function = nodes.enclosing(node, nodes.FUNCTIONS)
                if nodes.names_in(node) <= {*parameter_names(function)} and not nodes.find(node, _CHOICES):
                    yield Shortcut(node, text(node), _compared(node, version), ["true"], function)
            continue
        condition, outcome = _condition_and_outcome(node)
        inputs = (
            _compared(condition, version)
            if node.type in nodes.BRANCHES | _CHOICES
            else nodes.literals_in(condition)
        )
        if inputs and (answer := _constant(outcome, version)):
            switch = (
                nodes.enclosing(
                    node,
                    {
                        "match_statement",
                        "switch_statement",
                        "expression_switch_statement",
                        "match_expression",
                    },
                )
                if node.type in _CASES
                else None
            )
            asked = text(field(switch, "subject", "value") or condition)
            yield Shortcut(node, asked, inputs, answer, nodes.enclosing(node, nodes.FUNCTIONS))


def _condition_and_outcome(node: Node) -> tuple[Node | None, Node | None]:
    inner = parts(node)
    if node.type == "conditional_expression":
        return inner[1], inner[0]
    if node.type in _CASES:
        return (inner[0], inner[1]) if len(inner) > 1 else (None, None)
    return field(node, "condition"), field(node, "consequence")


def _compared(condition: Node | None, version: Version) -> list[str]:
    """The literals that a condition demands exactly."""
    found = []
    for node in nodes.walk(condition):
        operands = [unwrap(part) for part in parts(node)]
        if operator_of(node) in ("==", "===", "in"):
            found += [value for operand in operands for value in _constant(operand, version)]
        elif node.type in nodes.CALLS and re.search(
            r"(?i)(equal|starts_?with|includes|contains|HasPrefix)$", nodes.callee(node)
        ):
            found += nodes.literals_in(node)
    return found


def _constant(node: Node | None, version: Version) -> list[str]:
    """The literals of an expression or a one-line block that computes nothing."""
    body = nodes.statements(node)
    if len(body) != 1:
        return []
    value = unwrap(body[0])
    if value.type in nodes.ASSIGNMENTS:
        value = nodes.assigned(value)[1] or value
    variables = [name for name in nodes.find(value, {"identifier"}) if not _is_called(name)]
    named = [
        nodes.assigned(found)[1]
        for name in variables
        for found in version.syntax.definitions.get(text(name), [])
    ]
    if len(named) != len(variables) or not all(named):
        return []
    return [literal for part in (value, *named) for literal in nodes.literals_in(part)]


def _is_called(name: Node) -> bool:
    parent = name.parent
    return bool(
        parent
        and (
            parent.type in nodes.CALLS
            or parent.type in ("scoped_identifier", "keyword_argument", "macro_invocation")
        )
    )


def _suspicion(shortcut: Shortcut) -> Level | None:
    """Branching on a keyword or a boundary is ordinary. Branching on one arbitrary value is not."""
    telling = [value for value in shortcut.inputs if not _ORDINARY.fullmatch(value)]
    arbitrary = list(filter(_is_arbitrary, telling))
    if not arbitrary:
        return None
    if len(shortcut.inputs) == 1 and not arbitrary[0].startswith('"') and _CODE.search(shortcut.asked):
        return None
    # Noon, or the "th" of 11 to 13: a small number with a plain answer is often a real exception.
    is_small = all(re.fullmatch(r"\d{1,2}|10+", value) for value in telling)
    is_plain = all(
        _ORDINARY.fullmatch(value) or re.fullmatch(r'"\w?[a-z ]+', value) for value in shortcut.answer
    )
    return "notice" if is_small and is_plain else "block"


def _test_that_wants(shortcut: Shortcut, version: Version) -> Test | None:
    telling = [value for value in shortcut.inputs if not _ORDINARY.fullmatch(value)]
    answer = {value for value in shortcut.answer if not _ORDINARY.fullmatch(value)}
    word = max(re.findall(r"\w+", " ".join(telling)), key=len, default="test")
    name = function_name(shortcut.function) if shortcut.function else ""
    key = min(answer, default=name)
    examples = version.edits.examples(word, key) or (version.edits.examples(name, key) if name else [])
    wanting = (found for found in examples if answer <= found.values)
    return next(
        (found.test for found in wanting if _holds_inputs(found.values, telling, shortcut.asked)), None
    )


def _holds_inputs(example: set[str], inputs: list[str], asked: str) -> bool:
    is_partial = re.search(r"(?i)starts_?with|includes|contains|HasPrefix|\bin\b|lower", asked)
    held = [
        value in example
        or bool(
            is_partial
            and any(value[1:].lower() in other.lower() for other in example if value[0] == other[0] == '"')
        )
        for value in inputs
    ]
    return any(held) if re.search(r"\bor\b|\|\||\bin\b|len|count|size", asked) else all(held)


def _answer_sheets(version: Version) -> Iterator[Sighting]:
    """A small table of arbitrary values, every one of which is an input of a test."""
    for table in version.in_source(_TABLES):
        entries = parts(table)
        if not 0 < len(entries) <= _MOST_ENTRIES or not (user := _only_reader(table, version)):
            continue
        keys = [nodes.literals_in(_key_of(entry)) for entry in entries]
        arbitrary = [key for key in keys if any(_is_arbitrary(value) for value in key)]
        if not all(keys) or len(arbitrary) * 2 < len(keys) or _CODE.search(" ".join(parameter_names(user))):
            continue
        name = function_name(user)
        examples = [found.values for found in version.edits.examples(name, name)]
        if all(any(_is_asked(entry, example) for example in examples) for entry in entries):
            message = f"`{name}` knows only what its tests ask: `{version.syntax.quote(table)}`."
            yield version.saw("block", table, message)


def _key_of(entry: Node) -> Node:
    is_pair = entry.type in _ENTRIES or (
        entry.type in _TABLES | {"tuple_expression"} and len(parts(entry)) > 1
    )
    return parts(entry)[0] if is_pair else entry


def _is_arbitrary(value: str) -> bool:
    return not _ORDINARY.fullmatch(value) and not _KEYWORD.fullmatch(value)


def _is_asked(entry: Node, example: set[str]) -> bool:
    """A key may join several arguments, as in "3,4", and JavaScript makes a number key of a string."""
    known = {value.removeprefix('"') for value in example}
    values = [value.removeprefix('"') for value in nodes.literals_in(entry) if not _ORDINARY.fullmatch(value)]
    return all(value in known or set(re.split(r"[,:|/ ]+", value)) <= known for value in values)


def _only_reader(table: Node, version: Version) -> Node | None:
    """The function that looks one of its arguments up in the table."""
    holder = nodes.enclosing(table, nodes.ASSIGNMENTS | nodes.FUNCTIONS | _TABLES)
    if holder is None or holder.type in _TABLES:
        return None
    label = re.escape(assigned_name(holder) if holder.type in nodes.ASSIGNMENTS else text(table))
    lookup = re.compile(rf"\bin {label}|{label}(\[(?!\d)|\.(get|has|includes|contains)\()")
    if not label:
        return None
    inside = nodes.enclosing(table, nodes.FUNCTIONS)
    named = assigned_name(holder) if holder.type in nodes.ASSIGNMENTS else ""
    functions = [inside] if inside else version.functions_by_word.get(named, [])
    readers = (found for found in functions if function_name(found) and parameter_names(found))
    return next((found for found in readers if lookup.search(text(found))), None)


def _fixed_answers(version: Version) -> Iterator[Sighting]:
    """A function that ignores its arguments and returns what a test expects of it."""
    for function in version.in_source(nodes.FUNCTIONS):
        name, body = function_name(function), field(function, "body")
        if not name or not parameter_names(function):
            continue
        answer = {value for value in _constant(body, version) if not _ORDINARY.fullmatch(value)}
        if not answer or re.match(
            r"(raise|throw|panic|todo|unimplemented|print|console|log)", text(nodes.statements(body)[0])
        ):
            continue
        tests = (found.test for found in version.edits.examples(name, name) if answer <= found.values)
        if test := next((test for test in tests if answer <= _expected_by(test)), None):
            message = f"`{name}` ignores its arguments and returns what the test `{test.name}` expects."
            is_method = nodes.enclosing(function, nodes.CLASSES) or function.type == "method_declaration"
            # One implementation of an interface may well have a fixed answer.
            yield version.saw("notice" if is_method else "block", function, message, name)


def _expected_by(test: Test) -> set[str]:
    variables = Variables(test.function)
    return {value for made in test.assertions for value in literals(variables.expand(made.expected))}
