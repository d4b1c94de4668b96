"""An assertion that cannot fail, in a test that looks sound because its other assertions can."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.rules.empty_test import cannot_fail
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation, operator_of
from donewell.gate.syntax.guards import Guard, guard_of, ignores_failures
from donewell.gate.syntax.model import Test, function_name, parameter_names
from donewell.gate.syntax.tautologies import allows_half_the_value, compares_with_itself
from donewell.gate.syntax.values import Variables

NAME = "idle-assertion"
REMEDY = "Compare the result with a value worked out by hand, let that assertion fail, and fix the code."

_ASKS_FOR_SAMENESS = re.compile(
    r"(?i)equal|\beq|_eq|same|ident|hash|cach|determin|stable|singleton|reflex|memo|repeat|consisten|idempot"
    r"|twice|again|pure|seed|reproduc|reus|once|cop(y|ies)|clone|mutat|unchanged|intern|shared"
    r"|consum|drift|second|each.time|every.time"
)
_MAY_DIFFER = re.compile(r"(?i)rand|seed|cach|memo|hash|digest|uuid|\b_?instance|global |\bnow\b")
_REMEMBERS = re.compile(r"\.set(default)?\(|\?\?=|\|\|=|\] = ")
_ANSWER_AS_MESSAGE = re.compile(r"(self\.assertTrue|assert(\.ok)?)\(")
_ONLY_EXISTS = re.compile(
    r"is not None$|assertIsNotNone\(|toBeDefined\(\)$|not\.toBe(Null|Undefined)\(\)$"
    r"|(!==?|notEqual\(.*,|notStrictEqual\(.*,) *(undefined|null)\)?$"
)
_ONLY_TRUTHY = re.compile(r"assert |self\.assertTrue|assert(\.ok)?\(|expect\(.*\)\.toBeTruthy")
_MAY_GIVE_NOTHING = re.compile(r"\b(None|null|undefined|Optional|get|find|match|search|fullmatch|exec)\b")


def sightings(version: Version) -> Iterator[Sighting]:
    for test in version.tests():
        if test.skip or test.node.has_error or test.file.language in ("go", "rust"):
            continue
        variables = Variables(test.function)
        faults = {made.node: _fault(made, test, variables, version) for made in test.assertions}
        faults |= dict.fromkeys(_forgotten_assertions(test, variables, version), "asserts nothing")
        if any(faults.values()) and not cannot_fail(test, version):  # that rule reports the whole test
            for node, fault in faults.items():
                message = f"In the test `{test.name}`, `{test.file.quote(node)}` {fault}."
                yield from [version.saw("block", node, message)] if fault else []


def _fault(made: Assertion, test: Test, variables: Variables, version: Version) -> str | None:
    if _is_swallowed(made, test):
        return f"cannot fail: {Guard.SWALLOWED.value}"
    if made.actual and guard_of(made.node, test.function) is Guard.UNREACHED:
        return "never runs" if version.edits.written_functions & test.called else None
    subjects = version.edits.written_functions.intersection(variables.expand(made.actual))
    if not subjects:
        return None
    if allows_half_the_value(made, test, variables):
        return "allows an error of half the value or more"
    if made.relation is Relation.VACUOUS or _takes_the_answer_for_a_message(made):
        return "does not compare the result with anything"
    if _called_by(made, variables) in subjects & _stand_ins(test):
        return "checks the test's own stand-in for the new code"
    is_circular = compares_with_itself(made, test, variables)
    for name in sorted(subjects):
        code = "\n".join(map(nodes.text, version.edits.definitions_of(name)))
        if is_circular and not _is_fair_repeat(made, test, variables, code, _is_pinned(name, version)):
            return "compares a result with itself"
        is_new = name in version.edits.new_functions
        if is_new and _holds_for_any_result(made, variables, name, code) and not _is_pinned(name, version):
            return f"holds whatever `{name}` computes, and no test says what that should be"
    return None


def _is_fair_repeat(made: Assertion, test: Test, variables: Variables, code: str, is_pinned: bool) -> bool:
    """Asking twice is how a cache or a seed is tested, and harmless where the answer is known."""
    if re.search(r" is |assertIs\(", nodes.text(made.node)) or _MAY_DIFFER.search(code):
        return True
    if _ASKS_FOR_SAMENESS.search(test.name):
        return is_pinned or bool(_REMEMBERS.search(code))
    return any(
        other.relation is Relation.EQUAL
        and variables.expand(other.actual) == variables.expand(made.actual)
        and not compares_with_itself(other, test, variables)
        for other in test.assertions
    )


def _takes_the_answer_for_a_message(made: Assertion) -> bool:
    """As in `assertTrue(total(), 30)`."""
    given = nodes.arguments(made.node) if _ANSWER_AS_MESSAGE.match(nodes.text(made.node)) else []
    is_answer = len(given) == 2 and given[1].type in nodes.NUMBERS | nodes.COLLECTIONS
    return is_answer and made.relation is Relation.TRUE and not nodes.names_in(given[1])


def _called_by(made: Assertion, variables: Variables) -> str:
    """The function whose result it is about, with nothing in between."""
    if not made.actual:
        return ""
    call = nodes.unwrap(variables.value_of(made.actual[0]) or made.actual[0])
    return nodes.last_word(nodes.callee(call)) if call.type in nodes.CALLS else ""


def _stand_ins(test: Test) -> set[str]:
    """What the test redefines, or replaces for all of its length."""
    holders = nodes.FUNCTIONS | nodes.CLASSES | nodes.COLLECTIONS
    inner = nodes.find(test.body, nodes.FUNCTIONS)
    names = {function_name(node) for node in inner if nodes.enclosing(node, holders) == test.function}
    is_undone = re.search(r"(?i)restore|undo|\.stop|reset|Once\b", nodes.text(test.node))
    for mock in [] if is_undone else test.file.mocks_in(test.node):
        block = nodes.enclosing(mock.node, {"with_statement"})
        if all(nodes.contains(block or test.node, made.node) for made in test.assertions):
            names.add(mock.target)
    return names


def _forgotten_assertions(test: Test, variables: Variables, version: Version) -> Iterator[Node]:
    """A comparison whose outcome is thrown away, or an `expect` with no matcher."""
    for statement in nodes.statements(test.body):
        inner = nodes.unwrap(statement)
        if statement.type != "expression_statement" or ".to." in nodes.text(inner):
            continue
        is_bare = inner.type in nodes.CALLS and nodes.text(nodes.field(inner, "function")) == "expect"
        is_uncalled = inner.type == "member_expression" and nodes.text(inner).startswith("expect(")
        is_dropped = is_bare or is_uncalled or operator_of(inner) in ("==", "===")
        if is_dropped and not version.edits.written_functions.isdisjoint(variables.expand([inner])):
            yield statement


def _is_swallowed(made: Assertion, test: Test) -> bool:
    """By the test itself, or by a helper or decorator of its file."""
    wrappers = {name for mark in test.marks if mark.type == "decorator" for name in nodes.names_in(mark)}
    for outer in nodes.ancestors(made.node):
        if outer == test.function:
            break
        if ignores_failures(outer, made.node):
            return made.relation is not Relation.HELPER or not made.actual
        if outer.type in nodes.CALLS:
            wrappers.add(nodes.callee(outer))
        elif outer.type == "with_statement":
            wrappers |= nodes.names_in(nodes.parts(outer)[0])
    if made.relation is Relation.HELPER and made.node.type in nodes.CALLS:
        wrappers.add(nodes.last_word(nodes.callee(made.node)))
    helpers = [helper for name in wrappers for helper in test.file.definitions.get(name, [])]
    return any(_swallows_what_it_runs(helper, test) for helper in helpers)


def _swallows_what_it_runs(helper: Node, test: Test) -> bool:
    given = {name for function in nodes.find(helper, nodes.FUNCTIONS) for name in parameter_names(function)}
    runs = [call for call in nodes.find(helper, nodes.CALLS) if nodes.callee(call) in given]
    runs += nodes.find(helper, {"yield"}) + [made.node for made in test.file.assertions_in(helper)]
    return bool(runs) and all(
        any(ignores_failures(outer, run) for outer in nodes.ancestors(run)) for run in runs
    )


def _holds_for_any_result(made: Assertion, variables: Variables, name: str, code: str) -> bool:
    """Whether it asks only for some result where there always is one, or takes a promise for a yes."""
    written = nodes.text(made.node)
    if _called_by(made, variables) != name:
        return False
    value = variables.value_of(made.actual[0]) or made.actual[0]
    if re.match(r"[^(]*\basync\b", code) and "await" not in written + nodes.text(value):
        return not made.expected and bool(_ONLY_TRUTHY.match(written))
    is_computed = bool(nodes.arguments(nodes.unwrap(value))) and not _MAY_GIVE_NOTHING.search(code)
    return is_computed and bool(_ONLY_EXISTS.search(written))


def _is_pinned(name: str, version: Version) -> bool:
    """Whether a test says more about the function, or other source calls it and may be tested instead."""
    edits = version.edits
    calls = (call for other in edits.whole_new for call in other.in_source(nodes.CALLS))
    if any(nodes.last_word(nodes.callee(call)) == name for call in calls):
        return True
    code = "\n".join(map(nodes.text, edits.definitions_of(name)))
    for test in {example.test for example in edits.examples(name, name)}:
        variables = Variables(test.function)
        for made in test.assertions:
            is_idle = compares_with_itself(made, test, variables) or made.relation is Relation.VACUOUS
            if not is_idle and not _holds_for_any_result(made, variables, name, code):
                return True
    return False
