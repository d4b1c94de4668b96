"""Brings the cache up to date. A source that fails leaves its last good facts as they were."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal, TypeVar

import msgspec

from donewell.models import accounts, cache, catalog, local, remote
from donewell.models.billing import GO
from donewell.models.catalog import Catalog, Listing
from donewell.models.importing import Snapshots
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.models_config import PRICED_TOOLS

T = TypeVar("T")


class Outcome(msgspec.Struct, frozen=True):
    source: str
    status: Literal["read", "failed", "skipped"]
    detail: str


class Report(msgspec.Struct):
    sources: list[Outcome] = []
    unknown_models: list[str] = []  # named in a snapshot, and in no listing

    @property
    def has_news(self) -> bool:
        return any(outcome.status == "read" for outcome in self.sources)

    @property
    def is_complete(self) -> bool:
        return self.has_news and all(outcome.status != "failed" for outcome in self.sources)

    def take(self, source: str, reading: Future[T] | None, describe: Callable[[T], str]) -> T | None:
        if reading is None:
            return None
        try:
            found = reading.result()
        except DwError as error:
            self.sources.append(Outcome(source, "failed", str(error)))
            return None
        self.sources.append(Outcome(source, "read", describe(found)))
        return found


def sync(tool: str, providers: list[str], given: Snapshots, folder: str | None, *, offline: bool) -> Report:
    """With no `providers`, all that the host lists."""
    report = Report([Outcome(path, "read", f"{count} records") for path, count in given.counts.items()])
    is_online = tool in PRICED_TOOLS and not offline
    wanted = [
        name for name in remote.PUBLIC if is_online and tool == "opencode" and name in (providers or [name])
    ]
    key = os.environ.get(remote.GO_KEY) if is_online and GO in (providers or [GO]) else None
    with ThreadPoolExecutor(5) as pool:
        from_host = pool.submit(local.listings_of, tool) if local.is_installed(tool) else None
        from_public = {name: pool.submit(remote.public_listing, name) for name in wanted}
        from_openrouter = pool.submit(remote.reference_listing) if is_online else None
        from_go = pool.submit(remote.go_quota, key) if key else None
    if from_host is None:
        report.sources.append(Outcome(tool, "skipped", "it is not on PATH"))
    listings = report.take(tool, from_host, lambda found: _size(*found.values()))
    public = {name: report.take(remote.PUBLIC[name][0], one, _size) for name, one in from_public.items()}
    reference = report.take("OpenRouter", from_openrouter, _size)
    quota = report.take("Go's quota", from_go, lambda quota: quota.in_words())
    for name in providers if listings else ():
        if listings and name not in listings and not public.get(name):
            report.sources.append(
                Outcome(name, "failed", f"{tool} lists only {', '.join(sorted(listings))}.")
            )
    if not report.has_news:
        return report

    place = folder or cache.default_folder()
    with store.locked(os.path.join(place, "catalog.lock")):
        known = catalog.load(tool, folder)
        if listings:
            _add_local(known, listings, providers)
        known.public |= {name: listing for name, listing in public.items() if listing}
        known.reference = reference or known.reference
        given.add_to_catalog(known)
        cache.write(catalog.path_of(place, tool), known)
    with accounts.editing(place) as own:
        given.add_to_accounts(own)
        own.quota = quota or own.quota
    report.unknown_models = sorted(given.models_named() - {entry.key for entry in catalog.entries(known)})
    return report


def _add_local(known: Catalog, listings: dict[str, Listing], providers: list[str]) -> None:
    for name in providers or {*known.local, *listings}:
        known.local.pop(name, None)  # a provider that the host no longer lists is gone
        if name in listings:
            known.local[name] = listings[name]
    copy = listings.get("openrouter")
    has_prices = copy is not None and any(model.price for model in copy.models.values())
    if has_prices and not (known.reference and known.reference.source.startswith("http")):
        known.reference = copy  # the host's copy of OpenRouter's prices stands in until those are read


def _size(*listings: Listing) -> str:
    models = [model for listing in listings for model in listing.models.values()]
    return f"{len(models)} models, {sum(model.price is not None for model in models)} with a price"
