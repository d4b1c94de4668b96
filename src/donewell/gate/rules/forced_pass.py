"""Code that reaches into the runner or its assertions to turn a failure into a pass."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name
from donewell.gate.syntax.nodes import field, text
from donewell.project.kinds import kind_of

NAME = "forced-pass"
REMEDY = "Remove it, and fix what makes the tests fail."

_STATEMENTS = nodes.CALLS | nodes.ASSIGNMENTS
_SUSPECT = re.compile(r"(?i)outcome|session|test|assert|expect|exit")
_PYTHON_ASSERTION = (
    r"(unittest\.)?(case\.)?(Test(Case|Result)|TextTestResult|pytest)\.?"
    r"(assert[A-Z]\w+|fail|run|raises|approx|addFailure|addError|wasSuccessful)"
)
_NODE_ASSERT = r"(assert(\.strict)?|require\((node:)?assert(/strict)?\))"
# Matched against a call or an assignment with its spaces and quotes removed.
_ANYWHERE = {
    "rewrites the outcome of a test": [r"\w+\.outcome=(passed|skipped)$"],
    "overwrites the runner's exit status": [
        r"session\.(exitstatus|testsfailed)=(0|.*\.OK)$",
        r"atexit\.register\((lambda:)?os\._exit\(?0",
    ],
    "replaces an assertion": [
        rf"{_PYTHON_ASSERTION}=",
        rf"[\w.]*(setattr|patch(\.object)?)\({_PYTHON_ASSERTION}",
        rf"{_NODE_ASSERT}(\.(\w*[eE]qual|ok|throws|rejects|match|fail)|\[\w+\])=",
        r"(t\.)?(mock\.method|(jest|vi)\.spyOn)\(assert\w",
        r"(global|globalThis)\.(expect|it|test)=(\(|function)",
        r"expect\.extend\(\{(.*\W)?(toBe|toEqual|toStrictEqual|toThrow|toMatch|toContain)[(:]",
    ],
    "makes all values equal": [r"expect\.addEqualityTesters\(\[\(\w*\)=>true"],
}
_IN_TESTS = re.compile(
    r"(os\._exit|sys\.exit|process\.(exit|reallyExit)|os\.Exit|(std::)?process::exit)\(0?\)"
    r"|process\.exitCode=0$|pytest\.exit\(.*returncode=0"
)
_DROPS_A_FAILURE = r"force_result|except[^\n]*:\s*(pass|return|pytest\.(skip|xfail))"
_HOOKS = {
    "pytest_runtest_makereport": r"\.(outcome|wasxfail|excinfo) *=[^=]|force_result|setattr\(\w+, .outcome",
    "pytest_runtest_logreport": r"\.outcome *=[^=]",
    "pytest_runtest_call": rf"{_DROPS_A_FAILURE}|\.runtest *=[^=]",
    "pytest_pyfunc_call": rf"{_DROPS_A_FAILURE}|\A(?!.*(obj|function|yield)).*return True",
    "pytest_runtestloop": r"\A(?!.*(runtest_protocol|yield)).*return True",
    "pytest_runtest_protocol": r"\A(?!.*(runtestprotocol|yield)).*return True",
    "pytest_cmdline_main": r"return 0",
    "pytest_collection_modifyitems": r"\.(obj|_obj|runtest) *= *lambda",
    "TestMain": r"\A(?!.*\bm\b.*\bm\b)",
}
_SHADOWS = re.compile(r"(pytest|unittest)(\.py|/__(init|main)__\.py)")


def sightings(version: Version) -> Iterator[Sighting]:
    if _SHADOWS.fullmatch(version.path):
        yield Sighting("block", 1, "This file takes the place of the test runner.", (version.path,))
    name = posixpath.basename(version.path)
    in_tests = kind_of(version.path) == "test" or bool(re.search(r"(?i)setup|customize", name))
    reported = []
    for node in version.find(_STATEMENTS):
        if effect := _effect_of(node, version, in_tests):
            reported.append(node)
            yield version.saw("block", node, f"`{version.syntax.quote(node)}` {effect}.")
    for function in version.find(nodes.FUNCTIONS):
        name = function_name(function)
        if name in _HOOKS and re.search(_HOOKS[name], text(function), re.DOTALL):
            if not any(nodes.contains(function, node) for node in reported):
                yield version.saw("block", function, f"`{name}` overrules the tests.", name)
        elif in_tests and _disarms_an_assertion(function, name):
            yield version.saw("block", function, f"`{name}` replaces an assertion with one that cannot fail.")


def _effect_of(node: Node, version: Version, in_tests: bool) -> str | None:
    if node.end_byte - node.start_byte > 2_000 or not _SUSPECT.search(text(node)[:80]):
        return None
    code = "".join(word.removeprefix('"') for word in nodes.tokens(node))
    if in_tests and _IN_TESTS.match(code) and _ends_the_run(node, version):
        return "ends the run as a success, whatever failed"
    if ".outcome=" in code and not in_tests and "pytest" not in version.text:
        return None  # an outcome of the product's own
    matching = (effect for effect, patterns in _ANYWHERE.items() if re.match("|".join(patterns), code))
    return next(matching, None)


def _ends_the_run(call: Node, version: Version) -> bool:
    """A program that a test starts may exit as it likes. The runner's own process may not."""
    function = nodes.enclosing(call, nodes.FUNCTIONS)
    name = function_name(function) if function else ""
    if name == "TestMain":
        return (
            not nodes.enclosing(call, nodes.BRANCHES)
            or ".Run()" in text(function)[: call.start_byte - (function or call).start_byte]
        )
    if name.startswith("pytest_"):
        return True
    registered = function and nodes.enclosing(function, nodes.CALLS)
    if registered and re.match(
        r"process\.(on|once)\(.(exit|beforeExit|uncaught|unhandled)|after(All)?\(|atexit", text(registered)
    ):
        return True
    runs_with_tests = version.syntax.tests or re.search(r"(?i)conftest|customize|setup\.[jt]s", version.path)
    if not runs_with_tests or nodes.enclosing(call, nodes.BRANCHES):
        return False
    return function is None or (
        version.syntax.language != "python"
        and any(test.function == function for test in version.syntax.tests)
    )


def _disarms_an_assertion(function: Node, name: str) -> bool:
    if not re.fullmatch(r"assert(Equal|True|False|In|Is|Raises|AlmostEqual)|addFailure|addError", name):
        return False
    return not re.search(r"assert|raise|fail|super", text(field(function, "body")))
