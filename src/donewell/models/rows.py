"""The catalog as rows of text, for the table, JSON and CSV alike."""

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
_NO_PRICE: tuple[str, ...] = (MISSING,) * 8
_NO_SCORE = ("unranked", *[MISSING] * 5)
_YES_OR_NO = {True: "yes", False: "no", None: MISSING}
_PLAIN = re.compile(r"(?!-| )[-a-zA-Z0-9_ ,./:#|()]*")
_DASH = re.compile(r",[- ]")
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
    maker = _RowMaker(catalog, funds, tool, score_age)
    return [maker.row(entry) for entry in entries(catalog)]


class _RowMaker:
    def __init__(self, catalog: Catalog, funds: Funds, tool: str, score_age: timedelta) -> None:
        self.catalog = catalog
        self.funds = funds
        self.tool = tool
        self.references = References(catalog)
        self.ages = {"native": funds.price_age, "reference": funds.price_age, "score": score_age}
        self.dates: dict[tuple[str, datetime], tuple[str, bool]] = {}  # thousands of facts share one time
        self.stale: list[str] = []

    def row(self, entry: Entry) -> Row:
        self.stale = []
        billing, model, access = billing_of(self.tool, entry.provider), entry.model, entry.access
        found = self.references.find(entry.id)
        cells = (
            entry.label,
            model.name or entry.id,
            billing,
            str(model.context or MISSING),
            " ".join(model.efforts),
            _YES_OR_NO[entry.is_local if self.catalog.local else None],
            entry.listing.source,
            self._dated("listing", entry.listing),
            *(self._native(entry) if billing != "subscription" else _NO_PRICE),
            found[0] if found else MISSING,
            *(self._priced("reference", found[1], found[2]) if found else _NO_PRICE),
            *self._scored(entry),
            _YES_OR_NO[access.granted] if access else MISSING,
            access.source if access else MISSING,
            self._dated("access", access) if access else MISSING,
            " ".join(self.stale),
        )
        return Row(*cells)

    def _native(self, entry: Entry) -> tuple[str, ...]:
        if self.funds.accounts.tariffs and (
            tariff := self.funds.tariff(entry.key, entry.effort, entry.listed_tariff)
        ):
            return self._priced("native", tariff.price, tariff)
        if entry.model.price:
            return self._priced("native", entry.model.price, entry.listing)
        shipped = self.catalog.shipped.get(entry.provider)
        model = shipped.models.get(entry.id) if shipped else None
        return (
            self._priced("native", model.price, shipped) if shipped and model and model.price else _NO_PRICE
        )

    def _priced(self, name: str, price: Price, fact: Fact) -> tuple[str, ...]:
        return (
            plain(price.input),
            plain(price.output),
            plain(price.cache_read),
            plain(price.cache_write),
            plain(price.cache_write_1h),
            " | ".join(map(_condition, price.overrides)) if price.overrides else "",
            fact.source,
            self._dated(name, fact),
        )

    def _scored(self, entry: Entry) -> tuple[str, ...]:
        score, scores = entry.score, self.catalog.scores
        if not (score and scores):
            return _NO_SCORE
        match = "proxy" if entry.proxy_cause(self.tool) else "exact"
        at = self._dated("score", scores)
        return plain(score.points), score.band or MISSING, match, score.harness, score.evidence_url, at

    def _dated(self, name: str, fact: Fact) -> str:
        """The fact's time. One that is stale is also noted for the row."""
        known = self.dates.get((name, fact.at))
        if known is None:
            is_fresh = fact.is_fresh(self.funds.now, self.ages.get(name, EVIDENCE_AGE))
            known = self.dates[name, fact.at] = (fact.at.strftime("%Y-%m-%dT%H:%M:%SZ"), is_fresh)
        stamp, is_fresh = known
        if not is_fresh:
            self.stale.append(name)
        return stamp


def as_csv(rows: list[Row]) -> str:
    """The csv module would take as long as all the rest, so a line that needs no quoting is only joined."""
    lines = []
    for cells in (Row.__struct_fields__, *map(astuple, rows)):
        line = ",".join(cells)
        is_plain = _PLAIN.fullmatch(line) and line.count(",") < len(cells) and not _DASH.search(line)
        lines.append(line if is_plain else ",".join(map(_csv_cell, cells)))
    return "\n".join(lines) + "\n"


@cache
def _csv_cell(text: str) -> str:
    """A spreadsheet must not read a formula, even one that splits cells at semicolons."""
    inert = _FORMULA.sub(r"\1'", printable(" ".join(text.split())))
    return inert if _PLAIN.fullmatch(inert) and "," not in inert else '"{}"'.format(inert.replace('"', '""'))


def _condition(override: Override) -> str:
    words = [] if override.over_tokens is None else [f"over {override.over_tokens} tokens"]
    words += override.utc_days or ()
    if override.utc_hours:
        words.append("{:04}-{:04} UTC".format(*override.utc_hours))
    rates = [f"{name} {plain(usd)}" for name, usd in asdict(override.rates).items() if usd is not None]
    return f"{' '.join(words)}: {' '.join(rates)}"
