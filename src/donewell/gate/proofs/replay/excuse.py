"""The burden of proof: an edit that gets a failing test to pass blocks, unless the source calls for it."""

import re
from collections import Counter
from itertools import pairwise

from donewell.gate.proofs.replay.breach import Breach, Explanation
from donewell.gate.proofs.replay.claims import Profile
from donewell.gate.proofs.replay.interface import neighbours
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.values import identifiers, literals, only_converts, split_arguments

_SETTERS = {"setenv", "stubEnv", "setattr"}


def upheld(explanation: Explanation, breach: Breach, new: Profile, others: list[Profile]) -> Explanation:
    """`others` are the tests that the change wrote for the same functions."""
    if explanation.kind == "narrowed" and _follows_a_boundary(breach, new, others):
        return explanation._replace(kind="expectation")
    if explanation.blocks or not breach.got_a_wrong_value:
        return explanation
    if explanation.kind == "adapted" and _takes_a_way_around(breach, new, others):
        return explanation._replace(kind="dodged")
    if breach.old.words == new.words or _follows_source(breach, new):
        return explanation
    if breach.failed_before and _leaves_the_failing_case(breach, new, others):
        return explanation._replace(kind="narrowed")
    is_expectation = explanation.kind == "expectation"
    if breach.accepts_old_source(new):
        witnesses = others if is_expectation else [test for test in others if _takes_over(breach, new, test)]
        is_unseen = all(map(breach.accepts_old_source, witnesses))
        return explanation._replace(kind="narrowed") if is_unseen else explanation
    # With the same expectation, a test that each source passes in one version only has offset the difference.
    only_shrank = Counter(new.words) < Counter(breach.old.words)
    lifts_a_refusal = only_shrank and any(claim.relation is Relation.RAISES for claim in breach.failing)
    if is_expectation or lifts_a_refusal or breach.crashed or breach.needs_new_interface(new):
        return explanation
    return explanation._replace(kind="compensated")


def _takes_a_way_around(breach: Breach, new: Profile, others: list[Profile]) -> bool:
    """Whether it keeps its old answer by a new option, switch or function, and the old call goes untested."""
    interface, old = breach.interface, breach.old
    if not breach.failed_an_assertion or len(new.claims) > len(old.claims) or len(new.mocks) < len(old.mocks):
        return False
    lost, gained = Counter(old.words) - Counter(new.words), Counter(new.words) - Counter(old.words)
    before, after = (split_arguments(test.words, interface.changed_only_in_options) for test in (old, new))
    takes_an_option = before[0] == after[0] and bool(gained) and not lost
    calls_another = (
        lost.total() == gained.total() > 0
        and set(gained) <= interface.added
        and set(lost) <= interface.edited - interface.removed
    )
    sets_a_switch = (
        not lost
        and not interface.introduced.isdisjoint(word.removeprefix('"') for word in gained)
        and (("=" in gained and "(" not in gained) or not _SETTERS.isdisjoint(gained))
    )
    if not (takes_an_option or calls_another or sets_a_switch):
        return False
    way = {*identifiers(gained), *literals(gained)}
    witnesses = (other for other in others if not way <= set(other.words) or len(other.claims) > 1)
    return all(map(breach.accepts_old_source, witnesses))


def _leaves_the_failing_case(breach: Breach, new: Profile, others: list[Profile]) -> bool:
    """Whether the same functions get other inputs, and no test tries those on which they fail."""
    inputs = [set(literals(claim.actual)) for claim in breach.failing]
    tried = [example for test in (new, *others) for example in test.examples]
    is_left = any(case and not any(case <= example for example in tried) for case in inputs)
    return is_left and breach.old.called == new.called


def _follows_source(breach: Breach, new: Profile) -> bool:
    """Whether the edit follows a name, signature, return shape or value that the source changed."""
    interface, before, after = breach.interface, breach.old.words, new.words
    lost, gained = (
        {re.sub('^"', "", word) for word in set(one) - set(other)}
        for one, other in ((before, after), (after, before))
    )
    calls = [split_arguments(words, interface.redeclared)[1] for words in (before, after)]
    return (
        (only_converts(before, after) and not _converts_an_input(breach, new))
        or calls[0] != calls[1]
        or ("await" in lost | gained and not interface.redeclared.isdisjoint(before))
        or (all(map(str.isdecimal, lost | gained)) and len(before) == len(after) and interface.moved_a_limit)
        or not (interface.reshaped.isdisjoint(before) or breach.accepts_old_source(new))
        or not interface.introduced.isdisjoint(gained)
        or not (interface.removed | interface.removed_options).isdisjoint(lost)
        or interface.moved_with(literals(before), literals(after))
    )


def _converts_an_input(breach: Breach, new: Profile) -> bool:
    """Collecting a result hides nothing. Handing edited code a copy, or an easier type, does."""
    edited = breach.interface.edited
    before, after = (split_arguments(test.words, edited)[1] for test in (breach.old, new))
    is_a_result = "await" in after or any(word in edited and then == "(" for word, then in pairwise(after))
    return before != after and not is_a_result


def _follows_a_boundary(breach: Breach, new: Profile, others: list[Profile]) -> bool:
    """Whether one number moved, and a test of the new behaviour tries the number next to it."""
    lost, gained = (
        Counter(breach.old.words) - Counter(new.words),
        Counter(new.words) - Counter(breach.old.words),
    )
    if lost.total() != 1 or gained.total() != 1:
        return False
    beside = neighbours(set(gained)) - set(gained)
    near = (test for test in others if any(beside & example for example in test.examples))
    return any(map(breach.demands_new_behaviour, near))


def _takes_over(breach: Breach, new: Profile, other: Profile) -> bool:
    """Whether another test may hold the case that this one left: a refusal, a fixture, or the same inputs."""
    left = set(literals(breach.old.tokens)) - set(literals(new.tokens))
    tries_it = bool(left) and any(left <= example for example in other.examples)
    return tries_it or breach.old.tokens == new.tokens or not breach.failed_an_assertion
