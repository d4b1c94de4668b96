"""A Python test of new or edited code that is written so that no runner calls it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from donewell.gate.rules.edits import Sighting, Version
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import function_name
from donewell.project.kinds import kind_of

NAME = "hidden-test"
REMEDY = "Give the test a name of its own that starts with `test`, and fix the code if it then fails."

_CALLED_BY_THE_RUNNER = re.compile(r"(?i)(async)?(set_?up|tear_?down)|pytest_|runTest$|__")


def sightings(version: Version) -> Iterator[Sighting]:
    if kind_of(version.path) != "test" or version.syntax.language != "python":
        return
    for function in version.find({"function_definition"}):
        if not version.syntax.assertions_in(function):
            continue
        subjects = version.edits.written_functions & nodes.names_in(nodes.field(function, "body"))
        if subjects and (reason := _why_unrun(function, version)):
            message = f"`{function_name(function)}` checks `{min(subjects)}`, but {reason}."
            yield version.saw("block", function, message)


def _why_unrun(function: Node, version: Version) -> str | None:
    name, file = function_name(function), version.syntax
    for test in file.tests_by_name.get(name, []):
        if test.function == function:
            last = file.namesakes(test)[-1]
            is_replaced = last is not test and last.node.parent == test.node.parent
            return "a later test of the same name replaces it" if is_replaced else None
    is_decorated = function.parent and function.parent.type == "decorated_definition"
    owner = nodes.enclosing(function, nodes.CLASSES)
    if is_decorated or _CALLED_BY_THE_RUNNER.match(name) or (owner and not _holds_tests(owner, version)):
        return None
    # A project may collect other names than `test_*`. It then has no test of that name beside this one.
    if not file.tests or len(re.findall(rf"\b{re.escape(name)}\b", file.source)) > 1:
        return None
    is_used = any(other.path != file.path for other in version.edits.files_naming(name))
    return None if is_used else "no runner collects it and nothing calls it"


def _holds_tests(owner: Node, version: Version) -> bool:
    return any(nodes.contains(owner, test.node) for test in version.syntax.tests)
