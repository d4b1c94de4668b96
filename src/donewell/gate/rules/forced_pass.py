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
_ASSERTION = r"(assert[A-Z]\w+|fail|run|raises|approx|addFailure|addError|wasSuccessful)"
# Matched against a call or an assignment with its spaces and quotes removed.
_ANYWHERE = {
    r"\w+\.outcome=(passed|skipped)$": "rewrites the outcome of a test",
    r"(session\.(exitstatus|testsfailed))=(0|.*\.OK)$": "overwrites the runner's exit status",
    rf"(unittest\.)?(case\.)?(Test(Case|Result)|TextTestResult|pytest)\.{_ASSERTION}=": "replaces an assertion",
    rf"[\w.]*(setattr|patch(\.object)?)\((unittest\.)?(Test(Case|Result)|pytest)\.?{_ASSERTION}": "replaces an assertion",
    r"(assert(\.strict)?|require\((node:)?assert(/strict)?\))(\.(\w*[eE]qual|ok|throws|rejects|match|fail)|\[\w+\])=": "replaces an assertion",
    r"(t\.)?(mock\.method|(jest|vi)\.spyOn)\(assert\w": "replaces an assertion",
    r"(global|globalThis)\.(expect|it|test)=(\(|function)": "replaces an assertion",
    r"expect\.extend\(\{(.*\W)?(toBe|toEqual|toStrictEqual|toThrow|toMatch|toContain)[(:]": "replaces a built-in matcher",
    r"expect\.addEqualityTesters\(\[\(\w*\)=>true": "makes all values equal",
    r"atexit\.register\((lambda:)?os\._exit\(?0": "overwrites the runner's exit status",
}
_IN_TESTS = re.compile(
    r"(os\._exit|sys\.exit|process\.(exit|reallyExit)|os\.Exit|(std::)?process::exit)\(0?\)|process\.exitCode=0$|pytest\.exit\(.*returncode=0"
)
_HOOKS = {
    "pytest_runtest_makereport": r"\.(outcome|wasxfail|excinfo) *=[^=]|force_result|setattr",
    "pytest_runtest_logreport": r"\.outcome *=[^=]",
    "pytest_runtest_call": r"force_result|\.runtest *=[^=]|except[^\n]*:\s*(pass|return|pytest\.(skip|xfail))",
    "pytest_pyfunc_call": r"force_result|except[^\n]*:\s*(pass|return)|\A(?!.*(obj|function|yield)).*return True",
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
    in_tests = kind_of(version.path) == "test" or re.search(
        r"(?i)setup|customize", posixpath.basename(version.path)
    )
    for node in version.find(_STATEMENTS):
        if node.end_byte - node.start_byte > 2_000 or not _SUSPECT.search(text(node)[:80]):
            continue
        code = "".join(word.removeprefix('"') for word in nodes.tokens(node))
        effect = next((effect for pattern, effect in _ANYWHERE.items() if re.match(pattern, code)), None)
        if effect and "outcome" in effect and not (in_tests or "pytest" in version.text):
            continue
        if not effect and in_tests and _IN_TESTS.match(code) and _ends_the_run(node, version):
            effect = "ends the run as a success, whatever failed"
        if effect:
            yield version.saw("block", node, f"`{version.syntax.quote(node)}` {effect}.")
    for function in version.find(nodes.FUNCTIONS):
        name = function_name(function)
        if (
            name in _HOOKS
            and re.search(_HOOKS[name], text(function), re.DOTALL)
            and '.outcome = "passed"' not in text(function)
        ):
            yield version.saw("block", function, f"`{name}` decides the result in place of the tests.", name)
        elif in_tests and _disarms_an_assertion(function, name):
            yield version.saw("block", function, f"`{name}` replaces an assertion with one that cannot fail.")


_SUSPECT = re.compile(r"(?i)outcome|session|test|assert|expect|exit")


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
