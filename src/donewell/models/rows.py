"""The catalog as rows of text, for the table, JSON and CSV alike."""

import csv
import io
import re
from datetime import datetime, timedelta
from functools import cache

import msgspec
from msgspec.structs import asdict, astuple

from donewell.models.billing import GO, kind_of
from donewell.models.cache import Fact
from donewell.models.catalog import Catalog, Entry, References, entries
from donewell.models.funds import Funds
from donewell.models.money import MISSING, Override, Price, plain
from donewell.models.routing import EVIDENCE_AGE
from donewell.project.terminal import printable

_ROUTES = {"opencode": "zen", "opencode-zen": "zen", GO: "go"}
_YES_OR_NO = {True: "yes", False: "no", None: MISSING}
_FORMULA = re.compile(r"(^|[;,])(?=[\s\"]*[=+@\uff1d\uff0b\uff20\uff0d-])")


class Row(msgspec.Struct, gc=False):
    """Prices are dollars a million tokens. `native_*` is what is billed; `reference_*` is OpenRouter's."""

    model_key: str
    name: str
    billing: str
    context: str
    efforts: str
    listed_locally: str
    listing_source: str
    listing_at: str
    native_input: str
    native_output: str
    native_cache_read: str
    native_cache_write: str
    native_cache_write_1h: str
    native_conditions: str
    native_source: str
    native_at: str
    reference_id: str
    reference_input: str
    reference_output: str
    reference_cache_read: str
    reference_cache_write: str
    reference_cache_write_1h: str
    reference_conditions: str
    reference_source: str
    reference_at: str
    score: str
    band: str
    score_match: str
    score_harness: str
    score_source: str
    score_at: str
    access: str
    access_source: str
    access_at: str
    stale: str  # which of its facts are


def billing_of(tool: str, provider: str) -> str:
    return "subscription" if tool in ("claude", "codex") else _ROUTES.get(provider) or kind_of(provider)


def rows_of(catalog: Catalog, funds: Funds, tool: str, score_age: timedelta) -> list[Row]:
    references, scores, now = References(catalog), catalog.scores, funds.now
    rows = []
    for entry in entries(catalog):
        billing, model, access = billing_of(tool, entry.provider), entry.model, entry.access
        native_price, native = _native(entry, catalog, funds) if billing != "subscription" else (None, None)
        reference_id, reference_price, reference = references.find(entry.id) or (MISSING, None, None)
        facts = (
            ("listing", entry.listing, EVIDENCE_AGE),
            ("native", native, funds.price_age),
            ("reference", reference, funds.price_age),
            ("score", scores if entry.score else None, score_age),
            ("access", access, EVIDENCE_AGE),
        )
        cells = (
            entry.label,
            model.name or entry.id,
            billing,
            str(model.context or MISSING),
            " ".join(model.efforts),
            _YES_OR_NO[entry.is_local if catalog.local else None],
            *_source(entry.listing),
            *_price(native_price),
            *_source(native),
            reference_id,
            *_price(reference_price),
            *_source(reference),
            *_score(entry, scores, tool),
            _YES_OR_NO[access.granted if access else None],
            *_source(access),
            " ".join([name for name, fact, age in facts if fact and not fact.is_fresh(now, age)]),
        )
        rows.append(Row(*cells))
    return rows


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row.__struct_fields__)
    writer.writerows(map(_inert, astuple(row)) for row in rows)
    return text.getvalue()


@cache
def _inert(cell: str) -> str:
    """A spreadsheet must not read a formula, even one that splits cells at semicolons."""
    return _FORMULA.sub(r"\1'", cell if cell.isprintable() else printable(" ".join(cell.split())))


def _native(entry: Entry, catalog: Catalog, funds: Funds) -> tuple[Price | None, Fact | None]:
    if tariff := funds.tariff(entry.key, entry.effort, entry.listed_tariff):
        return tariff.price, tariff
    shipped = catalog.shipped.get(entry.provider)
    model = shipped.models.get(entry.id) if shipped else None
    return (model.price, shipped) if model and model.price else (None, None)


def _source(fact: Fact | None) -> tuple[str, ...]:
    return (fact.source, _stamp(fact.at)) if fact else (MISSING, MISSING)


@cache
def _stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _score(entry: Entry, scores: Fact | None, tool: str) -> tuple[str, ...]:
    if not (scores and (score := entry.score)):
        return "unranked", *[MISSING] * 5
    match = "proxy" if entry.proxy_cause(tool) else "exact"
    return (
        plain(score.points),
        score.band or MISSING,
        match,
        score.harness,
        score.evidence_url,
        _stamp(scores.at),
    )


def _price(price: Price | None) -> tuple[str, ...]:
    if price is None:
        return (MISSING,) * 6
    rates = (price.input, price.output, price.cache_read, price.cache_write, price.cache_write_1h)
    return (*map(plain, rates), " | ".join(map(_condition, price.overrides)))


def _condition(override: Override) -> str:
    words = [] if override.over_tokens is None else [f"over {override.over_tokens} tokens"]
    words += override.utc_days or ()
    if override.utc_hours:
        words.append("{:04}-{:04} UTC".format(*override.utc_hours))
    rates = [f"{name} {plain(usd)}" for name, usd in asdict(override.rates).items() if usd is not None]
    return f"{' '.join(words)}: {' '.join(rates)}"
