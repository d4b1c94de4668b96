"""Reads the models that an installed host lists. It needs no network, and calls no model."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from donewell.models import cache
from donewell.models.catalog import Listing, Model
from donewell.models.money import Override, Price, Rates
from donewell.models.sources import Unreadable, check_names, rate
from donewell.project.process import run_command
from donewell.project.repo import clean_environment

Listed = Iterator[tuple[str, str, Model]]  # provider, id
_SECONDS = 120
_NONE = Decimal(0)


class _Cache(msgspec.Struct):
    read: Decimal = _NONE
    write: Decimal = _NONE


class _Size(msgspec.Struct):
    size: int


class _OpenCodeCost(msgspec.Struct):
    input: Decimal = _NONE
    output: Decimal = _NONE
    cache: _Cache = msgspec.field(default_factory=_Cache)
    tier: _Size | None = None
    tiers: list["_OpenCodeCost"] = []
    over_200k: "_OpenCodeCost | None" = msgspec.field(default=None, name="experimentalOver200K")

    def rates(self) -> Rates:
        return _rates(self.input, self.output, self.cache.read, self.cache.write)


class _OpenCodeModel(msgspec.Struct):
    id: str
    provider: str = msgspec.field(name="providerID")
    name: str = ""
    cost: _OpenCodeCost = msgspec.field(default_factory=_OpenCodeCost)
    limit: dict[str, int | None] = {}
    capabilities: dict[str, object] = {}
    variants: dict[str, object] = {}


class _OmpCost(msgspec.Struct, rename="camel"):
    input: Decimal = _NONE
    output: Decimal = _NONE
    cache_read: Decimal = _NONE
    cache_write: Decimal = _NONE
    input_threshold: int = 0
    long_context: "_OmpCost | None" = None

    def rates(self) -> Rates:
        return _rates(self.input, self.output, self.cache_read, self.cache_write)


class _OmpModel(msgspec.Struct, rename="camel"):
    provider: str
    id: str
    name: str = ""
    context_window: int | None = None
    thinking: tuple[str, ...] | None = None
    cost: _OmpCost = msgspec.field(default_factory=_OmpCost)


class _Omp(msgspec.Struct):
    models: list[_OmpModel]


class _Level(msgspec.Struct):
    effort: str


class _CodexModel(msgspec.Struct):
    slug: str
    display_name: str = ""
    visibility: str = "list"
    context_window: int | None = None
    supported_reasoning_levels: list[_Level] = []


class _Codex(msgspec.Struct):
    models: list[_CodexModel]


def _opencode_1(text: str) -> Listed:
    """Each model is a line with its key, then indented JSON."""
    for block in re.findall(r"^\{\n(?: .*\n)*+\}", text, re.MULTILINE):
        found = msgspec.json.decode(block, type=_OpenCodeModel)
        cost = found.cost
        tiers = {tier.tier.size: tier.rates() for tier in cost.tiers if tier.tier}
        if not tiers and cost.over_200k:
            tiers = {200_000: cost.over_200k.rates()}
        price, calls_tools = _price(found.id, cost.rates(), tiers), found.capabilities.get("toolcall", True)
        model = Model(
            found.name, found.limit.get("context") or None, (*found.variants,), price, bool(calls_tools)
        )
        yield found.provider, found.id, model


def _opencode_2(text: str) -> Listed:
    for provider, model_id in re.findall(r"^([\w.-]+)/(\S+)$", text, re.MULTILINE):
        yield provider, model_id, Model()


def _omp(text: str) -> Listed:
    for found in msgspec.json.decode(text, type=_Omp).models:
        long = found.cost.long_context
        price = _price(found.id, found.cost.rates(), {long.input_threshold: long.rates()} if long else {})
        yield found.provider, found.id, Model(found.name, found.context_window, found.thinking or (), price)


def _codex(text: str) -> Listed:
    for found in msgspec.json.decode(text, type=_Codex).models:
        if found.visibility == "list":
            efforts = tuple(level.effort for level in found.supported_reasoning_levels)
            yield "openai", found.slug, Model(found.display_name, found.context_window, efforts)


# The first command that lists anything counts. Each OpenCode refuses the other's flag.
COMMANDS: dict[str, dict[str, Callable[[str], Listed]]] = {
    "opencode": {"opencode models --verbose": _opencode_1, "opencode models --standalone": _opencode_2},
    "omp": {"omp models --json": _omp},
    "codex": {"codex debug models --bundled": _codex},
}


def is_installed(tool: str) -> bool:
    return shutil.which(tool) is not None


def listings_of(tool: str) -> dict[str, Listing]:
    """By provider. Only ids, sizes and prices are kept: the output may hold a provider's headers."""
    for command, parse in COMMANDS[tool].items():
        providers: dict[str, dict[str, Model]] = {}
        try:
            for provider, model_id, model in parse(_output(command)):
                check_names([provider, model_id], f"`{command}`")
                providers.setdefault(provider, {})[model_id] = model
        except msgspec.DecodeError:
            continue
        if providers:
            now = cache.utc_now()
            return {name: Listing(models, source=command, at=now) for name, models in providers.items()}
    raise Unreadable(f"`{next(iter(COMMANDS[tool]))}` listed no models. Run it to see why.")


def _output(command: str) -> str:
    # In an empty folder, so that no project's plugins run. Into a file, to keep warnings out.
    with tempfile.TemporaryDirectory() as folder:
        log, environment = Path(folder, "log"), clean_environment()
        done = run_command(
            f"{command} >listing", cwd=folder, environment=environment, log=log, seconds=_SECONDS
        )
        if done.ending != "exited":
            raise Unreadable(f"`{command}` did not end within {_SECONDS} s.")
        return "" if done.exit_code else Path(folder, "listing").read_text("utf-8", errors="replace")


def _rates(*amounts: Decimal) -> Rates:
    """Hosts write 0 for a price that they do not have."""
    return Rates(*(rate(amount) or None for amount in amounts))


def _price(model_id: str, rates: Rates, tiers: dict[int, Rates]) -> Price | None:
    if rates == Rates():
        return Price(_NONE, _NONE, _NONE, _NONE) if model_id.endswith(("-free", ":free")) else None
    return Price(**asdict(rates), overrides=tuple(Override(tiers[size], size) for size in sorted(tiers)))
