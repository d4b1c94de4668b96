"""Measures `dw models list` and `route` on a large catalog, beside Python loading the same JSON.

    .venv/bin/python benchmarks/models.py [MODELS...]

The budget is twice that time, plus ten bare starts of Python. Exits 1 when a command is over it.
Every model has prices of its own, one in five a long-context tier, one in two a reference price, and one in
ten a score and evidence of access.
"""

import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from decimal import Decimal

from donewell.models import accounts, cache, catalog
from donewell.models.catalog import Access, Catalog, Listing, Model, Score, Scores
from donewell.models.money import Override, Price, Rates

ROUNDS = 11
PROVIDERS = [f"provider{number}" for number in range(10)]


def price(chance: random.Random) -> Price:
    usd = [Decimal(chance.randrange(1, 5000)) / 100 for _ in range(6)]
    tiers = (Override(Rates(*usd[4:]), 200_000),) if chance.random() < 0.2 else ()
    return Price(*usd[: chance.randint(2, 4)], overrides=tiers)


def write_catalog(count: int, folder: str) -> None:
    chance, now = random.Random(0), cache.utc_now()
    fact = {"source": "https://example.invalid/models", "at": now}
    known = Catalog(
        local={provider: Listing({}, **fact) for provider in PROVIDERS},
        reference=Listing({}, **fact),
        scores=Scores("Made up for a benchmark", {}, **fact),
    )
    for number in range(count):
        provider, name = chance.choice(PROVIDERS), f"model-{number}"
        efforts = ("low", "medium", "high")[: chance.randint(0, 3)]
        known.local[provider].models[name] = Model(f"Model {number}", 200_000, efforts, price(chance))
        if number % 2:
            known.reference.models[f"vendor/{name}"] = Model(price=price(chance))
        if number % 10 == 0:
            score = Score(Decimal(chance.randrange(1000)) / 10, "OpenCode", fact["source"])
            known.scores.models[f"{provider}/{name}"] = {"": score}
            known.access[f"{provider}/{name}"] = Access(True, **fact)
    cache.write(catalog.path_of(folder, "opencode"), known)
    with accounts.editing(folder) as own:
        own.balances = dict.fromkeys(PROVIDERS, accounts.Balance(Decimal(100), **fact))


def cpu_seconds(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def is_within_budget(count: int, folder: str) -> bool:
    write_catalog(count, folder)
    dw = [sys.executable, "-m", "donewell", "models"]
    listing = [*dw, "list", "--cache-dir", folder]
    route = [*dw, "route", "--cache-dir", folder, "--role", "planner", "--providers", ",".join(PROVIDERS)]
    route += ["--tokens", '{"input": 250000, "output": 10000}', "--budget-usd", "20"]
    commands = {
        "bare Python": [sys.executable, "-c", "pass"],
        "loading the JSON": [sys.executable, "-c", "import json; json.load(open('catalog-opencode.json'))"],
        **{f"list, {form}": [*listing, "--format", form] for form in ("table", "json", "csv")},
        "route": route,
        "route --explain": [*route, "--explain"],
    }
    rounds = [[cpu_seconds(command, folder) for command in commands.values()] for _ in range(ROUNDS)]
    bare, loading, *ours = medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    budget = 2 * loading + 10 * bare
    print(f"{count:,} models: the budget is {budget * 1000:.0f} ms of CPU")
    for name, seconds in zip(commands, medians, strict=True):
        print(f"  {name:<18}{seconds * 1000:>6.0f} ms{seconds / budget:>7.2f} of the budget")
    return max(ours) <= budget


def main() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        results = [is_within_budget(int(count), folder) for count in sys.argv[1:] or ("100", "10000")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
