"""Whether an account can bear a task, on fresh evidence. The router and the ledger both ask here."""

from datetime import datetime, timedelta
from decimal import Decimal

from donewell.models.accounts import WINDOWS, Accounts, Balance, Tariff
from donewell.models.billing import GO
from donewell.models.money import dollars
from donewell.project.models_config import ModelSettings, Tokens


class Lacking(Exception):
    """Evidence is missing, stale or too little."""

    def __init__(self, fault: str, remedy: str = "") -> None:
        self.fault = fault
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.fault.removesuffix('.')}. {self.remedy}".strip()


class Funds:
    def __init__(self, accounts: Accounts, settings: ModelSettings, now: datetime) -> None:
        self.accounts = accounts
        self.now = now
        self.price_age = timedelta(hours=settings.max_price_age_hours)
        self.balance_age = timedelta(minutes=settings.max_balance_age_minutes)

    def tariff(self, key: str, effort: str | None, listed: Tariff | None) -> Tariff | None:
        """The first that is fresh of: the account's for this model, the host's, the account's for any."""
        own = self.accounts.tariffs
        if not own:
            return listed
        candidates = (own.get(f"{key}#{effort}"), own.get(key), listed, own.get(key.partition("/")[0]))
        known = [one for one in candidates if one]
        fresh = [one for one in known if one.is_fresh(self.now, self.price_age)]
        return next(iter(fresh or known), None)

    def estimate(self, key: str, tariff: Tariff | None, tokens: Tokens) -> Decimal:
        if not tokens.total:
            raise Lacking("there is no token profile", "Give --tokens, or `tokens` under [models].")
        if tariff is None or not tariff.is_fresh(self.now, self.price_age):
            raise Lacking(
                "the price is stale" if tariff else "the price is not known",
                f"State it, in dollars a million tokens: `dw models confirm {key} --input USD --output USD`. "
                "For OpenCode and OMP, `dw models sync` reads it.",
            )
        cost = tariff.price.cost(tokens, self.now)
        if cost is None:
            raise Lacking("the price lacks a rate that the task needs", "See `dw models confirm --help`.")
        return cost

    def balance(self, account: str, *, vouched_at: datetime | None = None) -> Balance:
        """A balance that was fresh when a person authorised a total stays good as long as a price does."""
        balance = self.accounts.balances.get(account)
        if balance:
            was_vouched = vouched_at is not None and balance.at >= vouched_at - self.balance_age
            age = max(self.price_age, self.balance_age) if was_vouched else self.balance_age
            if balance.is_fresh(self.now, age):
                return balance
        fault = "the balance is stale" if balance else "the balance is not known"
        raise Lacking(fault, f"State it: `dw models confirm {account} --balance USD`.")

    def debits(
        self, key: str, effort: str | None, tariff: Tariff | None, tokens: Tokens
    ) -> dict[str, Decimal]:
        """What a task takes from each of Go's windows."""
        stated = self.accounts.debits.get(f"{key}#{effort}") or self.accounts.debits.get(key)
        if stated and stated.is_fresh(self.now, self.price_age):
            return stated.usd
        return dict.fromkeys(WINDOWS, self.estimate(key, tariff, tokens))

    def check_quota(self, debits: dict[str, Decimal], taken: Decimal = Decimal(0)) -> None:
        """`taken` is what has been used since the quota was read."""
        quota, fallback = self.accounts.quota, self.accounts.fallback
        if fallback is None or fallback.on or fallback.at > self.now:
            raise Lacking(
                "Go may fall back to the paid balance",
                f"Switch `Use balance` off in its console, then run `dw models confirm {GO} --fallback off`.",
            )
        if quota is None or not quota.is_fresh(self.now, self.balance_age):
            fault = "Go's quota is stale" if quota else "Go's quota is not known"
            raise Lacking(fault, "Set OPENCODE_API_KEY, and run `dw models sync`.")
        for window in WINDOWS:
            left, percent = quota.usd_left.get(window), quota.percent_used.get(window)
            if left is None and percent is None:
                raise Lacking(f"Go's {window} window is not known", "Run `dw models sync`.")
            if (percent is not None and percent >= 100) or (left is not None and left <= taken):
                raise Lacking(f"Go's {window} window is used up", "Wait until it resets.")
            if left is not None and left - taken < debits[window]:
                raise Lacking(
                    f"Go's {window} window has only {dollars(left - taken)} left", "Wait until it resets."
                )
