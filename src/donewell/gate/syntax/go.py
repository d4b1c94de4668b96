"""go test, with or without testify."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation, from_call, from_condition
from donewell.gate.syntax.model import Import, SyntaxFile, Test, assigned_name
from donewell.gate.syntax.nodes import arguments, callee, field, text

_FAILS = re.compile(r"(t|tb|tt|b|f|s\.T)\.(Errorf?|Fatalf?|Fail|FailNow)")
_DIFF = re.compile(r"\bDiff\(")


class GoFile(SyntaxFile):
    def find_tests(self) -> Iterator[Test]:
        for node in self.root.named_children:
            name = text(field(node, "name"))
            if node.type in nodes.FUNCTIONS and re.match(r"Test(?!Main$|[a-z])|Example|Fuzz", name):
                yield Test(self, name, (), node, node, [])

    def assertions_of(self, node: Node) -> list[Assertion]:
        if node.type != "call_expression":
            return []
        called = callee(node)
        if _FAILS.fullmatch(called):
            return _demanded_by(node)
        if re.fullmatch(r"(assert|require)\.(?!New$)\w+", called):
            given = arguments(node)
            return from_call(
                node, nodes.last_word(called), given[1:] if given and text(given[0]) == "t" else given
            )
        return []

    def assertions_of_marks(self, test: Test) -> list[Assertion]:
        comments = nodes.find(test.body, nodes.COMMENTS) if test.name.startswith("Example") else []
        outputs = [comment for comment in comments if re.search(r"(?i)output:", text(comment))]
        return [Assertion(output, Relation.EQUAL, (), tuple(comments)) for output in outputs]

    def is_helper_call(self, call: Node) -> bool:
        takes_test = any(text(given) == "t" for given in arguments(call))
        return takes_test or super().is_helper_call(call)

    def skip_of(self, test: Test) -> Node | None:
        calls = nodes.find(test.body, nodes.CALLS)
        return next((call for call in calls if re.fullmatch(r"\w+\.Skip(f|Now)?", callee(call))), None)

    def mocked_by(self, node: Node) -> str | None:
        """Go can replace only what a package keeps in a variable."""
        return assigned_name(node) if node.type == "assignment_statement" else None

    def imports_of(self, node: Node) -> Iterator[Import]:
        if node.type == "import_spec":
            module = text(field(node, "path")).strip('"`')
            yield Import(node, module, "", text(field(node, "name")) or module.rpartition("/")[2])

    @cached_property
    def implicit(self) -> list[Node]:
        return self.definitions.get("init", []) + self.definitions.get("TestMain", [])


def _demanded_by(failure: Node) -> list[Assertion]:
    """`if got != want { t.Error() }` demands the opposite of its condition."""
    branch = nodes.enclosing(failure, nodes.BRANCHES | nodes.FUNCTIONS)
    condition = field(branch, "condition")
    if not branch or not condition:
        return [Assertion(failure, Relation.HELPER)]
    differences = [
        call for call in nodes.find(field(branch, "initializer"), nodes.CALLS) if _DIFF.search(text(call))
    ]
    if differences:
        return from_call(branch, "equal", arguments(differences[0]))
    return from_condition(branch, condition, holds=not nodes.contains(field(branch, "consequence"), failure))
