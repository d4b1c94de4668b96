"""Picks the cheapest model among those that score about as well as the best in a band."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

import msgspec

from donewell.models.accounts import Accounts
from donewell.models.billing import Kind, kind_of
from donewell.models.catalog import Catalog, Entry, entries
from donewell.models.funds import Funds, Lacking
from donewell.models.money import plain
from donewell.project.models_config import ModelSettings, Tokens

EVIDENCE_AGE = timedelta(hours=24)  # of a listing, and of an account's access
PLATEAU = {"light": 3, "medium": 3, "high": 2}

_SYNC = "Run `dw models sync`."
_SCORES = "Import scores with `dw models sync --aa-snapshot FILE`, or name a model under [models.roles]."
_ACCESS = "Import that with `dw models sync --availability-snapshot FILE`."


class Task(msgspec.Struct, frozen=True, kw_only=True):
    tool: str
    band: str
    tokens: Tokens
    budget_usd: Decimal
    max_loss_points: float | None = None


class Verdict(msgspec.Struct, gc=False):
    entry: Entry
    kind: Kind
    reasons: list[str]  # against it
    cost: Decimal | None = None  # dollars; on Go, of its allowance; on a subscription, none
    is_eligible: bool = False
    progress: int = 0  # the place, among the filters, of the first that it failed
    remedy: str = ""


class Route(msgspec.Struct):
    selected: Verdict | None
    reason: str
    ranking: list[Verdict]


def route(catalog: Catalog, accounts: Accounts, settings: ModelSettings, task: Task, now: datetime) -> Route:
    judge = _Judge(catalog, Funds(accounts, settings, now), settings, task)
    verdicts = [judge.verdict(entry) for entry in entries(catalog)]
    eligible = [verdict for verdict in verdicts if verdict.is_eligible]
    if not eligible:
        return Route(None, _why_none(verdicts, task), verdicts)
    loss = Decimal(str(PLATEAU[task.band] if task.max_loss_points is None else task.max_loss_points))
    best = max(map(_points, eligible))
    eligible.sort(
        key=lambda one: (_points(one) < best - loss, one.cost or 0, -_points(one), one.kind == "paid")
    )
    selected, *others = eligible
    for other in others:
        if _points(other) < best - loss:
            other.reasons.append(f"it is more than {plain(loss)} points below the best score")
        else:
            other.reasons.append("it costs more" if other.cost != selected.cost else "it costs the same")
    reason = f"It is the cheapest {task.band} model within {plain(loss)} points of the best, {plain(best)}."
    return Route(selected, reason, eligible + [verdict for verdict in verdicts if not verdict.is_eligible])


def _points(verdict: Verdict) -> Decimal:
    assert verdict.entry.score
    return verdict.entry.score.points


def _why_none(verdicts: list[Verdict], task: Task) -> str:
    if not verdicts:
        return f"No model of {task.tool} is known. {_SYNC}"
    nearest = max(verdicts, key=lambda verdict: verdict.progress)
    return (
        f"No model is eligible for the {task.band} band. None came nearer than {nearest.entry.label}: "
        f"{nearest.reasons[0]}. {nearest.remedy}"
    ).strip()


class _Judge:
    def __init__(self, catalog: Catalog, funds: Funds, settings: ModelSettings, task: Task) -> None:
        self.funds = funds
        self.task = task
        self.providers = set(settings.providers)
        self.allows_proxy = settings.allow_proxy_score
        score_age = timedelta(days=settings.max_score_age_days)
        self.has_fresh_scores = bool(catalog.scores and catalog.scores.is_fresh(funds.now, score_age))
        self.freshly_listed = {
            name for name, one in catalog.local.items() if one.is_fresh(funds.now, EVIDENCE_AGE)
        }

    def verdict(self, entry: Entry) -> Verdict:
        verdict = Verdict(entry, kind_of(entry.provider), [])
        for progress, fault, remedy in self._faults(entry):
            if not verdict.reasons:
                verdict.progress, verdict.remedy = progress, remedy
            verdict.reasons.append(fault)
        if not verdict.reasons:
            try:
                self._cost(verdict)
            except Lacking as lack:
                verdict.reasons, verdict.remedy, verdict.progress = [lack.fault], lack.remedy, 8
        verdict.is_eligible = not verdict.reasons
        return verdict

    def _faults(self, entry: Entry) -> Iterator[tuple[int, str, str]]:
        task, score, access = self.task, entry.score, entry.access
        if entry.provider not in self.providers:
            yield 0, "its provider is not allowed", "Name those that may be used with --providers."
        if not entry.is_local:
            yield 1, f"{task.tool} does not list it here", _SYNC
        elif entry.provider not in self.freshly_listed:
            yield 1, "the host's listing is stale", _SYNC
        if score is None:
            yield 2, "it has no score", _SCORES
        elif not self.has_fresh_scores:
            yield 3, "its score is stale", _SCORES
        elif score.band != task.band:
            yield 4, f"its score is in {f'the {score.band}' if score.band else 'no'} band", "See --band."
        elif not self.allows_proxy and (cause := entry.proxy_cause(task.tool)):
            yield 5, f"its score is for {cause}", "To accept that, give --allow-proxy-score."
        if not entry.model.calls_tools:
            yield 1, "it cannot call tools", ""
        if entry.model.context and (task.tokens.context_length or 0) > entry.model.context:
            yield 6, "its context is too small", ""
        if access is None or access.granted is None:
            yield 7, "the account's access is not confirmed", _ACCESS
        elif not access.granted:
            yield 7, "the account may not use it", ""
        elif not access.is_fresh(self.funds.now, EVIDENCE_AGE):
            yield 7, "the evidence of access is stale", _ACCESS

    def _cost(self, verdict: Verdict) -> None:
        entry, funds, task = verdict.entry, self.funds, self.task
        tariff = funds.tariff(entry.key, entry.effort, entry.listed_tariff)
        if verdict.kind == "quota":
            debits = funds.debits(entry.key, entry.effort, tariff, task.tokens)
            verdict.cost = max(debits.values())
            funds.check_quota(debits)
        elif verdict.kind == "paid":
            verdict.cost = funds.estimate(entry.key, tariff, task.tokens)
            if not task.budget_usd:
                raise Lacking("it is paid, and the budget is 0", "Give --budget-usd, or set `max_paid_usd`.")
            if verdict.cost > task.budget_usd:
                raise Lacking("it costs more than the budget")
            if verdict.cost > funds.balance(entry.provider).usd:
                raise Lacking("it costs more than the balance")
