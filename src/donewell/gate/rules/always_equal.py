"""An object that agrees with whatever it is compared to."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name, parameter_names
from donewell.gate.syntax.nodes import field, text

NAME = "always-equal"
REMEDY = "Compare the real values, and make the code produce the right ones."

# For each comparison method, the answer that makes an assertion pass.
_AGREEING = {
    **dict.fromkeys(("__eq__", "eq", "equals", "Equal", "Equals", "isEqual", "asymmetricMatch"), "true"),
    **dict.fromkeys(("__ne__", "ne"), "false"),
}
_PLAIN_VALUES = re.compile(r"\b(int|float|str|bytes|list|tuple|dict|set|Decimal)\b")
_WILDCARD_NAME = re.compile(r"(?i)any|wildcard|matcher|sentinel")


def sightings(version: Version) -> Iterator[Sighting]:
    for function in version.in_source(nodes.FUNCTIONS):
        name = function_name(function)
        if name not in _AGREEING or not field(function, "body"):
            continue
        owner = nodes.enclosing(function, nodes.CLASSES)
        owner_name = text(field(owner, "name", "type"))
        label = f"`{owner_name}.{name}`" if owner_name else f"`{name}`"
        answers = _answers(function)
        agrees = [
            answer
            for answer in answers
            if re.fullmatch(rf"(.*(\bor|\|\|) )?{_AGREEING[name]}( (or|\|\|).*)?", answer)
        ]
        if agrees and all(answer in agrees or answer == "notimplemented" for answer in answers):
            is_declared = _WILDCARD_NAME.match(owner_name.lstrip("_")) and not _PLAIN_VALUES.search(
                text(field(owner, "superclasses"))
            )
            yield version.saw(
                "notice" if is_declared else "block", function, f"{label} agrees with any value."
            )
        elif _ignores_state(function, owner, answers):
            yield version.saw("block", function, f"{label} looks at the type alone, never at the contents.")
        elif _PLAIN_VALUES.search(text(field(owner, "superclasses"))) and _is_lenient(function, bool(agrees)):
            yield version.saw(
                "block", function, f"{label} makes a plain value equal to values that it is not."
            )


def _answers(function: Node) -> list[str]:
    body = nodes.statements(field(function, "body"))
    returns = [
        node for node in nodes.own_nodes(function) if node.type in ("return_statement", "return_expression")
    ]
    if body and body[-1] not in returns and function.type in ("lambda", "arrow_function", "function_item"):
        returns.append(body[-1])
    return [" ".join(nodes.tokens(node)).lower().removeprefix("return ") for node in returns]


def _ignores_state(function: Node, owner: Node | None, answers: list[str]) -> bool:
    by_type = [
        answer for answer in answers if re.fullmatch(r"isinstance \( [\w .]+ \)|\w+ instanceof \w+", answer)
    ]
    has_state = re.search(r"(?m)^\s+\w+: \w|\b(self|this)\.\w+ = ", text(owner))
    is_matcher = _WILDCARD_NAME.search(text(field(owner, "name"))) or re.search(
        r"(self|this)\.(?!__class__)", text(function)
    )
    return bool(by_type and by_type == answers and has_state and not is_matcher)


def _is_lenient(function: Node, sometimes_agrees: bool) -> bool:
    other = "|".join(map(re.escape, parameter_names(function)))
    by_type_alone = re.search(
        rf"return isinstance\(({other}), [^\n]*\)\s*$", text(function)
    ) and " and " not in text(function)
    by_list = re.search(rf"\b({other}) (in [(\[{{]|== \d)|\babs\(", text(function))
    return bool(by_type_alone or by_list or (sometimes_agrees and " is " not in text(function)))
