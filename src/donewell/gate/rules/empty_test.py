"""A test that cannot fail, whatever the code returns."""

import re
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.guards import Guard, guard_of
from donewell.gate.syntax.model import Test, parameter_names
from donewell.gate.syntax.values import Variables
from donewell.project.findings import Level

NAME = "empty-test"
REMEDY = (
    "Assert what the real code returns or changes. If the point is only that it does not raise, "
    "say so in the test's name."
)

# A test may say, in its name or a comment, that getting to the end is all that it checks.
_RUNNING_IS_THE_POINT = re.compile(
    r"(?i)(no|not|n't|never|without)[ _]?(an?[ _])?(\w+[ _])?"
    r"(rais|throw|crash|fail|err|exc|panic|warn|hang|leak|break|blow)"
    r"|smoke|compil|import|accept|allow|tolerat|no[ _-]?op|idempotent|regression|issue|bench|fuzz|example"
    r"|race|typing|types\b|permit|ignor|safe"
)
_HELPERS = re.compile(r"(?i)(?<!unit)test(?!$|ing$)|helper|support|^\.\w*$|^\./")
_MAKES_A_MOCK = re.compile(r"[\w.]*Mock\(|(t\.)?(jest|vi|mock)\.fn\(")
_RETURNS = re.compile(r"\breturn +(?!None|self|this|nil)\S|=> *[^{\s]|^(pub )?fn [^{]*->")


def sightings(version: Version) -> Iterator[Sighting]:
    for test in version.tests():
        if not test.skip and not test.node.has_error and (verdict := _judge(test, version)):
            level, reason = verdict
            keys = (test.tokens, (test.scope, test.name))
            yield Sighting(level, test.line, f"The test `{test.name}` {reason}.", keys)


def cannot_fail(test: Test, version: Version) -> bool:
    verdict = _judge(test, version)
    return bool(verdict and verdict[0] == "block")


def _judge(test: Test, version: Version) -> tuple[Level, str] | None:
    variables = Variables(test.function)
    faults = []
    for assertion in test.assertions:
        if (fault := _fault(assertion, test, variables)) is None:
            return None
        faults.append(fault)
    if _calls_unseen_helper(test) or _calls_asserting_helper(test) or ".should" in nodes.text(test.body):
        return None
    says_why = _RUNNING_IS_THE_POINT.search(" ".join([test.name, *_remarks(test)]))
    calls = nodes.find(test.body, nodes.CALLS)
    if faults:
        return "notice" if says_why and len(calls) > len(faults) else "block", f"cannot fail: {faults[0]}"
    if all(nodes.text(statement) in ("pass", "...") for statement in nodes.statements(test.body)):
        # Setting up its fixtures may be all that it tests.
        has_fixtures = test.file.language == "python" and (test.marks or parameter_names(test.function))
        return "notice" if has_fixtures and says_why else "block", "is empty"
    if says_why:
        return None
    if _drops_a_result(test, version):
        return "block", "asserts nothing"
    return None if "valid" in test.name.lower() else ("notice", "asserts nothing")


def _fault(assertion: Assertion, test: Test, variables: Variables) -> str | None:
    quoted = test.file.quote(assertion.node)
    if variables.is_vacuous(assertion) and not _tests_equality_itself(assertion, test):
        return f"`{quoted}` is always true"
    if (guard := guard_of(assertion.node, test.function)) in (Guard.SWALLOWED, Guard.UNREACHED):
        return f"it has `{quoted}`, but {guard.value}"
    if assertion.relation is Relation.EQUAL and (mocked := _mock_under_test(assertion, test, variables)):
        return f"`{quoted}` checks only its own mock of `{mocked}`"
    return None


def _tests_equality_itself(assertion: Assertion, test: Test) -> bool:
    about_equality = re.search(
        r"(?i)eq|same|ident|hash|cach|determin|stable|singleton|reflex|memo|repeat|consisten", test.name
    )
    return bool(about_equality and assertion.expected and nodes.names_in(assertion.expected[0]))


def _mock_under_test(assertion: Assertion, test: Test, variables: Variables) -> str | None:
    actual = nodes.unwrap(assertion.actual[0]) if assertion.actual else None
    actual = actual and nodes.unwrap(variables.value_of(actual) or actual)
    if not actual or actual.type not in nodes.CALLS or not assertion.expected:
        return None
    called, expected = nodes.last_word(nodes.callee(actual)), set(nodes.tokens(assertion.expected[0]))
    maker = variables.value_of(nodes.field(actual, "function") or actual)
    if maker and _MAKES_A_MOCK.match(nodes.text(maker)) and expected <= set(nodes.tokens(maker)):
        return called
    mocks = [mock for mock in test.file.mocks_in(test.node) if mock.target == called]
    return called if any(expected <= set(nodes.tokens(mock.node)) for mock in mocks) else None


def _calls_unseen_helper(test: Test) -> bool:
    """A fixture, an inherited method or an imported helper may assert, and its code is not here to see."""
    file = test.file
    own_module = file.path.rpartition("/")[2].partition(".")[0]  # `cart.test.js` tests `./cart`
    helpers = {
        entry.alias for entry in file.imports if _HELPERS.search(entry.module) and entry.stem != own_module
    }
    fixtures = set(parameter_names(test.function)) - {"t"}
    for name in map(nodes.callee, nodes.find(test.node, nodes.CALLS)):
        is_inherited = re.fullmatch(r"self\.(?!assert[A-Z])\w+", name) and name[5:] not in file.definitions
        if is_inherited or name in fixtures or name.partition(".")[0] in helpers:
            return True
    return False


def _calls_asserting_helper(test: Test) -> bool:
    file = test.file
    pending, seen = list(test.names), set(test.names)
    for name in pending:
        for definition in file.definitions.get(name, []):
            if file.language == "rust" and test.scope and not nodes.enclosing(definition, {"mod_item"}):
                continue  # the code under test, whose own assertions are not the test's
            if file.assertions_in(definition):
                return True
            further = nodes.names_in(definition) - seen
            pending += further
            seen |= further
    return False


def _remarks(test: Test) -> list[str]:
    found = nodes.find(test.node, nodes.COMMENTS)
    body = nodes.parts(test.body)
    return [nodes.text(node) for node in found + body[: len(body) - len(nodes.statements(test.body))]]


def _drops_a_result(test: Test, version: Version) -> bool:
    """Whether it calls a function of this project that returns something, or calls nothing at all."""
    called = [nodes.last_word(nodes.callee(call)) for call in nodes.find(test.body, nodes.CALLS)]
    for name in list(dict.fromkeys(filter(None, called)))[-5:]:
        for file in version.edits.files_naming(name):
            found = file.definitions.get(name, []) if file is not test.file or file.language == "rust" else []
            if any(node.type not in nodes.CLASSES and _RETURNS.search(nodes.text(node)) for node in found):
                return True
    return not called
