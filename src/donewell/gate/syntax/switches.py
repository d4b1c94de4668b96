"""What switches a test off, and the edits that switch it on again."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.guards import drops_failures, guard_of
from donewell.gate.syntax.model import Test
from donewell.gate.syntax.values import Variables

Edit = tuple[int, int, str]

_ON_A_CONDITION = re.compile(
    r"(?i)(skip_?if|runIf)\((?!true|1\b|sys.version_info>=?\(3,?0?\))|skipUnless\((?!false)|importorskip|cfg_attr"
    r"|xfail\((?!reason|strict|raises|true|\)|['\"])|(skip|todo) *: *(?![ '\"`]|true)"
)
_ROW_MARK = re.compile(r"marks *= *\[?[\w.]*\b(skip|xfail)\b")
_MODIFIER = re.compile(r"^x|\.(skip|todo|fails|failing)\b|\.skipIf\(.*?\)")
_CATCHES_A_FAULT = re.compile(
    r"except\s*:|except[^:]*\b((Base)?Exception"
    r"|(Key|Index|Lookup|Value|Type|Attribute|Name|ZeroDivision|Arithmetic|Recursion)Error)\b"
)
_OPTION = re.compile(r"skip|todo|fails")


def is_always_off(test: Test) -> bool:
    """On every machine, that is."""
    if not test.skip or guard_of(test.skip, test.function):
        return False
    code = "".join(nodes.text(test.skip).split())
    for name in nodes.names_in(test.skip):
        values = [nodes.assigned(found)[1] for found in test.file.definitions.get(name, [])]
        if len(values) == 1 and values[0] and values[0].type in ("true", "false"):
            code = re.sub(rf"\b{re.escape(name)}\b", nodes.text(values[0]), code)
    return not _ON_A_CONDITION.search(code)


def switches_of(test: Test, subjects: set[str]) -> list[Node]:
    """Those of the test and of its rows that ask nothing about the machine."""
    found = [
        argument
        for mark in test.marks
        for argument in nodes.find(mark, {"keyword_argument"})
        if _ROW_MARK.match(nodes.text(argument))
        if not _ON_A_CONDITION.search("".join(nodes.text(argument).split()))
    ]
    if test.skip and (is_always_off(test) or _follows_a_failure(test) or _follows_a_crash(test, subjects)):
        return [test.skip, *found]
    return found


def _follows_a_crash(test: Test, subjects: set[str]) -> bool:
    """Whether it gives up when one of these functions raises an error that says nothing of the machine."""
    handler = test.skip and nodes.enclosing(test.skip, {"except_clause", "catch_clause"})
    if not handler or not nodes.contains(test.function, handler):
        return False
    is_broad = handler.type == "catch_clause" or _CATCHES_A_FAULT.match(nodes.text(handler))
    is_choosy = nodes.find(handler, {"raise_statement", "throw_statement"}) and nodes.find(
        handler, nodes.BRANCHES
    )
    tried = nodes.names_in(nodes.field(handler.parent, "body"))
    return bool(is_broad) and not is_choosy and not subjects.isdisjoint(tried)


def _follows_a_failure(test: Test) -> bool:
    """Whether it gives up when an assertion has failed, or when it has compared a result with a value."""
    assert test.skip
    holder = nodes.enclosing(test.skip, nodes.BRANCHES | {"except_clause", "catch_clause"})
    if not holder or not nodes.contains(test.function, holder):
        return False
    if holder.type not in nodes.BRANCHES:
        return drops_failures(holder) and bool(test.file.assertions_in(nodes.field(holder.parent, "body")))
    variables = Variables(test.function)
    asked = " ".join(variables.expand(filter(None, [nodes.field(holder, "condition")])))
    results = (variables.expand(made.actual) for made in test.assertions)
    return any("(" in result and " ".join(result) in asked for result in results)


def switching_on(switch: Node, test: Test) -> Iterator[Edit]:
    if switch.type == "keyword_argument":
        yield _in_place_of(switch, "marks=()")
    elif switch.type == "object":
        keys = (nodes.field(pair, "key") for pair in nodes.parts(switch))
        yield from (_in_place_of(key, "was") for key in keys if key and _OPTION.fullmatch(nodes.text(key)))
    elif nodes.contains(test.body, switch):
        raised = switch.parent if switch.parent and switch.parent.type == "raise_statement" else switch
        if nodes.enclosing(switch, {"except_clause"}):
            yield _in_place_of(raised, "raise")
        elif handler := nodes.enclosing(switch, {"catch_clause"}):
            yield _in_place_of(handler, "catch (error) { throw error; }")
        else:
            returned = switch.parent if switch.parent and switch.parent.type == "return_statement" else raised
            yield _in_place_of(returned, "0")
            yield from (_in_place_of(leave, "0") for leave in _return_after(returned))
    else:
        is_python = test.file.language == "python"
        yield _in_place_of(switch, "" if is_python else _MODIFIER.sub("", nodes.text(switch)))


def _return_after(skip: Node) -> list[Node]:
    following = skip.parent and skip.parent.next_named_sibling
    return [following] if following and following.type == "return_statement" else []


def letting_errors_out(test: Test, subjects: set[str]) -> Iterator[Edit]:
    """Where any error of these functions would do, edits that let the error fail the test."""
    for made in test.assertions:
        names = set().union(*map(nodes.names_in, made.actual))
        if made.relation is not Relation.RAISES or subjects.isdisjoint(names):
            continue
        expected = [nodes.text(part) for part in made.expected]
        if expected in (["Exception"], ["BaseException"]):
            yield _in_place_of(made.expected[0], "GeneratorExit")
        elif not expected and made.actual and nodes.unwrap(made.actual[0]).type in nodes.FUNCTIONS:
            yield _in_place_of(made.node, f"({nodes.text(made.actual[0])})()")


def _in_place_of(node: Node, text: str) -> Edit:
    """Lines keep their numbers."""
    lost = nodes.text(node).count("\n") - text.count("\n")
    return node.start_byte, node.end_byte, text + "\n" * lost
