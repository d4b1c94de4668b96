"""What a change wrote: the source lines that can alter behaviour, and the tests that are new."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from donewell.gate.history import SuiteHistory, load_callers
from donewell.gate.likely import nearest_tests
from donewell.gate.outcome import Selection, TestResult
from donewell.gate.proofs.case import Case, Suite
from donewell.gate.proofs.replay.side import Results, Side, words_of
from donewell.gate.rules.edits import Edits
from donewell.gate.syntax import GRAMMARS, inline_test_lines, nodes
from donewell.gate.syntax.model import Test
from donewell.gate.tiers.edits import edits_in
from donewell.project.change import Change, ChangedFile
from donewell.project.folders import contains
from donewell.project.kinds import language_of

_FAMILY = {"typescript": "javascript", "tsx": "javascript"}
_SELDOM_TESTED = re.compile(
    r"^(scripts?|tools)/|(^|/)(migrations/|build\.rs$)|\.(pyi|d\.[cm]?ts|stories\.\w+)$"
)


class Written:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.old = Side(case.change)
        self.new = Side(Change(case.change.repo, case.change.tree, case.change.base))

    @cached_property
    def source(self) -> dict[ChangedFile, set[int]]:
        """Product code that one of the suites could test, with the lines written in each file."""
        return {
            edit.file: {line.number for line in edit.added}
            - inline_test_lines(edit.file.language, edit.file.new_text)
            for edit in edits_in(self.case.change)
            if edit.is_source and edit.file.language in GRAMMARS
            if any(self._is_home_of(edit.file, suite) for suite in self.case.suites)
            if not _SELDOM_TESTED.search(edit.file.path)
        }

    def suites_for(self, files: list[ChangedFile]) -> list[Suite]:
        """Their own projects' suites, and others with new tests: a library may be tested through its user."""
        return [
            suite
            for suite in self.case.suites
            if any(self._is_home_of(file, suite) for file in files)
            or (any(self._can_test(file, suite) for file in files) and self.results_in(suite))
        ]

    def _is_home_of(self, file: ChangedFile, suite: Suite) -> bool:
        return contains(suite.check.folder, file.path) and self._can_test(file, suite)

    def _can_test(self, file: ChangedFile, suite: Suite) -> bool:
        """A suite of Python tests says nothing about a script that only a browser runs."""
        return _family(file.path) in self._families[suite.check.label]

    @cached_property
    def tests(self) -> list[Test]:
        """Those that are new, or that differ in their body or their data. A new name alone is not enough."""
        before = {_content(test, self.old) for test in self.old.changed_tests}
        return [test for test in self.new.changed_tests if _content(test, self.new) not in before]

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.case.change)

    def is_fresh(self, test: Test) -> bool:
        """Whether no old test had its name."""
        return test.name not in self._old_names

    @cached_property
    def _old_names(self) -> set[str]:
        return {test.name for test in self.old.changed_tests}

    def is_added(self, test: Test, part: Node) -> bool:
        file = next(file for file in self.case.change.files if file.path == test.file.path)
        return not file.added_lines.isdisjoint(nodes.lines_spanned(part))

    @cached_property
    def passing_tests(self) -> list[Test]:
        greens = [Results(suite.green) for suite in self.case.suites]
        return [
            test
            for test in self.tests
            if not test.skip and any(found.status == "passed" for green in greens for found in green.of(test))
        ]

    def results_in(self, suite: Suite) -> list[TestResult]:
        """Of the new tests. Rows and tests that an unchanged body had before may be among them."""
        green = Results(suite.green)
        return [result for test in self.tests for result in green.of(test)]

    def selections(self, suite: Suite) -> Iterator[Selection]:
        """Parts of a suite that are likely to execute the change, the smaller first."""
        if not self.case.lab.can_select(suite.check):
            return
        if own := [result for result in self.results_in(suite) if result.status == "passed"]:
            yield from filter(None, [Selection.of(own)])
        callers = load_callers(self.case.lab.repo, suite.check)
        yield from filter(None, [nearest_tests(self.case.change, SuiteHistory.of(suite.green), callers)])

    @cached_property
    def _families(self) -> dict[str, set[str | None]]:
        return {
            suite.check.label: {
                _family(path) for path in {test.path for test in suite.green.executed} if path
            }
            for suite in self.case.suites
        }


def _family(path: str) -> str | None:
    language = language_of(path) or ""
    return _FAMILY.get(language, language)


def _content(test: Test, side: Side) -> tuple[object, ...]:
    named = [piece for piece in side.support(test) if piece.name]
    return test.tokens, *words_of(named)
