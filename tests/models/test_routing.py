import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewell.models.accounts import WINDOWS, Accounts, Balance, Fallback, Quota
from donewell.models.catalog import Access, Catalog, Listing, Model, Score, Scores
from donewell.models.choosing import model_for
from donewell.models.money import Price
from donewell.models.routing import Task, route
from donewell.project.config import parse_config
from donewell.project.errors import DwError
from donewell.project.models_config import ModelSettings, Tokens
from support.catalogs import ago, availability, scores, tariff

NOW = datetime(2027, 1, 4, tzinfo=UTC)
DAY, QUARTER = timedelta(days=1), timedelta(minutes=15)
PROVIDERS = ["opencode", "opencode-go", "other"]
LIMITS = {"light": (10, 20), "medium": (20, 50), "high": (50, 101)}


def world(chance):
    """Mostly sound evidence, with each fact now and then at its limit, past it, or from the future."""

    def fact(limit):
        ages = [timedelta(0)] * 12 + [limit, limit, limit + timedelta(seconds=1), timedelta(seconds=-1)]
        return {"source": "made up", "at": NOW - chance.choice(ages)}

    def usd():
        return Decimal(chance.choice(["0", "0.1", "0.3", "1", "2.5", "40", "40"]))

    known = Catalog(scores=Scores("made up", {}, **fact(30 * DAY)))
    for provider in PROVIDERS:
        models = {
            f"m{n}": Model(price=Price(usd(), usd() if chance.random() < 0.9 else None)) for n in range(12)
        }
        known.local[provider] = Listing(models, **fact(DAY))
        for key in (f"{provider}/{name}" for name in models):
            points = Decimal(
                chance.choice(
                    ["9.9", "10", "13", "19.9", "20", "46.9", "47", "49.9", "50", "97.9", "98", "100"]
                )
            )
            known.scores.models[key] = {"": Score(points, chance.choice(["OpenCode"] * 5 + ["OMP"]), "")}
            known.access[key] = Access(chance.choice([True] * 8 + [False, None]), **fact(DAY))
    own = Accounts(
        balances={provider: Balance(usd(), **fact(QUARTER)) for provider in PROVIDERS},
        quota=Quota(usd_left={window: usd() for window in WINDOWS}, **fact(QUARTER)),
        fallback=Fallback(chance.random() < 0.2, source="made up", at=NOW),
    )
    tokens = Tokens(input=chance.choice([1, 10**5, 10**6]), output=chance.choice([0, 10**4]))
    task = Task(tool="opencode", band=chance.choice(list(LIMITS)), tokens=tokens, budget_usd=usd())
    return (
        known,
        own,
        ModelSettings(providers=chance.sample(PROVIDERS, 2), allow_proxy_score=chance.random() < 0.3),
        task,
    )


def sound_candidates(known, own, rules, task):
    """The rules, written out a second time: the cost and the score of each model that may be picked."""

    def is_fresh(fact, limit):
        return timedelta(0) <= NOW - fact.at <= limit

    for provider in rules.providers:
        for name, model in known.local[provider].models.items():
            key = f"{provider}/{name}"
            score, (low, high) = known.scores.models[key][""], LIMITS[task.band]
            if task.tokens.output and model.price.output is None:
                continue
            cost = (
                task.tokens.input * model.price.input + task.tokens.output * (model.price.output or 0)
            ) / 10**6
            if provider == "opencode-go":
                least = min(own.quota.usd_left.values())
                is_covered = is_fresh(own.quota, QUARTER) and not own.fallback.on and least and cost <= least
            else:
                balance = own.balances[provider]
                is_covered = (
                    is_fresh(balance, QUARTER)
                    and task.budget_usd
                    and cost <= min(task.budget_usd, balance.usd)
                )
            evidence = [(known.local[provider], DAY), (known.scores, 30 * DAY), (known.access[key], DAY)]
            is_scored = low <= score.points < high and (
                score.harness == "OpenCode" or rules.allow_proxy_score
            )
            if (
                is_covered
                and is_scored
                and known.access[key].granted
                and all(is_fresh(*one) for one in evidence)
            ):
                yield key, (cost, score.points)


@settings(max_examples=600)
@given(st.integers())
def test_a_route_is_within_budget_on_fresh_evidence_and_the_cheapest_of_the_best(seed):
    known, own, rules, task = world(random.Random(seed))
    found, sound = route(known, own, rules, task, NOW), dict(sound_candidates(known, own, rules, task))
    assert {verdict.entry.key for verdict in found.ranking if verdict.is_eligible} == sound.keys()
    assert len(found.ranking) == 36 and all(
        verdict.reasons for verdict in found.ranking if verdict is not found.selected
    )
    assert bool(found.selected) == bool(sound)
    if sound:
        floor = max(points for _, points in sound.values()) - (2 if task.band == "high" else 3)
        cost, points = sound[found.selected.entry.key]
        assert points >= floor
        assert found.selected.cost == cost == min(cost for cost, points in sound.values() if points >= floor)


def test_those_worlds_have_every_outcome():
    picks = [route(*world(random.Random(seed)), NOW).selected for seed in range(100)]
    assert {pick and pick.kind for pick in picks} == {None, "paid", "quota"}


TASK = ("--tokens", '{"input": 50000, "cache_read": 150000, "output": 10000}', "--json")
PLANNER = ("route", "--role", "planner", "--providers", "opencode,opencode-go", *TASK)
KEYS = ("opencode/big-5-1", "opencode-go/big-5-1")


def evidence(dw, points, harness="OpenCode", minutes=0, **go):
    rates = {"input": "0.000002", "output": "0.00001", "cache_read": "0.0000002"}
    zen = tariff(price_per_token_usd=rates, available_balance_usd="5", captured_at=ago(minutes))
    quota = tariff("go_quota", quota_window_remaining={"5h": 1, "weekly": 2, "monthly": 3}) | go
    prices = {"native_tariffs": dict(zip(KEYS, (zen, quota), strict=True))}
    files = (
        "--aa-snapshot",
        scores(points, harness),
        "--availability-snapshot",
        availability(*KEYS),
        "--price-overrides",
        prices,
    )
    assert dw("sync", *files).code == 0


def test_from_snapshots_to_a_route(dw):
    evidence(dw, {f"{key}#high": 54 for key in KEYS})
    assert dw(*PLANNER).code == 1
    picked = dw(*PLANNER, "--budget-usd", "0.23", "--explain").json
    assert (
        picked["selected"].items()
        >= {
            "model": KEYS[0],
            "effort": "high",
            "native_cost_usd": "0.23",
            "reference_cost_usd": "0.153",
        }.items()
    )
    assert {one["model_key"]: one["reasons"] for one in picked["ranking"]}[f"{KEYS[1]}#high"] == [
        "Go may fall back to the paid balance"
    ]
    assert dw(*PLANNER, "--budget-usd", "0.2299").code == 1
    assert (
        "its score is in the high band" in dw(*PLANNER, "--budget-usd", "1", "--band", "leve").json["reason"]
    )
    evidence(dw, {f"{key}#high": 54 for key in KEYS}, use_balance_fallback=False)
    assert (
        dw(*PLANNER).json["selected"].items()
        >= {"billing": "go", "quota_debit_usd": "0.115", "native_cost_usd": "n/d"}.items()
    )


@pytest.mark.parametrize(("label", "harness"), [(f"{KEYS[0]}#high", "Codex"), (f"{KEYS[0]}#max", "OpenCode")])
def test_a_score_for_another_harness_or_effort_needs_approval(dw, label, harness):
    evidence(dw, {label: 54}, harness)
    assert "--allow-proxy-score" in dw(*PLANNER, "--budget-usd", "1").json["reason"]
    selected = dw(*PLANNER, "--budget-usd", "1", "--allow-proxy").json["selected"]
    assert (selected["score_match"], selected["effort"]) == ("proxy", "high" if harness == "Codex" else None)


def test_an_old_balance_stays_old_however_lately_it_was_imported(dw):
    evidence(dw, {KEYS[0]: 54}, minutes=16)
    assert "the balance is stale" in dw(*PLANNER, "--budget-usd", "1").json["reason"]


def test_a_routed_role_gets_the_scored_effort_or_an_error(dw):
    config = parse_config(
        '[models]\nproviders = ["opencode"]\nmax_paid_usd = 1\nroles.default = {model = "auto", effort = "low"}'
    )
    evidence(dw, {f"{KEYS[0]}#high": 54})
    choice = model_for(config, "reviewer", "opencode", {})
    assert (choice.model, choice.effort, choice.ranked, choice.billing.kind) == (
        KEYS[0],
        "high",
        True,
        "paid",
    )
    with pytest.raises(DwError, match="medium band"):
        model_for(config, "implementer", "opencode", {})
    with pytest.raises(DwError, match="more than the budget"):
        model_for(config, "reviewer", "opencode", {}, cap_usd=Decimal("0.1"))
