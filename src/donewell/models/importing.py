"""Turns the user's snapshots into stored facts."""

from datetime import datetime
from decimal import Decimal

from msgspec.structs import asdict, astuple, replace

from donewell.models import snapshots
from donewell.models.accounts import WINDOWS, Accounts, Balance, Debit, Fallback, Quota, Tariff
from donewell.models.billing import GO
from donewell.models.catalog import Access, Catalog, Score, Scores
from donewell.models.money import Override, Price, Rates
from donewell.models.snapshots import AccessFile, NativeTariff, Priced, PriceFile, ScoreFile, Windows
from donewell.project.errors import DwError
from donewell.project.secrets import scrub


class Snapshots:
    """The files of one sync. Reading them checks them, so a fault stops it before anything changes."""

    def __init__(self, tool: str, scores: str | None, access: str | None, prices: str | None) -> None:
        self.scores = snapshots.read(scores, ScoreFile) if scores else None
        self.access = snapshots.read(access, AccessFile) if access else None
        self.prices = snapshots.read(prices, PriceFile) if prices else None
        self.counts: dict[str, int] = {}
        if scores and self.scores:
            self.counts[scores] = len(self.scores.records)
        if access and self.access:
            self.counts[access] = len(self.access.records)
            if self.access.tool != tool:
                raise DwError(f"{access}: `tool` is {self.access.tool}. Sync with --tool {self.access.tool}.")
        if prices and self.prices:
            self.counts[prices] = len(self.prices.openrouter) + len(self.prices.native_tariffs)
            for key, tariff in self.prices.native_tariffs.items():
                if (tariff.billing_mode == "go_quota") != (_provider(key) == GO):
                    raise DwError(
                        f"{prices}: `native_tariffs.{key}.billing_mode` does not fit its provider. "
                        f"`go_quota` is the mode of {GO}, and of no other."
                    )

    def models_named(self) -> set[str]:
        records = [
            *(self.scores.records if self.scores else ()),
            *(self.access.records if self.access else ()),
        ]
        tariffs = self.prices.native_tariffs if self.prices else {}
        return {record.key for record in records} | {key.partition("#")[0] for key in tariffs if "/" in key}

    def add_to_catalog(self, catalog: Catalog) -> None:
        """Each file replaces the last one of its kind."""
        if self.scores:
            catalog.scores = _scores(self.scores)
        if self.access:
            catalog.access = _access(self.access)
        if self.prices:
            catalog.own_reference = _references(self.prices)

    def add_to_accounts(self, accounts: Accounts) -> None:
        """The newest reading counts, and of two from one moment the less generous."""
        for key, tariff in self.prices.native_tariffs.items() if self.prices else ():
            assert tariff.source_url and tariff.captured_at
            source, at = tariff.source_url, tariff.captured_at
            if tariff.has_rates and (key not in accounts.tariffs or accounts.tariffs[key].at <= at):
                accounts.tariffs[key] = Tariff(Price(**asdict(_rates(tariff))), source=source, at=at)
            if tariff.billing_mode == "go_quota":
                _add_quota(accounts, key, tariff, source, at)
            elif tariff.available_balance_usd is not None:
                new, old = Balance(tariff.available_balance_usd, source=source, at=at), accounts.balances
                readings = [new, old.get(_provider(key), new)]
                old[_provider(key)] = max(readings, key=lambda balance: (balance.at, -balance.usd))
        for record in self.access.records if self.access else ():
            balance = accounts.balances.get(record.provider)
            if not balance or not self.prices:
                continue
            if record.balance_confirmed is False:
                del accounts.balances[record.provider]
            elif record.balance_verified_at:
                accounts.balances[record.provider] = replace(
                    balance, at=min(balance.at, record.balance_verified_at)
                )


def _provider(key: str) -> str:
    return key.partition("/")[0]


def _scores(file: ScoreFile) -> Scores:
    models: dict[str, dict[str, Score]] = {}
    for record in file.records:
        effort = record.variant or ""
        is_proxy = record.match_grade == "proxy" or (record.effort or effort) != effort
        score = Score(record.score, record.harness, record.evidence_url, is_proxy)
        models.setdefault(record.key, {})[effort] = score
    return Scores(file.attribution, models, source=file.source_url, at=file.captured_at)


def _access(file: AccessFile) -> dict[str, Access]:
    found = {}
    for record in file.records:
        answers = (record.local_listed, record.authenticated, record.entitled)
        granted = False if False in answers else None if None in answers else True
        found[record.label] = Access(granted, source=scrub(record.source), at=record.verified_at)
    return found


def _references(file: PriceFile) -> dict[str, Tariff]:
    found = {}
    for model_id, given in file.openrouter.items():
        tiers = sorted(given.context_tiers, key=lambda tier: tier.min_context_tokens)
        overrides = tuple(Override(_rates(tier), tier.min_context_tokens - 1) for tier in tiers)
        stamps = [
            (one.captured_at, one.source_url) for one in (given, *tiers) if one.captured_at and one.source_url
        ]
        if stamps:
            at, source = min(stamps)
            found[model_id] = Tariff(
                Price(**asdict(_rates(given)), overrides=overrides), source=source, at=at
            )
    return found


def _rates(given: Priced) -> Rates:
    amounts, places = (
        (given.price_per_token_usd, 6) if given.price_per_token_usd else (given.display_usd_per_1m, 0)
    )
    named = {name: usd for name, usd in asdict(amounts).items() if usd is not None} if amounts else {}
    return Rates(**{name.removesuffix("_5m"): usd.scaleb(places) for name, usd in named.items()})


def _add_quota(accounts: Accounts, key: str, tariff: NativeTariff, source: str, at: datetime) -> None:
    assert tariff.quota_window_remaining
    left, old = _windows(tariff.quota_window_remaining), accounts.quota
    if old and old.at == at:  # a file gives the windows for each model, but the service keeps one set
        left = {window: min(usd, old.usd_left.get(window, usd)) for window, usd in left.items()}
    if not old or old.at <= at:
        accounts.quota = Quota(usd_left=left, source=source, at=at)
    if tariff.quota_window_debit:
        accounts.debits[key] = Debit(_windows(tariff.quota_window_debit), source=source, at=at)
    if tariff.use_balance_fallback is not None:
        new = Fallback(tariff.use_balance_fallback, source=source, at=at)
        accounts.fallback = max(new, accounts.fallback or new, key=lambda said: (said.at, said.on))


def _windows(given: Windows) -> dict[str, Decimal]:
    return dict(zip(WINDOWS, astuple(given), strict=True))
