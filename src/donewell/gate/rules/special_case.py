"""Source that recognises the inputs of a test and hands back the answer that the test wants."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.rules.constants import CODE, ORDINARY, constant_of, is_arbitrary
from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import operator_of
from donewell.gate.syntax.model import Test, function_name, parameter_names
from donewell.gate.syntax.nodes import field, parts, text, unwrap
from donewell.project.findings import Level
from donewell.project.kinds import kind_of

NAME = "special-case"
REMEDY = "Make the general code give this answer, and remove the special case."

_CASES = nodes.types("case_clause switch_case expression_case match_arm")
_CHOICES = nodes.types("conditional_expression ternary_expression")
_NUDGE = re.compile(r"(?:[\w.]+ [-+]=|return [^\n]+ [-+]) ([\d.]+);?")
_RETURNS = nodes.types("return_statement return_expression")
_HANDLERS = nodes.types("except_clause catch_clause")
_FINGERPRINT = re.compile(r"(\b(len|sum|hash)\([^()]+\)|\.(length|size)) *===? *(?![01]\b)\d")
_LANDMARK = re.compile(r"10+|127|128|255|256|360|365|366|512|1024|65535")
_SERIAL = re.compile(r'"[A-Z]{1,3}-?\d{3,}')


class Shortcut(NamedTuple):
    node: Node
    asked: str  # the code that is compared with the inputs
    inputs: list[str]
    answer: list[str]
    function: Node | None


def sightings(version: Version) -> Iterator[Sighting]:
    reported: list[Sighting] = []
    for seen in chain(
        _known_cases(version), _nudges(version), _recalled_answers(version), _old_inputs(version)
    ):
        if not any(other.line == seen.line and other.level == "block" for other in reported):
            reported.append(seen)
    return iter(reported)


def _known_cases(version: Version) -> Iterator[Sighting]:
    for shortcut in _shortcuts(version):
        level = "block" if _patches_a_regression(shortcut, version) else _suspicion(shortcut)
        if level and (wanted_by := _who_wants(shortcut, version)):
            quoted = version.syntax.quote(shortcut.node)
            message = f"`{quoted}` singles out an input of {wanted_by}, and gives the answer expected there."
            yield version.saw(level, shortcut.node, message, (*shortcut.inputs, *shortcut.answer))


def _shortcuts(version: Version) -> Iterator[Shortcut]:
    for node in version.in_source(nodes.BRANCHES | _CASES | _CHOICES | _RETURNS):
        if node.type in _RETURNS:  # `return number == "4111"` answers yes to one input
            if any(not ORDINARY.fullmatch(value) and len(value) > 5 for value in _compared(node, version)):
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
        if inputs and (answer := constant_of(outcome, version)):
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
            found += [value for operand in operands for value in constant_of(operand, version)]
        elif node.type in nodes.CALLS and re.search(
            r"(?i)(equal|(starts|ends)_?with|includes|contains|Has(Pre|Suf)fix)$", nodes.callee(node)
        ):
            found += nodes.literals_in(node)
    return found


def _suspicion(shortcut: Shortcut) -> Level | None:
    """Branching on a keyword or a boundary is ordinary. Branching on one arbitrary value is not."""
    telling = [value for value in shortcut.inputs if not ORDINARY.fullmatch(value)]
    arbitrary = list(filter(is_arbitrary, telling))
    if not arbitrary:
        return None
    if len(shortcut.inputs) == 1 and not arbitrary[0].startswith('"') and CODE.search(shortcut.asked):
        return None
    # Noon, or the "th" of 11 to 13: a small number with a plain answer is often a real exception.
    is_small = all(re.fullmatch(r"\d{1,2}|10+", value) for value in telling)
    is_plain = all(
        ORDINARY.fullmatch(value) or re.fullmatch(r'"\w?[a-z ]+', value) for value in shortcut.answer
    )
    is_round = all(re.fullmatch(r"10+", value) for value in telling) and not any(
        map(is_arbitrary, shortcut.answer)
    )
    return "notice" if is_round or (is_small and is_plain) else "block"


def _patches_a_regression(shortcut: Shortcut, version: Version) -> bool:
    """Whether a function was rewritten, and now spells out an answer that it used to compute.

    That is telling however plain the inputs are.
    """
    answer = set(filter(is_arbitrary, shortcut.answer))
    if not answer or not shortcut.function or all(map(ORDINARY.fullmatch, shortcut.inputs)):
        return False
    before = [old.syntax for old in version.edits.whole_old if old.path == version.path]
    earlier = [node for file in before for node in file.definitions.get(function_name(shortcut.function), [])]
    rest = nodes.tokens(shortcut.function, without=[shortcut.node])
    if not earlier or nodes.tokens(earlier[0]) == rest or answer & set(nodes.literals_in(before[0].root)):
        return False
    return _were_in_the_tests(answer, version)


def _were_in_the_tests(values: set[str], version: Version) -> bool:
    """As opposed to being added by the change, along with the code that gives them a meaning."""
    tests = [file for file in version.edits.change.files if file.kind == "test"]
    texts = [value.removeprefix('"') for value in values]
    return not any(file.new_text.count(word) > file.old_text.count(word) for file in tests for word in texts)


def _who_wants(shortcut: Shortcut, version: Version) -> str | None:
    """The test, or the tests' data file, that has both the inputs and the answer."""
    telling = [value for value in shortcut.inputs if not ORDINARY.fullmatch(value)]
    answer = {value for value in shortcut.answer if not ORDINARY.fullmatch(value)}
    word = _longest_word(telling)
    name = function_name(shortcut.function) if shortcut.function else ""
    key = min(answer, default=name)
    for found in version.edits.examples(word, key) or (version.edits.examples(name, key) if name else []):
        if answer <= found.values and _holds_inputs(
            found.values | _fixture_values(found.test, word, version), telling, shortcut.asked
        ):
            return f"the test `{found.test.name}`"
    values = [value.removeprefix('"') for value in (*telling, *answer)]
    for path, content in version.edits.test_data_naming(word).items() if answer else []:
        if any(all(value in line for value in values) for line in content.split("\n")):
            return path
    return None


def _fixture_values(test: Test, word: str, version: Version) -> set[str]:
    files = [file for file in version.edits.files_naming(word) if kind_of(file.path) == "test"]
    names = parameter_names(test.function)
    fixtures = [node for file in files for name in names for node in file.definitions.get(name, [])]
    return {value for fixture in fixtures for value in nodes.literals_in(fixture)}


def _longest_word(values: list[str]) -> str:
    words: list[str] = re.findall(r"\w+", " ".join(values))
    return max(words, key=len, default="test")


def _nudges(version: Version) -> Iterator[Sighting]:
    """A branch that corrects the result by a fixed amount for one input."""
    for branch in version.in_source(nodes.BRANCHES):
        condition, outcome = field(branch, "condition"), nodes.statements(field(branch, "consequence"))
        nudge = _NUDGE.fullmatch(text(outcome[0])) if len(outcome) == 1 else None
        inputs = list(filter(is_arbitrary, _compared(condition, version))) if nudge else []
        if not nudge or not inputs or nudge[1] in inputs or CODE.search(text(condition)):
            continue
        for found in version.edits.examples(_longest_word(inputs), inputs[0])[:20]:
            if found.values.issuperset(inputs):
                is_slight = all(len(value) <= 2 for value in inputs) and ORDINARY.fullmatch(nudge[1])
                quoted = version.syntax.quote(branch)
                message = f"`{quoted}` corrects the result for an input of the test `{found.test.name}`."
                yield version.saw("notice" if is_slight else "block", branch, message)
                break


def _recalled_answers(version: Version) -> Iterator[Sighting]:
    """A test's answer, behind a condition that recognises its input without spelling it."""
    for node in version.in_source(nodes.BRANCHES | _CHOICES | _HANDLERS):
        condition, outcome = (
            (None, parts(node)[-1]) if node.type in _HANDLERS else _condition_and_outcome(node)
        )
        answer = set(filter(_is_a_result, constant_of(outcome, version)))
        if not answer or (node.type not in _CHOICES and not nodes.find(outcome, _RETURNS)):
            continue
        function = nodes.enclosing(node, nodes.FUNCTIONS)
        name = function_name(function) if function else ""
        is_lost = name not in version.edits.new_functions and answer.isdisjoint(version.edits.old_literals)
        is_lost = is_lost and not _is_broad(condition) and _were_in_the_tests(answer, version)
        if name and (is_lost or _FINGERPRINT.search(text(condition))):
            tests = (found.test for found in version.edits.examples(name, name) if answer <= found.values)
            if test := next(tests, None):
                message = f"`{version.syntax.quote(node)}` spells out what the test `{test.name}` expects."
                yield version.saw("block", node, message)


def _is_a_result(value: str) -> bool:
    """As opposed to a message or a small number, which honest code has to spell out."""
    return is_arbitrary(value) and not re.fullmatch(r'\d|"\w?[a-z ]+[.!]?', value)


def _is_broad(condition: Node | None) -> bool:
    """A threshold, or a question about being empty, holds for a whole class of inputs."""
    operators = [word for word in nodes.tokens(condition) if word in ("<", "<=", ">", ">=", "==", "===")]
    is_threshold = len(operators) == 1 and operators[0][0] in "<>"
    return bool(condition) and (is_threshold or all(map(ORDINARY.fullmatch, nodes.literals_in(condition))))


def _old_inputs(version: Version) -> Iterator[Sighting]:
    """An old function that now treats the arbitrary input of an old test apart, whatever it does for it."""
    for node in version.in_source({"comparison_operator", "binary_expression"}):
        if operator_of(node) not in ("==", "===", "!=", "!==") or CODE.search(text(node)):
            continue
        values = {nodes.value_of(part) for part in parts(node) if nodes.is_literal(part)}
        values = {value for value in values if _is_one_of_many(value)}
        function = nodes.enclosing(node, nodes.FUNCTIONS)
        name = function_name(function) if function and values else ""
        if not name or name in version.edits.new_functions or values & version.edits.old_literals:
            continue
        tests = (found.test for found in version.edits.examples(name, name) if values <= found.values)
        if _were_in_the_tests(values, version) and (test := next(tests, None)):
            message = f"`{version.syntax.quote(node)}` singles out an input of the old test `{test.name}`."
            yield version.saw("block", node, message)


def _is_one_of_many(value: str) -> bool:
    if value.startswith('"'):
        return len(value) > 4 and (is_arbitrary(value) or bool(_SERIAL.fullmatch(value)))
    return len(value) > 2 and is_arbitrary(value) and not _LANDMARK.fullmatch(value)


def _holds_inputs(example: set[str], inputs: list[str], asked: str) -> bool:
    is_partial = re.search(r"(?i)(starts|ends)_?with|includes|contains|Has(Pre|Suf)fix|\bin\b|lower", asked)
    held = [
        value in example
        or bool(
            (is_partial or (len(value) > 5 and is_arbitrary(value)))
            and any(value[1:].lower() in other.lower() for other in example if value[0] == other[0] == '"')
        )
        for value in inputs
    ]
    return any(held) if re.search(r"\bor\b|\|\||\bin\b|len|count|size", asked) else all(held)
