"""Binds tests to acceptance criteria, by a comment such as `Covers 003-csv-export AC1, AC2`.

The comment travels with its test through renames, squashes and clones. In a new test a bare `AC1` will do.
"""

import re
from itertools import takewhile
from typing import NamedTuple

from donewell.documents.text import numbered
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import Test

_OF_A_PLAN = re.compile(r"\bcovers:? +(?!AC-?\d)([\w.]+-[\w.-]+):? +(AC.*)", re.IGNORECASE)
_ABOVE_A_TEST = ("#", "//", "/*", "*", "@")


class Mark(NamedTuple):
    plan: str  # empty when the comment names none
    criterion: str


def marks_of(test: Test) -> set[Mark]:
    return marks_in(_said_about(test))


def marks_in(lines: list[str]) -> set[Mark]:
    marks = set()
    for line in lines:
        named = _OF_A_PLAN.search(line)
        plan, text = named.groups() if named else ("", line.replace("_", " "))
        marks |= {Mark(plan, f"AC{number}") for number in numbered("AC", text)}
    return marks


def _said_about(test: Test) -> list[str]:
    """Its names, its docstring and the comments in and above it. Its data could hold an `AC1` by chance."""
    decorators = [mark for mark in test.marks if mark.parent == test.node.parent]  # not those of its class
    first_line = min(map(nodes.line_of, [test.node, *decorators]))
    upwards = (test.file.lines[index].strip() for index in range(first_line - 2, -1, -1))
    above = takewhile(lambda line: line.startswith(_ABOVE_A_TEST), upwards)
    inside = [node for node in nodes.walk(test.node) if node.type in nodes.COMMENTS]
    docstring = [part for part in nodes.parts(test.body)[:1] if nodes.unwrap(part).type in nodes.STRINGS]
    written = [line for node in (*inside, *docstring) for line in nodes.text(node).splitlines()]
    return [*test.scope, test.name, *above, *written]
