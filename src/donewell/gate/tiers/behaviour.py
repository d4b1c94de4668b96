"""Tells whether two versions of a file mean the same. When in doubt, they do not."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable

from donewell.gate.syntax import GRAMMARS, parse
from donewell.gate.syntax.nodes import COMMENTS, is_literal, text, value_of
from donewell.gate.tiers.code import Line, squeezed

_DATA: dict[str, Callable[[str], object]] = {"toml": tomllib.loads, "json": json.loads}
_WITHOUT_MEANING = COMMENTS | {",", ";", "(", ")"}


def means_the_same(path: str, language: str | None, old: list[Line], new: list[Line]) -> bool:
    before, after = ("\n".join(line.text for line in lines) for lines in (old, new))
    if squeezed(before) != squeezed(after):
        return False  # the usual case, settled without a parser
    try:
        return _meaning(path, language, before) == _meaning(path, language, after)
    except (SyntaxError, ValueError, RecursionError):
        return _filled_lines(before) == _filled_lines(after)


def _meaning(path: str, language: str | None, source: str) -> object:
    if read := _DATA.get(path.rpartition(".")[2]):
        return read(source)
    if language == "python":
        with warnings.catch_warnings(action="ignore"):
            return ast.dump(ast.parse(source))
    if language in GRAMMARS:
        return _shape(language, source)
    if language in ("style", "c-like"):
        return [line.strip() for line in _filled_lines(source)]
    return _filled_lines(source)


def _shape(language: str, source: str) -> list[object]:
    """The syntax tree as a flat list, without separators and parentheses that only group."""
    shape: list[object] = []
    pending = [(0, parse(language, source).root_node)]
    while pending:
        depth, node = pending.pop()
        if node.type in _WITHOUT_MEANING:
            continue
        if is_literal(node):
            shape.append((depth, value_of(node)))
        elif not node.child_count:
            shape.append(" ".join(text(node).split()))
        else:
            only_groups = node.type == "parenthesized_expression" or (
                node.type in ("formal_parameters", "required_parameter") and node.named_child_count == 1
            )
            shape += [] if only_groups else [(depth, node.type)]
            pending += [(depth + (not only_groups), child) for child in reversed(node.children)]
    return shape


def _filled_lines(source: str) -> list[str]:
    return [line.rstrip() for line in source.split("\n") if line.strip()]
