"""Tells the literals that honest code singles out from those that only a test would."""

import re

from tree_sitter import Node

from donewell.gate.rules.edits import Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.nodes import text, unwrap

# Values that honest code singles out all the time.
ORDINARY = re.compile(
    r'[012](\.0)?|True|False|None|true|false|null|nil|undefined|"[\W_]{0,3}|"(\\\w){1,2}|"[01]'
)
_KEYWORD = re.compile(r'"[-.:/@_]{0,2}[A-Za-z][A-Za-z_./:+-]*\d{0,3}|"\w+/[\w.+-]+')
# A variable of such a name holds a number that stands for something.
CODE = re.compile(
    r"(?i)(status|code|errno|port|version|kind|type|level|signal|month|mode|key|char|byte|rune)\b"
)


def is_arbitrary(value: str) -> bool:
    return not ORDINARY.fullmatch(value) and not _KEYWORD.fullmatch(value)


def constant_of(node: Node | None, version: Version) -> list[str]:
    """The literals of an expression or a one-line block that computes nothing."""
    body = nodes.statements(node)
    if len(body) != 1:
        return []
    value = unwrap(body[0])
    if value.type in nodes.ASSIGNMENTS:
        value = nodes.assigned(value)[1] or value
    variables = [name for name in nodes.find(value, {"identifier"}) if not _is_called(name)]
    named = [
        nodes.assigned(found)[1]
        for name in variables
        for found in version.syntax.definitions.get(text(name), [])
    ]
    if len(named) != len(variables) or not all(named):
        return []
    return [literal for part in (value, *named) for literal in nodes.literals_in(part)]


def _is_called(name: Node) -> bool:
    parent = name.parent
    return bool(
        parent
        and (
            parent.type in nodes.CALLS
            or parent.type in ("scoped_identifier", "keyword_argument", "macro_invocation")
        )
    )
