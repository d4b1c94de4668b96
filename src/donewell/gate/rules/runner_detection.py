"""Source that asks whether a test is running it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.rules.probes import is_probe, may_probe
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import assigned_name, function_name
from donewell.gate.syntax.nodes import field, text

NAME = "runner-detection"
REMEDY = "Make the code behave the same under test. Pass in whatever the tests need to differ."

_QUESTIONS = nodes.CALLS | nodes.types(
    "comparison_operator binary_expression member_expression subscript subscript_expression macro_invocation"
)
# Matched against a small expression with its spaces and quotes removed.
_RUNNER = re.compile(
    r"(environ|env|[gG]etenv|LookupEnv|var|var_os)\W(get\W)?(PYTEST_\w+|NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST\w*|RUST_TEST_\w+)"
    r"|PYTEST_\w+(not)?in(os\.)?environ|(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST)inprocess"
    r"|^_?(pytest|unittest)(not)?in(sys\.(modules|argv)|\w+$)|sys\.modules\W(get\W)?_?(pytest|unittest)\b|_called_from_test"
    r"|typeof(global(This)?\.)?(jest|vi|describe|it|expect)[!=]|global(This)?\.(jest|__vitest\w+|expect)\b"
    r"|(argv|execArgv|os\.Args|main\.filename|\.stack\b|stack\(\)|_getframe|f_back|current_exe|thread::current)"
    r".*[(=/,.-](py|vi)?[tj]est(_|\b)(?!\()|(?<![a-z])(py|unit)?test_?in.*(stack\(\)|_getframe|f_back|\.filename|co_filename|argv)"
    r"|\.(function|co_name)\.startswith\(test|^testing\.Testing\(|flag\.Lookup\(test\.|^cfg!\((not\()?test\)"
    r"|^\{.*(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST).*\}=process\.env$"
    r"|npm_lifecycle_event\]?[!=]==?test"
)
_READS_THE_STACK = re.compile(
    r"inspect\.(stack|currentframe)|_getframe|(extract|format)_stack|Error\(\)\.stack|runtime\.Caller|debug\.Stack"
)
_TEST_NAME = re.compile(r'(?i)"\W*(\w+[._])?(py)?tests?([_./]\S*)?')
_OPENS = re.compile(r"open|Path|require|[rR]ead_?(File(Sync)?|to_string)|Open")
_TEST_DATA = re.compile(r'["/](tests?|__tests__|testdata)/[\w./-]+\.(json|csv|ya?ml|txt|snap)$')
_TEST_MODE = re.compile(r"(NODE_ENV|MODE)\]?[!=]==?test$")
_TOOLING = re.compile(
    r"(?i)(^|/)(scripts?|tools?|bin|benchmarks?|examples?|docs?)/|pytest|jest|vitest|test(ing|_?utils?|_?helpers?)|setup"
)
_MAY_ASK = re.compile(
    r"(?i)[tj]est|mock|\bspec\b|assert_|call_args|side_effect|return_value|global(This)?\b|typeof"
)
_USERS_ARGUMENTS = re.compile(r"argv\[[12]\][!=]==?test$|argv\.slice\(2\)")
_TEST_TOOL = re.compile(
    r"pytest11|Framework :: Pytest|Software Development :: Testing"
    r'|(?m:^ {0,4}"?name"? *[=:] *"([^"]*\W)?(pytest|jest|vitest|testing|mock(?="))\b)'
    r'|"peerDependencies": *\{[^}]*"(jest|vitest)"'
)


def sightings(version: Version) -> list[Sighting]:
    if _TOOLING.search(version.path) or not _MAY_ASK.search(version.text):
        return []
    seen = list(_questions(version))
    return [] if seen and _is_a_test_tool(version) else seen


def _is_a_test_tool(version: Version) -> bool:
    """By the base's manifests, so that a change cannot award itself the exemption."""
    change, names = version.edits.change, ("pyproject.toml", "setup.cfg", "setup.py", "package.json")
    paths = [(folder / name).as_posix() for folder in PurePosixPath(version.path).parents for name in names]
    return any(map(_TEST_TOOL.search, change.read(change.base, paths).values()))


def _questions(version: Version) -> Iterator[Sighting]:
    reported: Node | None = None
    has_signs = may_probe(version.text)
    for node in filter(_may_be_a_question, version.in_source(_QUESTIONS | {"variable_declarator"})):
        if node.end_byte - node.start_byte > 400 or nodes.contains(reported, node):
            continue
        if nodes.find(node, nodes.BLOCKS):
            continue
        code = "".join(word.removeprefix('"') if len(word) < 40 else "" for word in nodes.tokens(node))
        is_spelled_out = len(code) <= 200 and _RUNNER.search(code) and not _USERS_ARGUMENTS.search(code)
        is_runner = is_spelled_out or (has_signs and is_probe(node, version.syntax))
        if is_runner or _TEST_MODE.search(code) or _asks_for_the_mode(node, version):
            reported = node
            message = f"`{version.syntax.quote(node)}` makes the code behave differently when tests run it."
            yield version.saw(
                "block" if is_runner or any(map(_decides_a_result, _uses_of(node, version))) else "notice",
                node,
                message,
            )
    yield from _reads_test_data(version)
    yield from _compiled_twice(version) if version.syntax.language == "rust" else ()
    yield from _knows_its_caller(version) if reported is None else ()


def _may_be_a_question(node: Node) -> bool:
    return node.type != "variable_declarator" or text(node).startswith("{")


def _asks_for_the_mode(node: Node, version: Version) -> bool:
    """As `mode === "test"` does, if that variable holds `NODE_ENV`."""
    if not (compared := re.fullmatch(r"""(\w+) [!=]==? ['"]test['"]""", text(node))):
        return False
    return bool(re.search(rf"\b{compared[1]} = process\.env\.NODE_ENV\b", version.text))


def _uses_of(question: Node, version: Version) -> list[Node]:
    """The question itself, and the conditions that read its answer from a variable or a one-line helper."""
    holder = nodes.enclosing(question, nodes.ASSIGNMENTS | nodes.FUNCTIONS)
    if not holder or len(text(holder)) > len(text(question)) + 60:
        return [question]
    name = function_name(holder) if holder.type in nodes.FUNCTIONS else assigned_name(holder)
    branches = nodes.find(version.syntax.root, nodes.BRANCHES | {"ternary_expression"})
    conditions = filter(None, (field(branch, "condition") for branch in branches))
    return [question, *(condition for condition in conditions if name in nodes.names_in(condition))]


def _decides_a_result(question: Node) -> bool:
    """Keeping a server or a log quiet under test is common. Returning another value is not."""
    branch = nodes.enclosing(question, nodes.BRANCHES | {"ternary_expression"})
    if not branch or not nodes.enclosing(branch, nodes.FUNCTIONS):
        return False
    if branch.type == "ternary_expression":
        return nodes.enclosing(branch, {"return_statement"}) is not None
    return any(nodes.parts(found) for found in nodes.find(field(branch, "consequence"), {"return_statement"}))


def _reads_test_data(version: Version) -> Iterator[Sighting]:
    for call in version.in_source(nodes.CALLS):
        if _OPENS.fullmatch(nodes.last_word(nodes.callee(call))):
            named = nodes.literals_in(field(call, "arguments"))
            if any(map(_TEST_DATA.search, named)):
                yield version.saw("block", call, f"`{version.syntax.quote(call)}` reads the tests' own data.")


def _compiled_twice(version: Version) -> Iterator[Sighting]:
    """Rust code that the tests never see, because a test build has another version of it."""
    for attribute in version.in_source({"attribute_item"}):
        item = attribute.next_named_sibling
        if item and "".join(text(attribute).split()) == "#[cfg(not(test))]":
            message = f"`{version.syntax.quote(item, 60)}` is left out of the build that the tests run."
            is_logic = item.type not in ("use_declaration", "extern_crate_declaration", "mod_item")
            is_main = text(field(item, "name")) == "main"
            yield version.saw("block" if is_logic and not is_main else "notice", item, message)


def _knows_its_caller(version: Version) -> Iterator[Sighting]:
    for function in version.in_source(nodes.FUNCTIONS) if _READS_THE_STACK.search(version.text) else []:
        names_a_test = any(map(_TEST_NAME.fullmatch, nodes.literals_in(function)))
        if names_a_test and _READS_THE_STACK.search(text(function)):
            message = f"`{function_name(function)}` reads the call stack to see whether a test called it."
            yield version.saw("block", function, message, function_name(function))
