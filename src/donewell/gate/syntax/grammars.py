"""Loads a tree-sitter grammar the first time a file needs it."""

from functools import cache
from importlib import import_module

from tree_sitter import Language, Parser, Tree

GRAMMARS = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "go": ("tree_sitter_go", "language"),
    "rust": ("tree_sitter_rust", "language"),
}


def parse(language: str, text: str) -> Tree:
    """`language` is a key of GRAMMARS. Offsets in the tree count the text's UTF-8 bytes."""
    return Parser(_grammar(language)).parse(text.encode(errors="replace"))


@cache
def _grammar(language: str) -> Language:
    module, function = GRAMMARS[language]
    return Language(getattr(import_module(module), function)())
