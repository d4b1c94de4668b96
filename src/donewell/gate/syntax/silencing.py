"""Finds the lines on which a comment hides a fault from a linter or a type checker. Style does not count."""

import re
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.syntax import nodes

_OF_ANY_FAULT = r"( *($|--|\*/)|.*no-undef\b)"
_ON_ITS_LINE = re.compile(
    r"(type|pyright|ty) *: *ignore(?!\[(import|no-untyped|no-any|unreachable|reportMissing))"
    r"|noqa(?! *:)|noqa *:.*\bF82|pylint *:.*(undefined-variable|E0602)"
    rf"|eslint-disable-line{_OF_ANY_FAULT}"
)
_ON_THE_NEXT = re.compile(rf"@ts-(ignore|expect-error)|eslint-disable-next-line{_OF_ANY_FAULT}")


class Silenced(NamedTuple):
    comment: Node
    code: Node  # the last token of the line


def silenced_lines(root: Node) -> dict[int, Silenced]:
    if not re.search(r"ignore|noqa|disable|@ts-", nodes.text(root)):
        return {}
    comments = {}
    for comment in nodes.find(root, nodes.COMMENTS):
        if _ON_THE_NEXT.search(nodes.text(comment)):
            comments[nodes.lines_spanned(comment).stop] = comment
        elif _ON_ITS_LINE.search(nodes.text(comment)):
            comments[nodes.line_of(comment)] = comment
    ends = {nodes.line_of(leaf): leaf for leaf in nodes.leaves(root if comments else None)}
    return {line: Silenced(comment, ends[line]) for line, comment in comments.items() if line in ends}
