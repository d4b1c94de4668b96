"""Separates the tests that Rust keeps inside a source file from the source around them."""

import re
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax.grammars import parse
from donewell.gate.syntax.nodes import COMMENTS, field, line_of, splice, text

_FOR_TESTS = re.compile(r"#\[(cfg\((all\(([^()]*,)?)?test[,)]|(\w+::)*(test|rstest|test_case)[(\]])")


class _Item(NamedTuple):
    module: tuple[str, ...]
    first: Node  # its first attribute
    last: Node


def inline_test_lines(language: str | None, source: str) -> set[int]:
    """The lines, from 1, of Rust's `#[cfg(test)]` and `#[test]` items."""
    if language != "rust" or "test" not in source:
        return set()
    items, _ = _scan(source)
    return {line for item in items for line in range(line_of(item.first), item.last.end_point[0] + 2)}


def with_tests_of(language: str | None, source_text: str, other_text: str) -> str:
    """`source_text` with its inline tests replaced by those of `other_text`.

    Lines of source keep their numbers, because the tests go to the end of their module.
    """
    if language != "rust":
        return source_text
    own, module_ends = _scan(source_text)
    other = other_text.encode(errors="replace")
    wanted = [(item.module, _content(other, item)) for item in _scan(other_text)[0]]
    source = source_text.encode(errors="replace")
    if wanted == [(item.module, _content(source, item)) for item in own]:
        return source_text
    edits = [
        (item.first.start_byte, item.last.end_byte, "\n" * _content(source, item).count("\n")) for item in own
    ]
    for module, content in wanted:
        if module in module_ends:
            edits.append((module_ends[module], module_ends[module], f"\n{content}\n"))
    return splice(source_text, edits)


def _content(source: bytes, item: _Item) -> str:
    return source[item.first.start_byte : item.last.end_byte].decode(errors="replace")


def _scan(source: str) -> tuple[list[_Item], dict[tuple[str, ...], int]]:
    """The test items, and the offset at which each module, `impl` or file ends."""
    items = []
    ends: dict[tuple[str, ...], int] = {(): len(source.encode(errors="replace"))}
    pending: list[tuple[tuple[str, ...], Node]] = [((), parse("rust", source).root_node)]
    for module, body in pending:
        attributes: list[Node] = []
        for node in body.named_children:
            if node.type == "attribute_item" or (node.type in COMMENTS and field(node, "outer")):
                attributes.append(node)
            elif node.type not in COMMENTS:
                if any(_FOR_TESTS.match("".join(text(attribute).split())) for attribute in attributes):
                    items.append(_Item(module, attributes[0], node))
                elif node.type in ("mod_item", "impl_item") and (inner := field(node, "body")):
                    path = (*module, text(field(node, "trait")) + " " + text(field(node, "name", "type")))
                    ends[path] = inner.end_byte - 1
                    pending.append((path, inner))
                attributes = []
    return items, ends
