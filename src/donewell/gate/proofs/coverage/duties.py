"""Statements that tests must reach, whatever share of the changed lines they reach."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.proofs.coverage.marks import MarkedFile
from donewell.gate.proofs.written import Written
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.guards import conditions_of
from donewell.gate.syntax.model import SyntaxFile, Test, excerpt
from donewell.gate.syntax.silencing import silenced_lines
from donewell.gate.syntax.values import Variables
from donewell.project.change import ChangedFile
from donewell.project.findings import Finding, finding

_MOST_METHODS = 20  # each costs a search of the whole tree
_NAMED_IN_TEXT = re.compile(r"""(?:def |function |hasattr\(\w+, ['"])(\w+)""")


class Duty(NamedTuple):
    """It is met when any of its statements runs."""

    statements: list[Node]
    unmet: Finding


def duties_of(written: Written, files: dict[ChangedFile, MarkedFile]) -> list[Duty]:
    """Adds to `files` the test files that need marks."""
    claimed = _claimed_by_tests(written)
    duties = [duty for file, marked in files.items() for duty in _of_source(file, marked, claimed)]
    duties += _of_methods(written, files, claimed)
    by_path = {file.path: file for file in written.case.change.files}
    for test in written.passing_tests:
        dodging = [] if _may_assert_nothing(test) else _hanging_on_the_result(test, written)
        if not dodging and not _may_assert_nothing(test):
            continue
        file = by_path[test.file.path]
        if file not in files:
            files[file] = MarkedFile(test.file.language, file.new_text, set())
        duties += _of_assertions(test, dodging, files[file]) if dodging else _of_test(test, files[file])
    return duties


def _of_source(file: ChangedFile, marked: MarkedFile, claimed: set[str]) -> Iterator[Duty]:
    for statement, name in marked.openings(of_methods=False):
        if name in claimed and not statement.is_optional:
            yield Duty([statement.node], _never_called(name, file))
    changed = {line for statement in marked.statements for line in statement.lines}
    for line, (comment, code) in silenced_lines(marked.root).items():
        is_new = line in changed and nodes.text(comment).strip() not in _stood_before(file, line)
        if is_new and (watched := marked.watch(code)):
            message = f"`{excerpt(nodes.text(comment), 60)}` hides an error on a line that no test executes"
            remedy = "Fix what the tool reports. If it is wrong, add a test that runs this line."
            yield Duty(
                [watched], finding("coverage/silenced", "block", message, remedy, path=file.path, line=line)
            )


def _of_methods(written: Written, files: dict[ChangedFile, MarkedFile], claimed: set[str]) -> Iterator[Duty]:
    """Many objects share a method's name, so only a name that the project never had is surely this one."""
    change = written.case.change
    openings = defaultdict(list)
    for file, marked in files.items():
        for statement, name in marked.openings(of_methods=True) if file.language != "rust" else []:
            if name in claimed and not statement.is_optional and statement.node.type != "raise_statement":
                openings[name].append((file, statement.node))
    for name, found in list(openings.items())[:_MOST_METHODS]:
        if not change.repo.git_or_none("grep", "-lwFI", "-e", name, change.base):
            yield Duty([node for _, node in found], _never_called(name, found[0][0]))


def _never_called(name: str, file: ChangedFile) -> Finding:
    message = f"a new test names `{name}`, but no test ever runs it"
    remedy = "Make the test call the real function, not a copy or a stand-in, and check its result."
    return finding("coverage/never-called", "block", message, remedy, path=file.path)


def _stood_before(file: ChangedFile, line: int) -> str:
    """What stood here on the base, with the line above it."""
    hunk = next(hunk for hunk in file.hunks if line in hunk.added)
    start = hunk.removed.start - 2 if hunk.removed else hunk.removed.start - 1
    return "\n".join(file.old_text.split("\n")[max(0, start) : hunk.removed.stop - 1])


def _claimed_by_tests(written: Written) -> set[str]:
    """What the new tests call, and what new assertions speak of, even outside any test."""
    tests = [test for test in written.tests if not test.skip]
    calls = [call for test in tests for call in nodes.find(test.body, nodes.CALLS)]
    names = {nodes.last_word(nodes.callee(call)) for call in calls}
    added = {file.path: file.added_lines for file in written.case.change.files if file.kind == "test"}
    for file in written.new.changed_files:
        for assertion in _live_assertions(file, added.get(file.path, set())):
            names.update(map(nodes.text, nodes.find(assertion, {"identifier"})))
            names.update(_NAMED_IN_TEXT.findall(nodes.text(assertion)))
    return names


def _live_assertions(file: SyntaxFile, lines: set[int]) -> list[Node]:
    """None in a file with mocks or skips, where a function may rightly be named and not run."""
    if not lines or re.search(r"(?i)mock|patch|spy|skip|todo|xfail", file.source):
        return []
    return [made.node for made in file.assertions_in(file.root) if nodes.line_of(made.node) in lines]


def _may_assert_nothing(test: Test) -> bool:
    """Whether all of its assertions lie in branches, loops, handlers or callbacks."""
    if test.file.language in ("go", "rust") or not test.assertions:
        return False
    holders = nodes.BRANCHES | nodes.LOOPS | nodes.FUNCTIONS | {"except_clause", "catch_clause"}
    return all(
        made.relation not in (Relation.HELPER, Relation.VACUOUS)  # those fail by being reached
        and nodes.names_in(made.actual[0] if made.actual else None)
        and nodes.enclosing(made.node, holders) != test.function
        for made in test.assertions
    )


def _hanging_on_the_result(test: Test, written: Written) -> list[Assertion]:
    """The assertions that run only if new code gives a certain result, or raises."""
    if test.file.language in ("go", "rust") or not written.is_fresh(test):
        return []
    variables = Variables(test.function)
    return [
        made
        for made in test.assertions
        if made.relation not in (Relation.HELPER, Relation.VACUOUS) and written.is_added(test, made.node)
        if made.actual and nodes.names_in(made.actual[0])
        if any(
            variables.expand([condition]) == ("[", "]")
            or not written.edits.written_functions.isdisjoint(variables.expand([condition]))
            for condition in conditions_of(made.node, test)
        )
    ]


def _of_assertions(test: Test, assertions: list[Assertion], marked: MarkedFile) -> Iterator[Duty]:
    for made in assertions:
        if watched := marked.watch(made.node):
            message = f"the test `{test.name}` passes without reaching `{test.file.quote(made.node)}`"
            yield Duty([watched], _never_asserted(test, message, nodes.line_of(made.node)))


def _never_asserted(test: Test, message: str, line: int) -> Finding:
    remedy = "Assert the result itself, outside the condition, loop or callback."
    return finding("coverage/never-asserted", "block", message, remedy, path=test.file.path, line=line)


def _of_test(test: Test, marked: MarkedFile) -> Iterator[Duty]:
    watched = [node for made in test.assertions if (node := marked.watch(made.node))]
    if len(watched) == len(test.assertions):
        message = f"the test `{test.name}` passes without reaching any of its assertions"
        yield Duty(watched, _never_asserted(test, message, test.line))
