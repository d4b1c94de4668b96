"""`dw models`: its options. Each action is loaded only when it is asked for."""

import argparse
import importlib
import os
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

from donewell.project.config import CONFIG_NAME, Config, parse_config
from donewell.project.models_config import BAND_NAMED, METRIC, check_amount

# name: (module in this package, summary). The module has `NAME_action(options) -> int`.
ACTIONS = {
    "roles": ("models_route", "Show the model that each role gets, and who pays"),
    "sync": ("models_catalog", "Read the catalogs, the host's listing and your snapshots. It calls no model"),
    "list": ("models_catalog", "Show the models, their prices and their scores"),
    "route": ("models_route", "Pick a model for a role. It calls no model"),
    "confirm": ("models_spending", "State an account's balance or prices (a person confirms)"),
    "spent": ("models_spending", "Show what each run has spent"),
    "settle": ("models_spending", "Say what a call of unknown usage cost (a person confirms)"),
}
RATES = ("input", "output", "cache_read", "cache_write")
_TOOLS = ("opencode", "omp", "claude", "codex")


def models_options(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, (_, summary) in ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=f"{summary}.", allow_abbrev=False)
        _OPTIONS[name](action)
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
        )


def models_command(options: argparse.Namespace) -> int:
    module = importlib.import_module(f"donewell.cli.{ACTIONS[options.action][0]}")
    return int(getattr(module, f"{options.action}_action")(options))


def config_here() -> Config:
    """The nearest config, as it stands. These commands work outside a repository too."""
    folder = os.getcwd()
    while not os.path.isfile(path := os.path.join(folder, CONFIG_NAME)):
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return Config()
        folder = os.path.dirname(folder)
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return parse_config(file.read(), os.path.relpath(path))


def _roles(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tool", "--host", choices=(*_TOOLS, "hermes"), default="claude", help="default: claude"
    )


def _catalog(parser: argparse.ArgumentParser, providers: str) -> None:
    add = parser.add_argument
    add("--tool", "--host", choices=_TOOLS, default="opencode", help="default: opencode")
    add("--providers", type=_names, default=[], metavar="A,B", help=providers)
    add("--cache-dir", type=os.path.expanduser, metavar="DIR", help="in place of your own cache")


def _sync(parser: argparse.ArgumentParser) -> None:
    _catalog(parser, "only these (default: all that the host lists)")
    add = parser.add_argument
    add("--offline", action="store_true", help="read only the host's listing and the snapshots")
    add("--aa-snapshot", metavar="FILE", help="your Coding Agent Index scores")
    add("--availability-snapshot", metavar="FILE", help="the models that your account may use")
    add("--price-overrides", metavar="FILE", help="your tariffs, balances and quotas")


def _list(parser: argparse.ArgumentParser) -> None:
    _catalog(parser, "only these")
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only models whose key has all of these")
    add("--show-missing", action="store_true", help="also the models that the host does not list here")
    add("--format", choices=("table", "json", "csv"), default="table")
    add("--as-of-utc", type=_moment, metavar="TIME", help="judge what is stale at this time")


def _route(parser: argparse.ArgumentParser) -> None:
    _catalog(parser, "those that may be used")
    add = parser.add_argument
    add("--role", required=True)
    add("--band", choices=BAND_NAMED, metavar="BAND", help="light, medium or high (default: the role's)")
    add(
        "--tokens",
        metavar="JSON",
        help='the task, as in {"input": 50000, "cache_read": 150000, "output": 10000}',
    )
    add("--budget-usd", type=_amount, metavar="USD", help="the most that a paid task may cost")
    add("--allow-proxy-score", "--allow-proxy", action="store_true", help="of another harness or effort")
    add("--max-loss-points", "--delta-points", type=_number, metavar="N", help="below the best score")
    add("--max-price-age-hours", type=_number, metavar="N", help="default: 24")
    add("--max-score-age-days", type=_number, metavar="N", help="default: 30")
    add("--explain", action="store_true", help="give every model's reason")
    add("--format", choices=("table", "json"), default="table")
    add("--as-of-utc", type=_moment, metavar="TIME", help="judge what is stale at this time")
    add("--benchmark-metric", choices=[METRIC], help=argparse.SUPPRESS)  # these two have one valid value
    add("--bands-json", help=argparse.SUPPRESS)


def _confirm(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "key", metavar="PROVIDER[/MODEL]", help="without a model, give the prices of the dearest that you use"
    )
    add("--balance", type=_amount, metavar="USD", help="what the account holds, or may still be charged")
    for rate in RATES:
        add(f"--{rate.replace('_', '-')}", type=_amount, metavar="USD", help="for a million tokens")
    add("--fallback", choices=("on", "off"), help="whether Go's `Use balance` is switched on")


def _spent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_id", nargs="?", metavar="RUN", help="show this run's calls")


def _settle(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN")
    add("call", nargs="?", metavar="CALL", help="needed when the run has several that are unknown")
    add("--usd", type=_amount, required=True, help="what the provider shows for it")


_OPTIONS = {
    "roles": _roles,
    "sync": _sync,
    "list": _list,
    "route": _route,
    "confirm": _confirm,
    "spent": _spent,
    "settle": _settle,
}


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _amount(text: str) -> Decimal:
    try:
        amount = Decimal(text.strip().removeprefix("$"))
        check_amount("", amount)
    except (InvalidOperation, ValueError):
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount such as 12.50") from None
    return amount


def _number(text: str) -> float:
    return min(float(_amount(text)), 100_000)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 2027-01-04T12:00:00Z") from None
