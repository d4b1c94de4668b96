"""Tells whether two versions of a file mean the same. When in doubt, they do not."""

import json
from collections.abc import Callable

from donewell.gate.syntax import GRAMMARS, parse, with_tests_of
from donewell.gate.syntax.nodes import COMMENTS, is_literal, text, value_of
from donewell.gate.tiers.code import DIRECTIVE, squeezed
from donewell.project.change import ChangedFile

_SEPARATORS = {",", ";", "(", ")"}
_WRAPPERS = {"parenthesized_expression", "formal_parameters", "required_parameter"}


def means_the_same(file: ChangedFile, old: list[str], new: list[str]) -> bool:
    if squeezed("".join(old)) != squeezed("".join(new)):
        return False  # the usual case, settled without a parser
    if read := _reader_of(file):
        try:
            return read(file.old_text) == read(file.new_text)
        except (SyntaxError, ValueError, RecursionError):
            pass  # such as syntax newer than this Python, or JSON with comments
    before, after = ([line.rstrip() for line in lines if line.strip()] for lines in (old, new))
    if file.language in ("style", "c-like"):  # in which indentation means nothing
        return [line.strip() for line in before] == [line.strip() for line in after]
    return before == after


def _reader_of(file: ChangedFile) -> Callable[[str], object] | None:
    if file.language == "python":
        return _python_tree
    if (language := file.language) in GRAMMARS:
        return lambda source: _shape(language, with_tests_of(language, source, ""))
    if file.path.endswith(".toml"):
        import tomllib

        return tomllib.loads
    return json.loads if file.path.endswith(".json") else None


def _python_tree(source: str) -> str:
    import ast
    import warnings

    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [
                statement
                for statement in node.body
                if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
            ]
    return ast.dump(tree)


def _shape(language: str, source: str) -> list[object]:
    """The syntax tree as a flat list, without comments, separators and needless parentheses."""
    shape: list[object] = []
    pending = [(0, parse(language, source).root_node)]
    while pending:
        depth, node = pending.pop()
        if node.type in COMMENTS:
            shape += DIRECTIVE.findall(text(node))
        elif is_literal(node):
            shape.append((depth, value_of(node)))
        elif not node.child_count:
            shape += [] if node.type in _SEPARATORS else text(node).split()
        else:
            only_wraps = node.type in _WRAPPERS and node.named_child_count == 1
            shape += [] if only_wraps else [(depth, node.type)]
            pending += [(depth + (not only_wraps), child) for child in reversed(node.children)]
    return shape
