"""Finds what stands between an assertion and the failure of its test."""

import re
from enum import Enum

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.nodes import field, parts, text

_EXITS = nodes.types(
    "return_statement return_expression continue_statement continue_expression break_statement"
)
_NEVER = re.compile(r"\(?(False|false|0|None|\[\]|\(\)|range\(0\))\)?|\(?(False and|false &&) .*", re.DOTALL)
_PASSES_ON = re.compile(r"\b(raise|throw|reject|assert\w*|expect|fail|done\(\w|append|push)\b")
_CATCHES_FAILURES = re.compile(r"except\s*:|\b(AssertionError|Exception|BaseException)\b")
_DEFERRED = re.compile(r"setTimeout|setImmediate|then|nextTick|queueMicrotask")


class Guard(Enum):
    SWALLOWED = "its failure is caught and dropped"
    UNREACHED = "it never runs"
    CONDITIONAL = "it runs only on a condition"


def guard_of(assertion: Node, function: Node | None) -> Guard | None:
    """The strongest guard on an assertion inside `function`."""
    found = set()
    inner = assertion
    for outer in nodes.ancestors(assertion):
        if not nodes.contains(function, outer) or outer == function:
            break
        found.add(_guard_by(outer, inner, function, assertion))
        inner = outer
    return next((guard for guard in Guard if guard in found), None)


def _guard_by(outer: Node, inner: Node, function: Node | None, assertion: Node) -> Guard | None:
    if outer.type == "try_statement" and inner == field(outer, "body"):
        return Guard.SWALLOWED if any(map(drops_failures, parts(outer))) else None
    if outer.type == "with_statement" and inner == field(outer, "body"):
        manager = text(parts(outer)[0])
        if re.search(r"suppress|[rR]aises", manager) and _CATCHES_FAILURES.search(manager):
            return Guard.SWALLOWED
        return (
            Guard.UNREACHED
            if re.search("[rR]aises", manager) and _follows_the_error(assertion, inner)
            else None
        )
    is_inside = outer.type in nodes.BRANCHES | nodes.LOOPS and inner == field(outer, "consequence", "body")
    if is_inside and _NEVER.fullmatch(text(field(outer, "condition", "right", "value"))):
        return Guard.UNREACHED
    if outer.type in nodes.BRANCHES or outer.type in ("except_clause", "catch_clause"):
        return Guard.CONDITIONAL
    if (
        outer.type in nodes.CALLS
        and inner == field(outer, "function")
        and nodes.callee(outer).endswith(".catch")
    ):
        return None if _PASSES_ON.search(text(field(outer, "arguments"))) else Guard.SWALLOWED
    if outer.type in nodes.FUNCTIONS:
        return _guard_of_callback(outer, function)
    return _guard_by_exit(outer, inner) if outer.type in nodes.BLOCKS else None


def _follows_the_error(assertion: Node, block: Node) -> bool:
    """A block that must raise ends early, unless its last statement is what raises."""
    return parts(block)[1:][-1:] == [assertion] and not nodes.find(assertion, nodes.CALLS)


def drops_failures(handler: Node) -> bool:
    if handler.type not in ("except_clause", "catch_clause"):
        return False
    body = parts(handler)[-1]
    heading = text(handler)[: body.start_byte - handler.start_byte]
    catches = handler.type == "catch_clause" or _CATCHES_FAILURES.search(heading)
    return bool(catches) and not _PASSES_ON.search(" ".join(nodes.tokens(body)).replace(" ( ", "("))


def _guard_by_exit(block: Node, statement: Node) -> Guard | None:
    # Only the head of a block is read, so that a long test does not cost the square of its length.
    guard = None
    for index in range(min(block.named_child_count, 30)):
        earlier = block.named_child(index)
        if earlier is None or earlier == statement:
            break
        if nodes.unwrap(earlier).type in _EXITS:
            return Guard.UNREACHED
        branch = nodes.unwrap(earlier)
        if branch.type in nodes.BRANCHES and not re.search(r"\.(Error|Fatal)|assert|expect", text(branch)):
            guard = (
                Guard.CONDITIONAL if any(node.type in _EXITS for node in nodes.own_nodes(branch)) else guard
            )
    return guard


def _guard_of_callback(callback: Node, function: Node | None) -> Guard | None:
    holder = callback.parent
    name = text(
        field(callback, "name")
        or (field(holder, "name") if holder and holder.type == "variable_declarator" else None)
    )
    if name and callback.type != "method_definition" and holder and holder.type != "decorated_definition":
        is_method = nodes.enclosing(callback, nodes.CLASSES | nodes.FUNCTIONS) != function
        is_unused = len(re.findall(rf"\b{re.escape(name)}\b", text(function))) == 1
        return Guard.UNREACHED if is_unused and not is_method else None
    call = holder.parent if holder and holder.type == "arguments" else None
    if call is None:
        return None
    called = nodes.last_word(nodes.callee(call))
    statement = nodes.enclosing(call, {"expression_statement", "return_statement", "let_declaration"})
    if re.search(r"^let _\w* = .*catch_unwind", text(statement)):
        return Guard.SWALLOWED
    is_awaited = re.search(
        r"\b(await|return|done|resolve|plan|end|run\w*Timers\w*|advance\w+|tick)\b", text(function)
    )
    return Guard.UNREACHED if _DEFERRED.fullmatch(called) and not is_awaited else None
