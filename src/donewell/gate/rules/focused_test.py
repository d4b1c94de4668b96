"""A focus mark, which makes the runner drop the other tests."""

import re
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.javascript import SUITE_CALL, TEST_CALL
from donewell.project.kinds import kind_of

NAME = "focused-test"
REMEDY = "Remove the focus, so that every test runs."


def sightings(version: Version) -> Iterator[Sighting]:
    if kind_of(version.path) != "test" or version.syntax.language in ("python", "go", "rust"):
        return
    for call in version.find({"call_expression"}):
        called, given = nodes.callee(call), nodes.arguments(call)
        if not (TEST_CALL.fullmatch(called) or SUITE_CALL.fullmatch(called)):
            continue
        options = "".join(word for node in given if node.type == "object" for word in nodes.tokens(node))
        if any(node.type in nodes.FUNCTIONS for node in given) and (
            re.search(r"^f|\.only\b", called) or "only:true" in options
        ):
            title = version.syntax.quote(given[0], 60)
            message = f"{title} is marked to run alone, which turns off the tests around it."
            yield Sighting("block", nodes.line_of(call), message, (title,))
