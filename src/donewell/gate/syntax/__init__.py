"""Reads tests, assertions, mocks and definitions from syntax trees, one module a language."""

from donewell.gate.syntax.go import GoFile
from donewell.gate.syntax.grammars import GRAMMARS, parse
from donewell.gate.syntax.inline import inline_test_lines, with_tests_of
from donewell.gate.syntax.javascript import JavaScriptFile
from donewell.gate.syntax.model import SyntaxFile
from donewell.gate.syntax.python import PythonFile
from donewell.gate.syntax.rust import RustFile
from donewell.project.kinds import language_of

__all__ = ["GRAMMARS", "inline_test_lines", "parse", "read_syntax", "with_tests_of"]

READERS: dict[str, type[SyntaxFile]] = {
    "python": PythonFile,
    "javascript": JavaScriptFile,
    "typescript": JavaScriptFile,
    "tsx": JavaScriptFile,
    "go": GoFile,
    "rust": RustFile,
}


def read_syntax(path: str, text: str) -> SyntaxFile | None:
    """None for an empty file, and for a language that has no reader."""
    language = language_of(path) or ""
    return READERS[language](path, language, text) if text and language in READERS else None
