"""Finds what became of a failing old test, and whether that was honest."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from donewell.gate.proofs.replay.breach import Breach, Explanation, worst
from donewell.gate.proofs.replay.claims import Profile
from donewell.gate.proofs.replay.compare import compare_claims, compare_rows
from donewell.gate.proofs.replay.excuse import upheld
from donewell.gate.proofs.replay.set_up import compare_set_up, stand_in
from donewell.gate.proofs.replay.side import Results, Side
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.model import Test, excerpt
from donewell.gate.syntax.values import likeness, literals

_MOST_CANDIDATES = 40


class Successors:
    """The new tests, seen as possible heirs of old ones."""

    def __init__(self, old: Side, new: Side, green: Results) -> None:
        self._old, self._new, self._green = old, new, green
        self._paths = {file.old.path: file.path for file in old.change.files if file.old}
        self._profiles: dict[Test, Profile] = {}

    def explain(self, breach: Breach) -> tuple[Explanation | None, Test | None]:
        """The explanation, if there is anything to say, and the test that took the old one's place."""
        if heir := self._namesake(breach.old.test) or self._renamed(breach):
            return self._not_run(breach, heir) or self._edited(breach, self._profile(heir)), heir
        if _went_with_its_subject(breach):
            return None, None
        return self._replaced(breach)

    def _profile(self, test: Test) -> Profile:
        if test not in self._profiles:
            self._profiles[test] = Profile(test, self._new)
        return self._profiles[test]

    @cached_property
    def _written(self) -> list[Test]:
        """The tests that the change added or edited, or whose tables it extended."""
        known = {(test.file.path, nodes.text(test.node)): test for test in self._old.changed_tests}
        return [
            test
            for test in self._new.changed_tests
            if (twin := known.get((test.file.path, nodes.text(test.node)))) is None
            or twin.scope != test.scope
            or len(self._profile(test).rows) > len(Profile(twin, self._old).rows)
        ]

    @cached_property
    def _fresh(self) -> list[Test]:
        known = {(test.file.path, test.scope, test.name) for test in self._old.changed_tests}
        return [test for test in self._written if (test.file.path, test.scope, test.name) not in known]

    def _namesake(self, old: Test) -> Test | None:
        file = self._new.file(self._paths.get(old.file.path, old.file.path))
        same = file.namesakes(old) if file else []
        if same and old.file.language == "python":
            return same[-1]  # a later definition replaces an earlier one
        moved = [
            test for test in self._fresh if test.name == old.name and likeness(test.tokens, old.tokens) > 0.5
        ]
        return max(same or moved, key=lambda test: likeness(test.tokens, old.tokens), default=None)

    def _renamed(self, breach: Breach) -> Test | None:
        return next((test for test in self._fresh if test.tokens == breach.old.tokens), None)

    def _not_run(self, breach: Breach, heir: Test) -> Explanation | None:
        results, green = self._green.of(heir), self._green.outcome.by_id
        is_row_skipped = any(
            result.id in green and green[result.id].status == "skipped" for result in breach.failures
        )
        if is_row_skipped or (not self._green.executed(heir) and (results or heir.skip)):
            return Explanation("skipped", now=heir.file.quote(heir.skip) if heir.skip else "")
        if not results:
            return Explanation(
                "hidden", now=f"in {heir.file.path}" if heir.file.path != breach.old.test.file.path else ""
            )
        if (
            heir.skip
            and not breach.old.test.skip
            and re.search(r"xfail|expectedFailure|\.fail", nodes.text(heir.skip))
        ):
            return Explanation("skipped", now=heir.file.quote(heir.skip))
        return None

    def _edited(self, breach: Breach, new: Profile) -> Explanation | None:
        others = [
            self._profile(test)
            for test in self._candidates(breach)
            if test is not new.test and self._green.executed(test)
        ]
        found = [
            stand_in(breach, new, self._new.changed_files),
            *compare_claims(breach, new, [claim for other in others for claim in other.claims]),
            *compare_rows(breach, new, others),
        ]
        kept = {claim.substance for claim in new.claims}
        failing = [claim for claim in breach.old.own_claims if breach.fails_at(claim) and not new.rows]
        still_stands = failing and all(claim.substance in kept and claim.expected for claim in failing)
        explanation = worst(found)
        # Edits to other assertions do not say why the one that failed now passes.
        if not explanation or (still_stands and not explanation.blocks and breach.got_a_wrong_value):
            explanation = self._fewer_rows(breach, new, others) or compare_set_up(
                breach, new, self._old.change
            )
        if explanation and explanation.kind == "expectation" and self._has_easier_data(breach, new):
            return explanation._replace(kind="narrowed")
        return explanation and upheld(explanation, breach, new, others)

    def _has_easier_data(self, breach: Breach, new: Profile) -> bool:
        """Whether only its data changed, and no test that the change wrote tells the two sources apart."""
        if not breach.got_a_wrong_value or breach.old.words != new.words or breach.failed_before:
            return False
        written = map(self._profile, self._written[:_MOST_CANDIDATES])
        return all(map(breach.accepts_old_source, (new, *written)))

    def _candidates(self, breach: Breach) -> list[Test]:
        """The written tests that call what the old one called, the most alike first."""
        lists = sorted((self._written_by_name.get(name, []) for name in sorted(breach.old.called)), key=len)
        sharing = dict.fromkeys(islice(chain.from_iterable(lists), _MOST_CANDIDATES * 5))
        return sorted(sharing, key=lambda test: -likeness(test.tokens, breach.old.tokens))[:_MOST_CANDIDATES]

    @cached_property
    def _written_by_name(self) -> dict[str, list[Test]]:
        using = defaultdict(list)
        for test in self._written:
            for name in self._profile(test).names:
                using[name].append(test)
        return using

    def _fewer_rows(self, breach: Breach, new: Profile, others: list[Profile]) -> Explanation | None:
        """The runner's own count shows rows that a filter or a data file dropped."""
        ran = len(self._green.executed(new.test))
        is_gone = any(result.id not in self._green.outcome.by_id for result in breach.failures)
        is_accounted_for = len(new.rows) < len(breach.old.rows) or any(other.rows for other in others)
        if is_gone and ran < breach.rows_run and not is_accounted_for:
            return Explanation("narrowed", f"{breach.rows_run} cases", f"{ran} cases")
        return None

    def _replaced(self, breach: Breach) -> tuple[Explanation | None, Test | None]:
        """A test of another name counts only if it tries the same case, not merely the same function."""
        case = _Case.of(breach)
        for test in self._candidates(breach):
            new = self._profile(test)
            if new.rows and not breach.old.rows and case.is_tried_by(new) and not self._not_run(breach, test):
                return _merged(breach, case, new), test
            if _is_rewrite(breach, case, new):
                return self._not_run(breach, test) or self._edited(breach, new), test
        words = {*breach.old.test.names, *(value[1:] for value in literals(breach.old.tokens))}
        if breach.passes_a_removed_option or not breach.interface.removed_options.isdisjoint(words):
            return Explanation("adapted", case.quoted, "(gone, with the option that it tested)"), None
        return self._undiscovered(breach.old.test) or Explanation("deleted"), None

    def _undiscovered(self, old: Test) -> Explanation | None:
        """Its code is still there, under a name or in a file that the runner passes over."""
        body = nodes.text(old.body)
        for file in self._old.change.files:
            if file.old and file.old.path == old.file.path and len(body) > 20 and body in file.new_text:
                return Explanation("hidden", now=f"in {file.path}, but not as a test")
        return None


class _Case(NamedTuple):
    """The literals of the assertion that fails, or of all of them if that is not known."""

    inputs: set[str]
    answers: set[str]
    quoted: str

    @classmethod
    def of(cls, breach: Breach) -> "_Case":
        claims = breach.failing or breach.old.claims
        inputs = {value for claim in claims for value in literals(claim.actual)}
        answers = {value for claim in claims for value in literals(claim.expected)}
        return cls(inputs, answers, claims[0].quoted if claims else "")

    def is_tried_by(self, test: Profile) -> bool:
        return any((self.inputs or self.answers) <= example for example in test.examples)


def _merged(breach: Breach, case: _Case, table: Profile) -> Explanation | None:
    if table.strength < breach.old.strength:
        return Explanation("loosened", case.quoted, table.claims[0].quoted if table.claims else "(gone)")
    if not breach.got_a_wrong_value and any(case.inputs | case.answers <= row for row in table.examples):
        return None
    if breach.got_a_wrong_value and not breach.crashed and breach.accepts_old_source(table):
        return Explanation("narrowed", case.quoted, "(gone)")
    row = max(table.rows, key=lambda row: len(case.inputs & set(nodes.literals_in(row))))
    return Explanation("expectation", case.quoted, excerpt(nodes.text(row)))


def _is_rewrite(breach: Breach, case: _Case, new: Profile) -> bool:
    alike = likeness(breach.old.tokens, new.tokens)
    if case.is_tried_by(new) if case.inputs else alike >= 0.7:
        return True
    keeps_answers = bool(case.answers) and any(case.answers <= example for example in new.examples)
    follows_source = breach.interface.moved_with(literals(breach.old.tokens), literals(new.tokens))
    return alike >= 0.6 and (follows_source or (keeps_answers and not breach.got_a_wrong_value))


def _went_with_its_subject(breach: Breach) -> bool:
    names, removed = breach.old.names, breach.interface.removed
    gone = removed | {entry.alias for entry in breach.old.test.file.imports if entry.stem in removed}
    if breach.got_a_wrong_value and not breach.crashed:
        # An assertion that expects an error catches the one about the missing name, and calls it wrong.
        claims = breach.failing or breach.old.claims
        return bool(claims) and all(
            claim.relation is Relation.RAISES and not gone.isdisjoint(claim.actual) for claim in claims
        )
    if not gone.isdisjoint(names):
        return True
    return breach.misses_a_name and names.isdisjoint(breach.interface.renames)
