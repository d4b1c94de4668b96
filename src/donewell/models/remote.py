"""Reads the public catalogs of Zen, Go and OpenRouter, and Go's quota."""

import os
from decimal import Decimal
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import asdict

from donewell.models import cache
from donewell.models.accounts import WINDOWS, Quota
from donewell.models.billing import GO
from donewell.models.catalog import Listing, Model
from donewell.models.money import Override, Price, Rates
from donewell.models.sources import Unreadable, check_names, rate
from donewell.project.http import MOST_PAGES, Client, is_token

GO_KEY = "OPENCODE_API_KEY"
PUBLIC = {"opencode": ("Zen", "/v1/models"), GO: ("Go", "/go/v1/models")}
_ADDRESSES = {"DW_ZEN_URL": "https://opencode.ai/zen", "DW_OPENROUTER_URL": "https://openrouter.ai/api"}


class _Id(msgspec.Struct):
    id: str


class _Ids(msgspec.Struct):
    data: list[_Id]


class _Pricing(msgspec.Struct):
    """Dollars a token. An override has the same keys, and conditions."""

    prompt: Decimal | None = None
    completion: Decimal | None = None
    input_cache_read: Decimal | None = None
    input_cache_write: Decimal | None = None
    input_cache_write_1h: Decimal | None = None
    discount: float | None = None
    overrides: list["_Pricing"] | None = None
    min_prompt_tokens: float | None = None
    utc_start: float | None = None
    utc_end: float | None = None
    utc_days: tuple[str, ...] | None = None


class _Priced(msgspec.Struct):
    id: str
    pricing: _Pricing


class _Links(msgspec.Struct):
    next: str | None = None


class _Page(msgspec.Struct):
    data: list[_Priced]
    links: _Links | None = None
    total_count: int = 0


class _Window(msgspec.Struct):
    status: str
    percent: float


class _Windows(msgspec.Struct):
    rolling: _Window
    weekly: _Window
    monthly: _Window


class _Usage(msgspec.Struct):
    usage: _Windows


def public_listing(provider: str) -> Listing:
    name, path = PUBLIC[provider]
    client = _client(name, "DW_ZEN_URL")
    return _listing({row.id: Model() for row in client.get(path, _Ids).data}, client, path)


def reference_listing() -> Listing:
    client, path = _client("OpenRouter", "DW_OPENROUTER_URL"), "/v1/models"
    models: dict[str, Model] = {}
    query = ""
    for _ in range(MOST_PAGES):
        page = client.get(path + query, _Page)
        models |= {row.id: Model(price=_price(row.pricing)) for row in page.data}
        if not (page.links and page.links.next):
            if len(models) < page.total_count:
                raise Unreadable(f"OpenRouter sent {len(models)} of its {page.total_count} models.")
            return _listing(models, client, path)
        query = f"?{page.links.next.partition('?')[2]}"  # only the query: the link could lead anywhere
    raise Unreadable(f"OpenRouter's list has more than {MOST_PAGES} pages.")


def go_quota(key: str) -> Quota:
    if not is_token(key):
        raise Unreadable(f"{GO_KEY} is not a key.")
    client, path = _client("Go", "DW_ZEN_URL"), "/go/v1/usage"
    client.headers["Authorization"] = f"Bearer {key}"
    client.needs = f"{GO_KEY} is wrong, or its account has no Go subscription."
    usage = client.get(path, _Usage).usage
    used = {
        name: Decimal(str(window.percent)) if window.status == "ok" else Decimal(100)
        for name, window in zip(WINDOWS, (usage.rolling, usage.weekly, usage.monthly), strict=True)
    }
    return Quota(percent_used=used, source=client.address + path, at=cache.utc_now())


def _client(name: str, variable: str) -> Client:
    address = (os.environ.get(variable) or _ADDRESSES[variable]).rstrip("/")
    parts = urlsplit(address)
    is_loopback = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    if parts.username or not (parts.scheme == "https" or is_loopback):
        raise Unreadable(f"{variable} must be an https address without a login.")
    return Client(
        address, {}, name, needs="Its address may have changed.", again="Sync again", longest_wait=5
    )


def _listing(models: dict[str, Model], client: Client, path: str) -> Listing:
    if not models:
        raise Unreadable(f"{client.name} listed no models.")
    check_names(models, client.name)
    return Listing(models, source=client.address + path, at=cache.utc_now())


def _price(pricing: _Pricing) -> Price:
    share = 1 - Decimal(str(pricing.discount or 0))
    overrides = tuple(
        Override(
            _rates(one, share),
            None if one.min_prompt_tokens is None else int(one.min_prompt_tokens),
            None if one.utc_start is None or one.utc_end is None else (int(one.utc_start), int(one.utc_end)),
            one.utc_days,
        )
        for one in pricing.overrides or ()
    )
    return Price(**asdict(_rates(pricing, share)), overrides=overrides)


def _rates(pricing: _Pricing, share: Decimal) -> Rates:
    cached = (pricing.input_cache_read, pricing.input_cache_write, pricing.input_cache_write_1h)
    amounts = (pricing.prompt, pricing.completion, *cached)
    return Rates(*(_a_million(usd, share) for usd in amounts))


def _a_million(usd: Decimal | None, share: Decimal) -> Decimal | None:
    return rate(usd * share * 1_000_000) if usd is not None and usd.is_finite() and 0 <= usd <= 1 else None
