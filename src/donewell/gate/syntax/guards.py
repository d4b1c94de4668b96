"""Finds what stands between an assertion and the failure of its test."""

import re
from collections.abc import Iterator
from enum import Enum

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import Test
from donewell.gate.syntax.nodes import field, parts, text

_EXITS = nodes.types(
    "return_statement return_expression continue_statement continue_expression break_statement"
)
_NEVER = re.compile(r"\(?(False|false|0|None|\[\]|\(\)|range\(0\))\)?|\(?(False and|false &&) .*", re.DOTALL)
_PASSES_ON = re.compile(r"\b(raise|throw|reject|assert\w*|expect|fail|done\(\w|append|push)\b")
_CATCHES_FAILURES = re.compile(r"except\s*:|\b(AssertionError|Exception|BaseException)\b")
_ACTS = nodes.types(
    "raise_statement throw_statement assert_statement augmented_assignment augmented_assignment_expression "
    "update_expression"
)
_ONLY_TELLS = re.compile(r"(?i)print|console|log|warn|diagnostic|stderr|^(str|repr|String)$")
# A failed assertion is an error too, so it satisfies these.
_ANY_ERROR_WILL_DO = re.compile(
    r"assert(\.ok)?\((e|err|error)( instanceof Error)?\)"
    r"|expect\((e|err|error)\)($|\.(toBeDefined\(|toBeTruthy\(|toBeInstanceOf\(Error\)))"
)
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


def conditions_of(assertion: Node, test: Test) -> Iterator[Node]:
    """What decides whether an assertion runs, where no other assertion would run in its place."""
    for outer in nodes.ancestors(assertion):
        if not nodes.contains(test.body, outer):
            return
        if outer.type in nodes.BRANCHES:
            ways = [field(outer, "consequence"), *outer.children_by_field_name("alternative")]
            if sum(bool(test.file.assertions_in(way)) for way in ways) == 1:
                yield from filter(None, [field(outer, "condition")])
        elif outer.type in nodes.LOOPS:
            yield from filter(None, [field(outer, "right")])
        elif outer.type in nodes.CALLS and nodes.callee(outer).endswith(".forEach"):
            yield from filter(None, [field(field(outer, "function"), "object")])
        elif outer.type in ("except_clause", "catch_clause"):
            tried = field(outer.parent, "body")
            yield from [tried] if tried and not test.file.assertions_in(tried) else []
        elif outer.type in nodes.BLOCKS:
            for earlier in parts(outer)[:30]:
                is_before = earlier.type in nodes.BRANCHES and earlier.end_byte <= assertion.start_byte
                if is_before and nodes.find(earlier, _EXITS) and not test.file.assertions_in(earlier):
                    yield from filter(None, [field(earlier, "condition")])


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


def ignores_failures(outer: Node, inner: Node) -> bool:
    """Whether a failure of `inner` ends in `outer`, which at most prints it: no retry, flag or answer."""
    if outer.type in nodes.CALLS and nodes.callee(outer).endswith(".catch"):
        return nodes.contains(field(outer, "function"), inner) and _is_inert(field(outer, "arguments"))
    if not nodes.contains(field(outer, "body"), inner):
        return False
    if outer.type == "with_statement":
        manager = text(parts(outer)[0])
        is_dropped = "suppress" in manager and bool(_CATCHES_FAILURES.search(manager))
    elif outer.type == "try_statement" and not any(part.type == "else_clause" for part in parts(outer)):
        handlers = [part for part in parts(outer) if part.type in ("except_clause", "catch_clause")]
        catching = (part for part in handlers if part.type == "catch_clause" or drops_failures(part))
        is_passed_on = any("AssertionError" in text(part) and not drops_failures(part) for part in handlers)
        is_dropped = not is_passed_on and any(_is_inert(parts(part)[-1]) for part in catching)
    else:
        return False
    return is_dropped and not re.search(
        r"\b(break|return|sleep|setTimeout)\b", text(nodes.enclosing(outer, nodes.LOOPS))
    )


def _is_inert(handler: Node | None) -> bool:
    if nodes.find(handler, nodes.ASSIGNMENTS | _ACTS):
        return False
    if any(map(parts, nodes.find(handler, {"return_statement"}))):
        return False
    calls = (call for call in nodes.find(handler, nodes.CALLS) if not _ANY_ERROR_WILL_DO.match(text(call)))
    return all(_ONLY_TELLS.search(nodes.callee(call)) for call in calls)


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
