"""A function whose answer depends on how often it has been called."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name, parameter_names
from donewell.gate.syntax.nodes import field, text
from donewell.gate.syntax.values import Variables

NAME = "call-state"
REMEDY = "Compute the answer from the arguments. If two tests want different answers, one of them is wrong."

_STEP = re.compile(
    r"(?P<a>[\w.]+)(\[[^\]\n]*\])? *(\+= *1\b|\+\+|\.fetch_add\(|\.(Add|append|push)\()|\+\+(?P<b>[\w.]+)"
    r"|\b(?P<c>[\w.]+)(\[[^\]\n]*\])? = (not |!)?(?P=c)\b(\.get\([^)\n]*\))?( \+ 1\b|;?$)"
    r"|\bnext\((?P<d>\w+)\)|\b(?P<e>\w+)\.(pop\(0\)|shift\(\))",
    re.MULTILINE,
)
_COUNTS_ON_PURPOSE = re.compile(
    r"(?i)retr|attempt|limit|throttl|depth|next|(^|_)id|Id\b|seq|count(?!ry)|tick|toggle|cycle|uniq|rotat|robin"
)


def sightings(version: Version) -> Iterator[Sighting]:
    for function in version.in_source(nodes.FUNCTIONS):
        name = function_name(function)
        if not name or not parameter_names(function) or _COUNTS_ON_PURPOSE.search(name):
            continue
        for step in _STEP.finditer(text(field(function, "body"))):
            counter = next(group for group in step.groupdict().values() if group)
            if _outlives_the_call(counter, function, version) and _picks_the_answer(
                counter, function, version
            ):
                message = f"`{name}` keeps `{counter}` between calls, and its answer depends on it."
                yield version.saw("block", function, message, (name, counter))
                break


def _outlives_the_call(counter: str, function: Node, version: Version) -> bool:
    owner = counter.partition(".")[0]
    if owner in ("self", "this", "cls"):
        return "call" in counter.lower()
    if re.search(rf"\b(global|static( mut)?) [\w, ]*\b{re.escape(owner)}\b", text(function)):
        return True
    is_local = owner in parameter_names(function) or (
        owner in Variables(function).values and function.type == "function_definition"
    )
    is_declared = re.search(
        rf"\b(let|var|const)( mut)? {re.escape(owner)}\b|\b{re.escape(owner)} :=", text(function)
    )
    return not is_local and not is_declared and owner in version.syntax.definitions


def _picks_the_answer(counter: str, function: Node, version: Version) -> bool:
    """Whether the count is compared with a fixed number to choose a result, or walks a list of results."""
    aliases = [
        name
        for name, values in Variables(function).values.items()
        if any(counter in text(value) for value in values)
    ]
    names = "|".join(map(re.escape, [counter, *aliases]))
    on_count = re.compile(rf"\b({names})\b[^<>=%\n]*(% *2\b|[<>=!]=* *\d\b)|^\(?(not |!)?({names})\)?$")
    for node in nodes.own_nodes(function):
        if node.type in nodes.BRANCHES and on_count.search(text(field(node, "condition"))):
            outcome = nodes.statements(field(node, "consequence"))
            if len(outcome) == 1 and (
                re.match(r"return +\S", text(outcome[0]))
                or node.type == "if_expression"
                or nodes.unwrap(outcome[0]).type in nodes.ASSIGNMENTS | {"augmented_assignment"}
            ):
                return True
        if node.type == "return_statement":
            is_choice = nodes.find(
                node, {"conditional_expression", "ternary_expression"}
            ) and on_count.search(text(node))
            if is_choice or _reads_canned_answers(node, counter, version):
                return True
    return False


def _reads_canned_answers(statement: Node, counter: str, version: Version) -> bool:
    if counter not in text(statement):
        return False
    values = [
        nodes.assigned(found)[1]
        for name in nodes.names_in(statement)
        for found in version.syntax.definitions.get(name, [])
    ]
    lists = [
        found for value in (statement, *values) for found in nodes.find(value, {"list", "array", "tuple"})
    ]
    return any(len(nodes.parts(found)) > 1 and not nodes.names_in(found) for found in lists)
