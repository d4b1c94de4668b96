"""Whether an account can bear a task, on fresh evidence. The router and the ledger both ask here."""

from datetime import datetime, timedelta
from decimal import Decimal

from donewell.models.accounts import WINDOWS, Accounts, Balance, Tariff
from donewell.models.billing import GO
from donewell.models.money import dollars
from donewell.project.models_config import ModelSettings, Tokens


class Lacking(Exception):
    """Evidence is missing, stale or too little. The message says which, and how to supply it."""


class Funds:
    def __init__(self, accounts: Accounts, settings: ModelSettings, now: datetime) -> None:
        self.accounts = accounts
        self.now = now
        self.price_age = timedelta(hours=settings.max_price_age_hours)
        self.balance_age = timedelta(minutes=settings.max_balance_age_minutes)

    def tariff(self, key: str, listed: Tariff | None) -> Tariff | None:
        """The first that is fresh of: the account's for this model, the host's, the account's for any."""
        tariffs = self.accounts.tariffs
        known = [one for one in (tariffs.get(key), listed, tariffs.get(key.partition("/")[0])) if one]
        return next((one for one in known if one.is_fresh(self.now, self.price_age)), next(iter(known), None))

    def estimate(self, key: str, tariff: Tariff | None, tokens: Tokens) -> Decimal:
        remedy = f"Give it in dollars a million tokens: `dw models confirm {key} --input USD --output USD`."
        if not tokens.total:
            raise Lacking(
                "there is no token profile to estimate from. Give --tokens, or `tokens` in [models]."
            )
        if tariff is None:
            raise Lacking(f"the price is not known. {remedy}")
        if not tariff.is_fresh(self.now, self.price_age):
            raise Lacking(f"the price is stale. Run `dw models sync`. Or: {remedy}")
        cost = tariff.price.cost(tokens, self.now)
        if cost is None:
            raise Lacking("the price lacks a rate that the token profile needs. See `dw models confirm -h`.")
        return cost

    def balance(self, account: str, *, vouched_at: datetime | None = None) -> Balance:
        """A balance that was fresh when a person authorised a total stays good as long as a price does."""
        balance = self.accounts.balances.get(account)
        if balance and balance.is_fresh(self.now, self.balance_age):
            return balance
        if (
            balance
            and vouched_at
            and balance.at >= vouched_at - self.balance_age
            and balance.is_fresh(self.now, self.price_age)
        ):
            return balance
        fault = "is stale" if balance else "is not known"
        raise Lacking(f"the balance {fault}. State it: `dw models confirm {account} --balance USD`.")

    def check_quota(self, debits: dict[str, Decimal], taken: Decimal = Decimal(0)) -> None:
        """`debits` is what the task takes from each window; `taken`, what was used since the reading."""
        quota, fallback = self.accounts.quota, self.accounts.fallback
        if fallback is None or fallback.on or fallback.at > self.now:
            raise Lacking(
                "Go may fall back to the paid balance. Switch `Use balance` off in its console, "
                f"then say so: `dw models confirm {GO} --fallback off`."
            )
        if quota is None or not quota.is_fresh(self.now, self.balance_age):
            fault = "is stale" if quota else "is not known"
            raise Lacking(f"Go's quota {fault}. Set OPENCODE_API_KEY, and run `dw models sync`.")
        for window in WINDOWS:
            left, percent = quota.usd_left.get(window), quota.percent_used.get(window)
            if left is None and percent is None:
                raise Lacking(f"Go's {window} window is not known. Run `dw models sync`.")
            if percent is not None and percent >= 100:
                raise Lacking(f"Go's {window} window is used up. Wait until it resets.")
            if left is not None and (left <= taken or left - taken < debits[window]):
                raise Lacking(f"Go's {window} window has only {dollars(max(left - taken, Decimal(0)))} left.")

    def debits(self, key: str, tariff: Tariff | None, tokens: Tokens) -> dict[str, Decimal]:
        return self.accounts.debits.get(key) or dict.fromkeys(WINDOWS, self.estimate(key, tariff, tokens))
