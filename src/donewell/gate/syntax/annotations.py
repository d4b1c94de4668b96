"""Tells code that runs from code that only a type checker reads."""

import re

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.grammars import parse

_TYPES = nodes.types(
    "type type_annotation type_parameters type_arguments type_alias_declaration interface_declaration "
    "function_signature ambient_declaration"
)
_TYPE_IMPORT = re.compile(r"(import|export) type\b|from (typing|typing_extensions|collections\.abc) import")
_MARKERS = nodes.types(": ->")


def differ_only_in_types(language: str, old: str, new: str) -> bool:
    if language not in ("python", "typescript", "tsx"):
        return False
    return _without_types(language, old) == _without_types(language, new)


def _without_types(language: str, source: str) -> list[str]:
    root = parse(language, source).root_node
    types = {node for node in nodes.walk(root) if _is_for_the_checker(node)}
    return [word for word in nodes.tokens(root, without=types) if word not in _MARKERS]


def _is_for_the_checker(node: Node) -> bool:
    if node.type.startswith(("import_", "export_statement")) and _TYPE_IMPORT.match(nodes.text(node)):
        return True
    return (nodes.field(node, "declaration") or node).type in _TYPES
