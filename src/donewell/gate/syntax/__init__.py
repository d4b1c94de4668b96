"""Reads tests, assertions, mocks and definitions from syntax trees, one module a language."""

from importlib import import_module
from typing import TYPE_CHECKING

from donewell.gate.syntax.grammars import GRAMMARS, parse
from donewell.gate.syntax.inline import inline_test_lines, with_tests_of
from donewell.project.kinds import language_of

if TYPE_CHECKING:
    from donewell.gate.syntax.model import SyntaxFile

__all__ = ["GRAMMARS", "inline_test_lines", "parse", "read_syntax", "with_tests_of"]

# language: its module and its class, which load when a file needs them
READERS = {
    "python": ("python", "PythonFile"),
    "javascript": ("javascript", "JavaScriptFile"),
    "typescript": ("javascript", "JavaScriptFile"),
    "tsx": ("javascript", "JavaScriptFile"),
    "go": ("go", "GoFile"),
    "rust": ("rust", "RustFile"),
}


def read_syntax(path: str, text: str) -> "SyntaxFile | None":
    """None for an empty file, and for a language that has no reader."""
    language = language_of(path) or ""
    if not text or language not in READERS:
        return None
    module, name = READERS[language]
    reader: type[SyntaxFile] = getattr(import_module(f"{__name__}.{module}"), name)
    return reader(path, language, text)
