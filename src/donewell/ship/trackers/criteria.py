"""Merges a plan's criteria with a ticket's, from what the two last agreed on. A pure function."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from donewell.ship.trackers.ticket import Edit

Choice = Literal["plan", "ticket", "both"]

MOST_CRITERIA = 200
_LABEL = re.compile(r"[*_]*AC-?\d+[*_]*\s*[:.)\u2014-][*_]*\s*", re.IGNORECASE)
_ALIKE = 0.5


class Pair(NamedTuple):
    """One criterion, as the plan and the ticket have it. None where one of them does not."""

    id: str  # the plan's
    plan: str | None
    ticket: str | None


@dataclass
class Merge:
    agreed: dict[str, str] = field(default_factory=dict)  # by id, once both lists of edits are made
    to_ticket: list[Edit] = field(default_factory=list)
    to_plan: list[Pair] = field(default_factory=list)  # where the ticket's side wins
    conflicts: list[Pair] = field(default_factory=list)


def merge(
    agreed: dict[str, str], plan: dict[str, str], ticket: list[str], choices: dict[Pair, Choice]
) -> Merge:
    """`agreed` and `plan` hold texts by id. `choices` settles conflicts of an earlier call."""
    result = Merge()
    counterparts, unmatched = _match(agreed, plan, ticket)
    for name in dict.fromkeys([*plan, *agreed]):
        pair, before = Pair(name, plan.get(name), counterparts.get(name)), agreed.get(name)
        if same(pair.plan, pair.ticket):
            settled = pair.plan
        elif same(pair.ticket, before) or choices.get(pair) == "plan":
            label = _LABEL.match(pair.ticket or "")
            result.to_ticket.append(Edit(pair.ticket, pair.plan and (label[0] if label else "") + pair.plan))
            settled = pair.plan
        elif same(pair.plan, before) or choices.get(pair) == "ticket":
            result.to_plan.append(pair)
            settled = pair.plan  # until the plan is rewritten, the next merge finds the same difference
        elif choices.get(pair) == "both" and pair.ticket:
            result.to_ticket.append(Edit(None, pair.plan))
            unmatched.append(pair.ticket)
            settled = pair.plan
        else:
            result.conflicts.append(pair)
            settled = before
        if settled is not None:
            result.agreed[name] = settled
    result.to_plan += [Pair("", None, text) for text in unmatched]
    return result


def same(one: str | None, other: str | None) -> bool:
    return one is other if one is None or other is None else _essence(one) == _essence(other)


def unlabelled(text: str) -> str:
    label = _LABEL.match(text)
    return text[label.end() :] if label else text


def _essence(text: str) -> str:
    """Blind to what an editor of rich text changes, and not to signs such as `<`."""
    return "".join(re.sub(r"[\\`*_]", "", unlabelled(text)).split()).removesuffix(".").casefold()


def _match(
    agreed: dict[str, str], plan: dict[str, str], ticket: list[str]
) -> tuple[dict[str, str], list[str]]:
    """The ticket's text for each id, and its other texts. A ticket has no ids, so wording decides."""
    found: dict[str, str] = {}
    left = [(_essence(text), text) for text in ticket]
    for name, text in [*agreed.items(), *plan.items()]:
        essence = _essence(text)
        if name not in found and (row := next((row for row in left if row[0] == essence), None)):
            found[name] = row[1]
            left.remove(row)
    likeness = [
        (_likeness(text, other), name, other)
        for name, text in (plan | agreed).items()
        if name not in found
        for _, other in left
    ]
    others = [text for _, text in left]
    for score, name, other in sorted(likeness, reverse=True):
        if score >= _ALIKE and name not in found and other in others:
            found[name] = other
            others.remove(other)
    return found, others


def _likeness(one: str, other: str) -> float:
    first, second = (re.findall(r"\w+", unlabelled(text).casefold())[:60] for text in (one, other))
    return SequenceMatcher(None, first, second).ratio()
