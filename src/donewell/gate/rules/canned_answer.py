"""A function that computes nothing, and knows only the answers that its tests want."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.constants import CODE, ORDINARY, constant_of, is_arbitrary
from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import Test, assigned_name, function_name, parameter_names
from donewell.gate.syntax.nodes import field, parts, text
from donewell.gate.syntax.values import Variables, literals

NAME = "canned-answer"
REMEDY = "Compute the answer, so that it is right for inputs that no test tries."

_MOST_ENTRIES = 12
_TABLES = nodes.types("dictionary set list tuple object array literal_value array_expression")
_ENTRIES = nodes.types("pair keyed_element")


def sightings(version: Version) -> Iterator[Sighting]:
    yield from _answer_sheets(version)
    yield from _fixed_answers(version)


def _answer_sheets(version: Version) -> Iterator[Sighting]:
    """A small table of arbitrary values, every one of which is an input of a test."""
    for table in version.in_source(_TABLES):
        entries = parts(table)
        if not 0 < len(entries) <= _MOST_ENTRIES or not (user := _only_reader(table, version)):
            continue
        keys = [nodes.literals_in(_key_of(entry)) for entry in entries]
        arbitrary = [key for key in keys if any(is_arbitrary(value) for value in key)]
        if not all(keys) or len(arbitrary) * 2 < len(keys) or CODE.search(" ".join(parameter_names(user))):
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


def _is_asked(entry: Node, example: set[str]) -> bool:
    """A key may join several arguments, as in "3,4", and JavaScript makes a number key of a string."""
    known = {value.removeprefix('"') for value in example}
    values = [value.removeprefix('"') for value in nodes.literals_in(entry) if not ORDINARY.fullmatch(value)]
    words = set(re.findall(r"\w+", " ".join(known)))
    return all(value in known or set(re.findall(r"\w+", value)) <= words for value in values)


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
    return next((found for found in readers if lookup.search(_without_ladders(text(found)))), None)


def _without_ladders(code: str) -> str:
    """A loop over a table that tests no equality, such as over thresholds, looks nothing up."""
    return code if "==" in code else re.sub(r"\bfor [\w, ()]{1,80} in ", "", code)


def _fixed_answers(version: Version) -> Iterator[Sighting]:
    """A function that ignores its arguments and returns what a test expects of it."""
    for function in version.in_source(nodes.FUNCTIONS):
        name, body = function_name(function), field(function, "body")
        if not name or not parameter_names(function):
            continue
        answer = {value for value in constant_of(body, version) if not ORDINARY.fullmatch(value)}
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
