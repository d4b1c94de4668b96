"""What a run has used. What is not known is never counted as zero."""

from decimal import Decimal
from functools import reduce

import msgspec

from donewell.hosts.unattended.contract import add_tokens
from donewell.models.ledger import Record
from donewell.models.money import dollars
from donewell.project.models_config import Tokens
from donewell.run.runs import Called, Run

_UNPAID = {"subscription": "on the subscription", "local": "on a local model", "quota": "from the allowance"}


class Usage(msgspec.Struct, frozen=True):
    calls: int
    billing: list[str]
    tokens: Tokens | None
    tokens_are_whole: bool  # False: a call was cut off or did not report, so these are the least
    usd: Decimal | None  # None: no call was a paid one, or the cost of one is not known


def usage_of_calls(calls: list[Called]) -> Usage:
    answers = [called.answer for called in calls]
    counted = [answer.tokens for answer in answers if answer.tokens]
    costs = [called.answer.usd for called in calls if called.billing == "paid"]
    return Usage(
        calls=len(calls),
        billing=sorted({called.billing for called in calls}),
        tokens=reduce(add_tokens, counted) if counted else None,
        tokens_are_whole=all(each.is_counted and (each.tokens or each.failure) for each in answers),
        usd=sum(filter(None, costs), Decimal(0)) if costs and None not in costs else None,
    )


def usage_of(run: Run) -> Usage:
    return usage_with_ledger(run.calls(), Record(run.worktree, run.record.id))


def usage_with_ledger(calls: list[Called], record: Record) -> Usage:
    """The record of spending also knows the calls that a kill cut off, and what a person settled."""
    with record.locked():
        book = record.read()
    seen, billing = usage_of_calls(calls), sorted({entry.sent.kind for entry in book.entries.values()})
    return Usage(
        calls=len(book.entries),
        billing=list(billing),
        tokens=seen.tokens,
        tokens_are_whole=seen.tokens_are_whole and seen.calls == len(book.entries),
        usd=book.spent if "paid" in billing and not book.unknown else None,
    )


def describe_usage(usage: Usage) -> str:
    tokens = "tokens unknown"
    if usage.tokens:
        tokens = f"{'' if usage.tokens_are_whole else 'at least '}{usage.tokens.total:,} tokens"
    paid = "cost unknown" if usage.usd is None else dollars(usage.usd)
    return ", ".join([tokens, *(_UNPAID.get(kind, paid) for kind in usage.billing)])
