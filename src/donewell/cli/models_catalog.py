"""`dw models sync` and `dw models list`."""

import argparse
import gc
import os
from datetime import timedelta

from donewell.cli.models import config_here
from donewell.cli.models_output import say, table, write_bytes, write_json
from donewell.models import accounts, cache, catalog
from donewell.models.catalog import Catalog, Listing, Model
from donewell.models.funds import Funds
from donewell.models.money import MISSING
from donewell.models.rows import Row, as_csv, rows_of
from donewell.project.errors import DwError
from donewell.project.role_models import OWN_PROVIDER, SUBSCRIPTION_ALIASES

_TITLES = (
    "Model",
    "Billing",
    ">In ",
    ">Out",
    ">Cached",
    ">Write",
    ">Ref in",
    ">Ref out",
    ">Context",
    ">Score",
    "Band",
    "Access",
    "Stale",
)
_SPARE = (5, 8, 11, 10, 4, 12, 7, 6)


def sync_action(options: argparse.Namespace) -> int:
    from donewell.models.importing import Snapshots
    from donewell.models.syncing import sync
    from donewell.project.findings import listing

    if options.tool == "claude":
        raise DwError("Claude Code lists no models, and its aliases need no sync. See `dw models roles`.")
    given = Snapshots(
        options.tool, options.aa_snapshot, options.availability_snapshot, options.price_overrides
    )
    report = sync(options.tool, options.providers, given, options.cache_dir, offline=options.offline)
    if options.json:
        write_json(
            {"ok": report.is_complete, "sources": report.sources, "unknown_models": report.unknown_models}
        )
    else:
        for outcome in report.sources:
            say(f"{outcome.status:<8} {outcome.source}: {outcome.detail}")
        if report.unknown_models:
            say(f"In a snapshot but in no listing, so of no effect yet: {listing(report.unknown_models)}.")
        if not report.is_complete:
            say("What could not be read stays as it was." if report.has_news else "Nothing was changed.")
    return 0 if report.is_complete else 3


def list_action(options: argparse.Namespace) -> int:
    gc.disable()  # nothing here forms a cycle, and looking for one takes a third of the time
    try:
        return _list(options)
    finally:
        gc.enable()


def load_catalog(options: argparse.Namespace) -> Catalog:
    if options.cache_dir and not os.path.isdir(options.cache_dir):
        raise DwError(
            f"--cache-dir {options.cache_dir} is not a folder. `dw models sync --cache-dir` makes one."
        )
    return catalog.load(options.tool, options.cache_dir)


def _list(options: argparse.Namespace) -> int:
    settings, now = config_here().models, options.as_of_utc or cache.utc_now()
    known = load_catalog(options)
    if options.tool in SUBSCRIPTION_ALIASES and not known.local:
        aliases = {alias: Model() for alias in SUBSCRIPTION_ALIASES[options.tool].values()}
        known.public = {OWN_PROVIDER[options.tool]: Listing(aliases, source="Donewell's aliases", at=now)}
    funds = Funds(accounts.load(options.cache_dir or cache.default_folder()), settings, now)
    rows = rows_of(known, funds, options.tool, timedelta(days=settings.max_score_age_days))
    if options.providers:
        rows = [row for row in rows if row.model_key.partition("/")[0] in options.providers]
    for word in options.words:
        rows = [row for row in rows if word.lower() in row.model_key.lower()]
    shown = rows if options.show_missing else [row for row in rows if row.listed_locally != "no"]
    credit = known.scores.attribution if known.scores else None
    if options.json or options.format == "json":
        write_json({"tool": options.tool, "as_of": now, "attribution": credit, "models": shown})
    elif options.format == "csv":
        write_bytes(as_csv(shown).encode())
    else:
        _show(shown, len(rows) - len(shown), options.tool, credit)
    return 0


def _show(rows: list[Row], hidden: int, tool: str, credit: str | None) -> None:
    if rows:
        table(_TITLES, [_cells(row) for row in rows], spare=_SPARE)
        print()
        say(
            f"{len(rows)} models, {sum(row.score != 'unranked' for row in rows)} with a score. Prices are "
            f"dollars for a million tokens. {MISSING} is not known, + changes with length or time, ~ is a "
            "proxy score, and Ref is OpenRouter's price, which is not your bill."
        )
    else:
        say(f"No model matches. `dw models sync --tool {tool}` reads what the host lists.")
    if hidden:
        say(f"{hidden} more are not listed by {tool} here; --show-missing adds them.")
    for source, at in sorted(
        {(row.native_source, row.native_at[:10]) for row in rows} - {(MISSING, MISSING)}
    )[:5]:
        say(f"Prices from {source}, {at}.")
    if stale := sum(bool(row.stale) for row in rows):
        say(f"{stale} rest on stale facts. Run `dw models sync --tool {tool}`.")
    if credit:
        say(f"Scores: {credit}")


def _cells(row: Row) -> tuple[str, ...]:
    return (
        row.model_key,
        row.billing,
        f"{row.native_input}{' ' if row.native_conditions in ('', MISSING) else '+'}",
        row.native_output,
        row.native_cache_read,
        row.native_cache_write,
        row.reference_input,
        row.reference_output,
        row.context,
        f"~{row.score}" if row.score_match == "proxy" else row.score,
        row.band,
        row.access,
        "stale" if row.stale else "",
    )
