"""Reads tests, assertions, mocks and definitions from syntax trees, one module a language."""

from donewell.gate.syntax.grammars import GRAMMARS, parse
from donewell.gate.syntax.inline import inline_test_lines, with_tests_of

__all__ = ["GRAMMARS", "inline_test_lines", "parse", "with_tests_of"]
