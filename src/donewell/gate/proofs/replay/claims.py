"""A test as the list of things that it demands, in a form that two versions can be compared by."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from donewell.gate.outcome import TestResult
from donewell.gate.proofs.replay.side import Piece, Side
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Assertion, Relation
from donewell.gate.syntax.guards import Guard, guard_of
from donewell.gate.syntax.model import Mock, SyntaxFile, Test
from donewell.gate.syntax.values import Tokens, Variables, literals, rows_of

Translate = Callable[[Iterable[str]], Tokens]
_PLUMBING = re.compile(
    r"(?i)assert|expect|require|pytest|raises|self|^t$|error|fatal|^(len|list|str|test|it|Run|each)$|equal"
)


class Claim(NamedTuple):
    file: SyntaxFile
    node: Node
    relation: Relation
    strength: int
    actual: Tokens
    expected: Tokens
    written: Tokens
    guard: Guard | None

    @property
    def quoted(self) -> str:
        return self.file.quote(self.node, 160)

    @property
    def substance(self) -> tuple[object, ...]:
        return self.relation, self.strength, self.actual, self.expected, self.guard

    def is_at(self, failure: TestResult) -> bool:
        whole = nodes.enclosing(self.node, {"with_statement"}) if self.relation is Relation.RAISES else None
        lines = nodes.lines_spanned(whole or self.node)
        if failure.path != self.file.path:
            return False
        if self.file.language == "rust":  # inline tests change their lines when they meet the other source
            written = self.file.source.split("\n")[lines.start - 1 : lines.stop - 1]
            return failure.statement in (" ".join(line[:400].split()) for line in written)
        return failure.line in lines


class Profile:
    """One version of a test. `translate` gives an old version the new names of the source."""

    def __init__(self, test: Test, side: Side, translate: Translate = tuple) -> None:
        self.test = test
        self.translate = translate
        self.support = side.support(test)

    @cached_property
    def tokens(self) -> Tokens:
        return self.translate(self.test.tokens)

    @cached_property
    def words(self) -> Tokens:
        """Its tokens, and those of all that it rests on."""
        support = (word for piece in self.support for word in nodes.tokens(piece.node))
        return self.tokens + self.translate(support)

    @cached_property
    def claims(self) -> list[Claim]:
        """Its own, and those of the helpers that it calls."""
        helping: dict[str, list[Claim]] = {}
        for piece in self.support:
            function = next(iter(nodes.find(piece.node, nodes.FUNCTIONS)), None)
            if piece.name and function:
                made = self._claims(piece.file, function, piece.file.assertions_in(function), {})
                helping[piece.name] = helping.get(piece.name, []) + made
        own = self._claims(self.test.file, self.test.function, self.test.assertions, helping)
        return own + [claim for made in helping.values() for claim in made]

    @property
    def own_claims(self) -> list[Claim]:
        return self.claims[: len(self.test.assertions)]

    def _claims(
        self, file: SyntaxFile, function: Node | None, made: list[Assertion], helping: dict[str, list[Claim]]
    ) -> list[Claim]:
        variables = Variables(function)
        claims = []
        for assertion in made:
            strength = 0 if variables.is_vacuous(assertion) else assertion.strength
            if (
                assertion.relation is Relation.HELPER
                and (name := nodes.last_word(nodes.callee(assertion.node))) in helping
            ):
                strength = max((claim.strength for claim in helping[name]), default=0)
            actual, expected = (
                self.translate(variables.expand(part)) for part in (assertion.actual, assertion.expected)
            )
            written = self.translate(nodes.tokens(assertion.node))
            guard = guard_of(assertion.node, function)
            claims.append(
                Claim(file, assertion.node, assertion.relation, strength, actual, expected, written, guard)
            )
        return claims

    @cached_property
    def strength(self) -> int:
        return max(
            (claim.strength for claim in self.claims if claim.guard in (None, Guard.CONDITIONAL)), default=0
        )

    @cached_property
    def rows(self) -> list[Node]:
        definitions = defaultdict(list)
        for piece in self.support:
            definitions[piece.name].append(piece.node)
        return rows_of(self.test, definitions)

    @cached_property
    def examples(self) -> list[set[str]]:
        """The literals that go together in one run: those of a row, and those outside any row."""
        rows = set(self.rows)
        constants = [piece.node for piece in self.support if piece.node.type in nodes.ASSIGNMENTS]
        shared = {
            value
            for node in (self.test.node, *constants)
            for value in literals(nodes.tokens(node, without=rows))
        }
        return [shared | set(nodes.literals_in(row)) for row in self.rows] or [shared]

    @cached_property
    def called(self) -> set[str]:
        """The names of what it calls, or hands to a table, apart from the runner's own."""
        calls = [call for node in (self.test.function, *self.rows) for call in nodes.find(node, nodes.CALLS)]
        names = {nodes.last_word(name) for name in map(nodes.callee, calls) if not name.startswith("expect.")}
        return set(self.translate(name for name in names if name and not _PLUMBING.search(name)))

    @cached_property
    def names(self) -> set[str]:
        return self.test.names.union(*(nodes.names_in(piece.node) for piece in self.support if piece.name))

    @cached_property
    def mocks(self) -> list[tuple[SyntaxFile, Mock]]:
        pieces = [
            Piece(self.test.file, "", node) for node in (self.test.node, *self.test.marks)
        ] + self.support
        return [(piece.file, mock) for piece in pieces for mock in piece.file.mocks_in(piece.node)]
