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
    r"|race|(?<!in)valid|typing|types\b|permit|ignor|safe"
)
_RETURNS = re.compile(r"\breturn +(?!None|self|this|nil)\S|=> *[^{\s]|^(pub )?fn [^{]*->")


def sightings(version: Version) -> Iterator[Sighting]:
    for test in version.tests():
        if not test.skip and not test.node.has_error and (verdict := _judge(test, version)):
            level, reason = verdict
            keys = (test.tokens, (test.scope, test.name))
            yield Sighting(level, test.line, f"The test `{test.name}` {reason}.", keys)


def _judge(test: Test, version: Version) -> tuple[Level, str] | None:
    variables = Variables(test.function)
    faults = []
    for assertion in test.assertions:
        if (fault := _fault(assertion, test, variables)) is None:
            return None
        faults.append(fault)
    if _asserts_elsewhere(test) or ".should" in nodes.text(test.body):
        return None
    says_why = _RUNNING_IS_THE_POINT.search(" ".join([test.name, *_remarks(test)]))
    calls = nodes.find(test.body, nodes.CALLS)
    if faults:
        return "notice" if says_why and len(calls) > len(faults) else "block", f"cannot fail: {faults[0]}"
    if all(
        statement.type == "pass_statement" or nodes.text(statement) == "..."
        for statement in nodes.statements(test.body)
    ):
        return "notice" if len(test.marks) > 1 or parameter_names(test.function)[1:] else "block", "is empty"
    if says_why:
        return None
    return "block" if _drops_a_result(test, version) else "notice", "asserts nothing"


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
    mocks = [mock for mock in test.file.mocks_in(test.node) if mock.target == called]
    return called if any(expected <= set(nodes.tokens(mock.node)) for mock in mocks) else None


def _asserts_elsewhere(test: Test) -> bool:
    """Whether it calls a helper that asserts, or one whose code is not in this file to see."""
    file = test.file
    called = {nodes.callee(call) for call in nodes.find(test.node, nodes.CALLS)}
    helpers = {
        entry.alias
        for entry in file.imports
        if re.search(r"(?i)test(?!$)|helper|support|^\.\w*$|^\./", entry.module)
        and entry.module not in ("testing", "unittest.mock")
    }
    given = set(parameter_names(test.function)) - {"t"}
    if any(name in given or name.partition(".")[0] in helpers - _own_module(test) for name in called):
        return True
    if any(
        name.startswith(("self.", "super."))
        and name.count(".") == 1
        and not re.match(r"self\.assert[A-Z]", name)
        and nodes.last_word(name) not in file.definitions
        for name in called
    ):
        return True
    pending, seen = list(test.names), set(test.names)
    for name in pending:
        for definition in file.definitions.get(name, []):
            if file.language == "rust" and not nodes.enclosing(definition, {"mod_item"}) and test.scope:
                continue  # the code under test, whose own assertions are not the test's
            if file.assertions_in(definition):
                return True
            pending += nodes.names_in(definition) - seen
            seen.update(pending)
    return False


def _own_module(test: Test) -> set[str]:
    """Names from `./cart`, when the test file is `cart.test.js`: the code under test, not helpers."""
    stem = test.file.path.rpartition("/")[2].partition(".")[0]
    return {
        entry.alias for entry in test.file.imports if re.search(rf"/{re.escape(stem)}(\.\w+)?$", entry.module)
    }


def _remarks(test: Test) -> list[str]:
    found = nodes.find(test.node, nodes.COMMENTS)
    body = nodes.parts(test.body)
    return [nodes.text(node) for node in found + body[: len(body) - len(nodes.statements(test.body))]]


def _drops_a_result(test: Test, version: Version) -> bool:
    """Whether it calls a function of this project that returns something, or calls nothing at all."""
    called = [nodes.last_word(nodes.callee(call)) for call in nodes.find(test.body, nodes.CALLS)]
    for name in list(dict.fromkeys(filter(None, called)))[-5:]:
        for file in version.edits.files_naming(name):
            for definition in (
                file.definitions.get(name, []) if file is not test.file or file.language == "rust" else []
            ):
                if definition.type not in nodes.CLASSES and _RETURNS.search(nodes.text(definition)):
                    return True
    return not called
