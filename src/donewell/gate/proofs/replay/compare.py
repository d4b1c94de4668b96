"""Compares the assertions and rows of a failing old test with those of the test that took its place."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from tree_sitter import Node

from donewell.gate.proofs.replay.breach import Breach, Explanation
from donewell.gate.proofs.replay.claims import Claim, Profile
from donewell.gate.proofs.replay.side import words_of
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.guards import Guard
from donewell.gate.syntax.model import excerpt
from donewell.gate.syntax.values import (
    Tokens,
    identifiers,
    likeness,
    literals,
    only_converts,
    split_arguments,
)

Item = TypeVar("Item")
_MOST_COMPARED = 60  # edited claims or rows that are paired by likeness; the rest are paired in order
_YES_OR_NO = {"True", "False", "true", "false", "None", "null", "nil", "undefined"}
_CALL_WRAPPING = {"(", ")", "=>", "async", "await"}
_REWORKING = re.compile(
    r"(?<=[\w)\]] )[-+*/%]+(?= \d)|\b(?:round|abs|floor|ceil|sorted|sort|reversed?|[lr]?strip|trim|replace|"
    r"lower|upper|to(?:Lower|Upper)Case|toFixed|toSorted|toReversed)(?= \()"
)
_ANY_ERROR = {"Exception", "BaseException", "Error"}


def compare_claims(breach: Breach, new: Profile, elsewhere: list[Claim]) -> Iterator[Explanation | None]:
    """`elsewhere` holds the claims that the change added to other tests, where one may have moved."""
    lost, gained = differing(breach.old.claims, new.claims, lambda claim: claim.substance)
    lost, _ = differing(lost, elsewhere, lambda claim: claim.substance)
    lost = [claim for claim in lost if breach.interface.removed.isdisjoint(claim.written) or gained]
    for old, twin in _paired(lost, gained, _closeness):
        twin = twin or next((claim for claim in elsewhere if claim.actual == old.actual != ()), None)
        found = _edited(breach, new, old, twin) if twin else _dropped(breach, new, old)
        if found and found.kind == "narrowed":
            restated = next((claim for claim in gained + elsewhere if _restates(claim, old)), None)
            found = Explanation("expectation", old.quoted, restated.quoted) if restated else found
        yield found


def _restates(new: Claim, old: Claim) -> bool:
    """Whether the same call is held to another outcome, as when an input that was accepted is now refused."""
    calls = [[word for word in claim.actual if word not in _CALL_WRAPPING] for claim in (old, new)]
    is_firm = new.relation in (Relation.EQUAL, Relation.RAISES) and new.strength > 0 and not new.guard
    return is_firm and calls[0] == calls[1] and bool(literals(old.actual)) and new.expected != old.expected


def _closeness(old: Claim, new: Claim) -> float:
    if old.actual == new.actual:
        return 3 + likeness(old.written, new.written)
    return (
        likeness(old.actual, new.actual)
        + likeness(old.written, new.written) / 2
        + (old.expected == new.expected) / 2
    )


def _dropped(breach: Breach, new: Profile, old: Claim) -> Explanation | None:
    if not breach.interface.removed.isdisjoint(old.written):
        return None
    if old.strength <= 1 and not breach.fails_at(old) and new.strength > 1:
        return Explanation("adapted", old.quoted, "(gone)")
    if not breach.interface.removed_options.isdisjoint(_spellings(old.written)):
        return Explanation("adapted", old.quoted, "(gone)")
    is_incidental = not breach.fails_at(old) or old.guard is Guard.CONDITIONAL
    is_rewritten = is_incidental and new.strength >= old.strength and breach.demands_new_behaviour(new)
    return Explanation("expectation" if is_rewritten else "narrowed", old.quoted, "(gone)")


def _edited(breach: Breach, profile: Profile, old: Claim, new: Claim) -> Explanation:
    def explained(kind: str) -> Explanation:
        if old.written == new.written and old.guard == new.guard:  # the difference lies in a variable
            return Explanation(
                kind,
                *(excerpt(" ".join(map(_spelled, claim.actual + claim.expected))) for claim in (old, new)),
            )
        return Explanation(
            kind,
            old.quoted,
            new.quoted + (f", but {new.guard.value}" if new.guard and new.guard != old.guard else ""),
        )

    if (
        new.guard in (Guard.SWALLOWED, Guard.UNREACHED) and new.guard != old.guard
    ) or new.strength == 0 < old.strength:
        return explained("swallowed")
    if not breach.interface.removed.isdisjoint(old.written):
        return explained("adapted")
    if new.guard and not old.guard and not breach.demands_new_behaviour(profile, new):
        return explained("narrowed")
    if _is_weaker(old, new):
        return explained("expectation" if breach.demands_new_behaviour(profile, new) else "loosened")
    if (
        old.actual == new.actual
        and new.relation is Relation.EQUAL
        and not set(identifiers(new.expected)) - set(old.expected)
    ):
        return explained("narrowed" if _has_easier_fixture(breach, profile, old) else "expectation")
    if _reworks_result(breach, old, new):
        return explained("compensated")
    if not breach.got_a_wrong_value or (
        old.expected == new.expected and _follows_interface(breach, old, new)
    ):
        return explained("adapted")
    if breach.interface.moved_with(literals(old.actual + old.expected), literals(new.actual + new.expected)):
        return explained("expectation")
    if _is_blind(breach, profile, old, new):
        return explained("narrowed" if literals(old.actual) != literals(new.actual) else "loosened")
    return explained("expectation" if _expects_otherwise(old, new) else "adapted")


def _expects_otherwise(old: Claim, new: Claim) -> bool:
    if old.relation is new.relation and not old.expected and old.relation is not Relation.TRUE:
        return literals(old.actual)[-1:] != literals(new.actual)[-1:]  # a helper takes the answer last
    return old.expected != new.expected or old.relation is not new.relation or old.actual == new.actual


def _reworks_result(breach: Breach, old: Claim, new: Claim) -> bool:
    """Whether a result meets the old expectation only after new arithmetic or tidying."""
    before, after = (
        Counter(_REWORKING.findall(" ".join(split_arguments(claim.actual, breach.interface.edited)[0])))
        for claim in (old, new)
    )
    is_in_doubt = breach.fails_at(old) or not breach.got_a_wrong_value
    return is_in_doubt and old.expected == new.expected != () and bool(after - before)


def _follows_interface(breach: Breach, old: Claim, new: Claim) -> bool:
    before, after = (split_arguments(claim.actual, breach.interface.redeclared) for claim in (old, new))
    return only_converts(old.actual, new.actual) or Counter(before[1]) < Counter(after[1])


def _has_easier_fixture(breach: Breach, profile: Profile, old: Claim) -> bool:
    """A new expected value that the old source gives too has followed the test's data, not the source."""
    is_wrong_here = any(old.is_at(result) and "ssert" in result.error for result in breach.failures)
    has_other_data = words_of(breach.old.support) != words_of(profile.support)
    return is_wrong_here and has_other_data and breach.accepts_old_source(profile)


def _is_blind(breach: Breach, profile: Profile, old: Claim, new: Claim) -> bool:
    """Whether the edit to the assertion that fails leaves a test that both sources pass."""
    # A failure inside a helper may be that of any call to it.
    rivals = breach.old.own_claims if old.relation is Relation.HELPER else breach.old.claims
    is_another_at_fault = not breach.fails_at(old) and any(map(breach.fails_at, rivals))
    is_fixture_data = old.written == new.written and breach.old.tokens == profile.tokens
    return not is_another_at_fault and not is_fixture_data and breach.accepts_old_source(profile)


def _is_weaker(old: Claim, new: Claim) -> bool:
    if old.relation is Relation.EQUAL and new.relation is Relation.TRUE and old.actual == new.actual:
        return not set(old.expected) <= _YES_OR_NO
    if old.relation is new.relation is Relation.RAISES:
        before, after = set(old.expected), set(new.expected)
        accepts_more_types = set(identifiers(before)) < set(identifiers(after)) - {"match"}
        return after < before or bool(_ANY_ERROR & after - before) or (bool(before) and accepts_more_types)
    return new.strength < old.strength


def compare_rows(breach: Breach, new: Profile, others: list[Profile]) -> Iterator[Explanation | None]:
    elsewhere = [row for other in others for row in other.rows]
    translate = breach.old.translate
    lost, gained = differing(breach.old.rows, new.rows, lambda row: translate(nodes.tokens(row)))
    lost, _ = differing(lost, elsewhere, lambda row: translate(nodes.tokens(row)))
    gone = breach.interface.removed | breach.interface.removed_options
    lost = [row for row in lost if gone.isdisjoint(_spellings(nodes.tokens(row))) or gained]
    found = [
        (None if twin else _row_restated(breach, old, others)) or _row_edited(breach, new, old, twin)
        for old, twin in _paired(lost, gained, _row_closeness)
    ]
    # With a result for each row, the failures may all belong to rows that are accounted for.
    accounted = sum(not explanation.blocks for explanation in found)
    is_covered = breach.rows_run > 1 and 0 < len(breach.failures) <= accounted
    return (explanation for explanation in found if not (is_covered and explanation.blocks))


def _row_restated(breach: Breach, row: Node, others: list[Profile]) -> Explanation | None:
    """A row's input may have moved to a test of its own, which demands the new outcome."""
    inputs = set(literals(_cells(row)[0]))
    for other in others if inputs else []:
        for claim in other.claims:
            if inputs <= set(literals(claim.actual)) and breach.demands_new_behaviour(other, claim):
                return Explanation("expectation", _quoted(row), claim.quoted)
    return None


def _row_edited(breach: Breach, profile: Profile, old: Node, new: Node | None) -> Explanation:
    was, dropped = _quoted(old), Explanation("narrowed", _quoted(old), "(gone)")
    if not (breach.interface.removed | breach.interface.removed_options).isdisjoint(
        _spellings(nodes.tokens(old))
    ):
        return Explanation("adapted", was, _quoted(new) if new else "(gone)")
    if new is None:
        return (
            dropped
            if profile.rows or not _is_spelled_out(old, profile)
            else Explanation("adapted", was, "(in the test)")
        )
    if re.search(r"\b(skip\w*|xfail)\b(?! *: *false)", nodes.text(new)) and "skip" not in nodes.text(old):
        return Explanation("skipped", was, _quoted(new))
    before, after = _cells(old), _cells(new)
    values = nodes.literals_in(old), nodes.literals_in(new)
    if set(values[0]) <= set(values[1]) and (len(before) != len(after) or values[0] == values[1]):
        return Explanation("adapted", was, _quoted(new))
    if (len(before) > 1 and before[:-1] == after[:-1]) or breach.interface.moved_with(*values):
        return Explanation("expectation", was, _quoted(new))
    shared = len(set(before) & set(after))
    is_same_case = (
        before[0] == after[0]
        or shared >= max(1, len(before) - 1)
        or (len(before) == 1 and likeness(*values) > 0)
    )
    if (is_same_case or not breach.got_a_wrong_value) and not breach.accepts_old_source(profile):
        keeps_answer = len(before) > 1 and before[-1] == after[-1] and _ends_in_answer(before, profile)
        return Explanation("adapted" if keeps_answer else "expectation", was, _quoted(new))
    return Explanation("narrowed", was, _quoted(new)) if is_same_case else dropped


def _ends_in_answer(cells: list[Tokens], test: Profile) -> bool:
    """Unless a flag comes last, or the names of the columns put the answer earlier."""
    is_flag = len(cells) > 2 and not _YES_OR_NO.isdisjoint(cells[-1])
    heading = "".join(map(nodes.text, test.test.marks)) + nodes.text(test.test.node)
    is_earlier = re.search(r"(?i)\b(want|expected)\w*(, *[a-z_]\w*[\"')\]]| +\S+\n\s*\w+ +\S+\n)", heading)
    return len(cells) <= 4 and not is_flag and not is_earlier


def _is_spelled_out(row: Node, profile: Profile) -> bool:
    return any(set(nodes.literals_in(row)) <= example for example in profile.examples)


def _row_closeness(old: Node, new: Node) -> float:
    before, after = _cells(old), _cells(new)
    return (before[0] == after[0]) + likeness(nodes.tokens(old), nodes.tokens(new))


def _cells(row: Node) -> list[Tokens]:
    row = nodes.unwrap(row)
    inner = nodes.arguments(row) if row.type in nodes.CALLS else nodes.parts(nodes.field(row, "body") or row)
    is_one_value = nodes.is_literal(row) or not inner
    return [nodes.tokens(cell) for cell in ([row] if is_one_value else inner)]


def _quoted(row: Node) -> str:
    return excerpt(nodes.text(row))


def _spelled(token: str) -> str:
    return token + '"' if token.startswith('"') else token


def _spellings(words: Tokens) -> set[str]:
    return {word.removeprefix('"').partition("=")[0] if word.startswith('"--') else word for word in words}


def differing(
    old: list[Item], new: list[Item], key: Callable[[Item], Hashable]
) -> tuple[list[Item], list[Item]]:
    """What only `old` has, and what only `new` has, counting repeats."""

    def beyond(items: list[Item], others: list[Item]) -> list[Item]:
        spare = Counter(map(key, others))
        left = []
        for item in items:
            spare[identity := key(item)] -= 1
            left += [item] if spare[identity] < 0 else []
        return left

    return beyond(old, new), beyond(new, old)


def _paired(
    lost: list[Item], gained: list[Item], closeness: Callable[[Item, Item], float]
) -> list[tuple[Item, Item | None]]:
    """The closest pairs first. Each gained item stands in for one lost item at most."""
    near = [
        (i, j)
        for i in range(len(lost))
        for j in range(max(0, i - _MOST_COMPARED // 2), min(len(gained), i + _MOST_COMPARED // 2))
    ]
    twins: dict[int, int] = {}
    taken = set()
    for i, j in sorted(near, key=lambda pair: -closeness(lost[pair[0]], gained[pair[1]])):
        if i not in twins and j not in taken:
            twins[i] = j
            taken.add(j)
    return [(item, gained[twins[i]] if i in twins else None) for i, item in enumerate(lost)]
