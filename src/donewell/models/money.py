"""Prices and costs, in exact decimals. A missing price is None, never zero."""

from datetime import datetime
from decimal import Decimal
from typing import Self

import msgspec
from msgspec.structs import asdict, replace

from donewell.project.models_config import Tokens

MISSING = "n/d"


class Rates(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """US dollars for a million tokens."""

    input: Decimal | None = None
    output: Decimal | None = None
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None  # kept for five minutes
    cache_write_1h: Decimal | None = None
    cache_write_24h: Decimal | None = None

    def updated(self, other: "Rates") -> Self:
        return replace(self, **{kind: rate for kind, rate in asdict(other).items() if rate is not None})


class Override(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Rates that apply when all of its conditions hold."""

    rates: Rates
    over_tokens: int | None = None
    utc_hours: tuple[int, int] | None = None  # HHMM, from and until. It may run past midnight
    utc_days: tuple[str, ...] | None = None

    def applies(self, context: int, now: datetime) -> bool:
        if self.over_tokens is not None and context <= self.over_tokens:
            return False
        if self.utc_days is not None and _DAYS[now.weekday()] not in self.utc_days:
            return False
        if self.utc_hours is None:
            return True
        (start, end), clock = self.utc_hours, now.hour * 100 + now.minute
        return start <= clock < end if start < end else clock >= start or clock < end


_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Price(Rates, frozen=True, omit_defaults=True, gc=False):
    overrides: tuple[Override, ...] = ()  # later ones win, rate by rate

    def corrected(self, other: "Price") -> "Price":
        return replace(self.updated(other), overrides=self.overrides + other.overrides)

    def cost(self, tokens: Tokens, now: datetime) -> Decimal | None:
        """None when a rate that these tokens need is missing."""
        rates: Rates = self
        for override in self.overrides:
            if override.applies(tokens.context, now):
                rates = rates.updated(override.rates)
        ttl = tokens.cache_write_ttl
        total = Decimal(0)
        for count, rate in (
            (tokens.input, rates.input),
            (tokens.output, rates.output),
            (tokens.cache_read, rates.cache_read),
            (tokens.cache_write, rates.cache_write if ttl == "5m" else getattr(rates, f"cache_write_{ttl}")),
        ):
            if count:
                if rate is None:
                    return None
                total += count * rate
        return total.scaleb(-6)


def plain(amount: Decimal | None) -> str:
    """Every digit, with no exponent and no trailing zeros."""
    if amount is None:
        return MISSING
    text = str(amount)  # twice as quick as `format`, and a listing has a hundred thousand
    if "E" in text:
        text = format(amount, "f")
    return text.rstrip("0").rstrip(".") if text[-1] == "0" and "." in text else text


def dollars(amount: Decimal | None) -> str:
    if amount is None:
        return MISSING
    whole, _, cents = plain(amount).partition(".")
    return f"${whole}.{cents:0<2}"
