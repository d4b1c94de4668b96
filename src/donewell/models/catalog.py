"""What is known about the models of one tool. Each source is kept apart, so that one can fail alone."""

import os
from collections.abc import Iterator
from decimal import Decimal

import msgspec

from donewell.models import cache
from donewell.models.accounts import Tariff
from donewell.models.cache import Fact
from donewell.models.money import Price
from donewell.project.models_config import BANDS, PRICED_TOOLS

HARNESSES = {"opencode": "OpenCode", "omp": "OMP", "claude": "Claude Code", "codex": "Codex"}
SHIPPED = os.path.join(os.path.dirname(__file__), "snapshot")


class Model(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str = ""
    context: int | None = None
    efforts: tuple[str, ...] = ()
    price: Price | None = None
    calls_tools: bool = True


class Listing(Fact, frozen=True):
    """One provider's models, by id."""

    models: dict[str, Model]


class Score(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    points: Decimal
    harness: str
    evidence_url: str
    is_proxy: bool = False

    @property
    def band(self) -> str | None:
        return next((band for band, (low, _) in reversed(BANDS.items()) if self.points >= low), None)


class Scores(Fact, frozen=True):
    attribution: str
    models: dict[str, dict[str, Score]]  # by PROVIDER/MODEL, then by effort; "" is the model's default


class Access(Fact, frozen=True):
    """Whether the account may use a model. A listing does not show that: a dummy key gets one too."""

    granted: bool | None


class Catalog(msgspec.Struct):
    version: int = cache.FORMAT_VERSION
    local: dict[str, Listing] = {}  # from the installed host, by provider
    public: dict[str, Listing] = {}  # from Zen and Go, which give no prices
    shipped: dict[str, Listing] = {}  # shown where there is nothing better, and never evidence
    reference: Listing | None = None  # OpenRouter's prices, for comparison only
    own_reference: dict[str, Tariff] = {}  # the user's corrections to those
    scores: Scores | None = None
    access: dict[str, Access] = {}  # by PROVIDER/MODEL, or PROVIDER/MODEL#EFFORT


class Entry(msgspec.Struct, gc=False):
    """One model at one effort."""

    key: str  # PROVIDER/MODEL
    provider: str
    id: str
    model: Model
    listing: Listing
    is_local: bool
    effort: str
    score: Score | None
    access: Access | None

    @property
    def label(self) -> str:
        return f"{self.key}#{self.effort}" if self.effort else self.key

    @property
    def listed_tariff(self) -> Tariff | None:
        return _tariff(self.listing, self.model) if self.is_local else None

    @property
    def offers_effort(self) -> bool:
        return not self.effort or self.effort in self.model.efforts

    def proxy_cause(self, tool: str) -> str | None:
        """Why the score was not measured on what would run."""
        assert self.score
        if self.score.harness.casefold() != HARNESSES[tool].casefold():
            return "another harness"
        if not self.offers_effort:
            return "an effort that the host does not list"
        return "other settings" if self.score.is_proxy else None


def path_of(folder: str, tool: str) -> str:
    return os.path.join(folder, f"catalog-{tool}.json")


def load(tool: str, folder: str | None = None) -> Catalog:
    """Until the first sync, the user's own cache stands on the shipped snapshot."""
    found = cache.read(path_of(folder or cache.default_folder(), tool), Catalog)
    if found is None and folder is None:
        found = cache.read(path_of(SHIPPED, tool), Catalog)
    return found or Catalog()


def entries(catalog: Catalog) -> Iterator[Entry]:
    """Every model in order of its key: once, and once more for each effort that has a score."""
    scored = catalog.scores.models if catalog.scores else {}
    for provider in sorted({*catalog.local, *catalog.public, *catalog.shipped}):
        local, public = catalog.local.get(provider), catalog.public.get(provider)
        listings = [listing for listing in (public, local) if listing] or [catalog.shipped[provider]]
        found_in = {model_id: listing for listing in listings for model_id in listing.models}
        for model_id in sorted(found_in):
            key, listing = f"{provider}/{model_id}", found_in[model_id]
            known = (key, provider, model_id, listing.models[model_id], listing, listing is local)
            scores, access = scored.get(key), catalog.access.get(key)
            yield Entry(*known, "", scores.get("") if scores else None, access)
            for effort in sorted(scores) if scores else ():
                if scores and effort:
                    yield Entry(*known, effort, scores[effort], catalog.access.get(f"{key}#{effort}", access))


def listed_tariff(host: str, key: str) -> Tariff | None:
    """A host's own price for a model. One that lists no prices borrows those of another."""
    provider, _, model_id = key.partition("/")
    for tool in [host] if host in PRICED_TOOLS else PRICED_TOOLS:
        listing = load(tool, cache.default_folder()).local.get(provider)
        if listing and model_id in listing.models:
            return _tariff(listing, listing.models[model_id])
    return None


def _tariff(listing: Listing, model: Model) -> Tariff | None:
    return Tariff(model.price, source=listing.source, at=listing.at) if model.price else None


class References:
    """Finds a model at OpenRouter: the one id there that is the same but for its vendor and dots."""

    def __init__(self, catalog: Catalog) -> None:
        self._listing = catalog.reference
        self._own = catalog.own_reference
        self._ids: dict[str, str | None] = {}
        for full_id in {*(self._listing.models if self._listing else ()), *self._own}:
            bare = full_id.rpartition("/")[2].replace(".", "-")
            self._ids[bare] = None if bare in self._ids else full_id
            self._ids[full_id] = full_id

    def find(self, model_id: str) -> tuple[str, Price, Fact] | None:
        full_id = self._ids.get(model_id if "/" in model_id else model_id.replace(".", "-"))
        if full_id is None:
            return None
        listed = self._listing and self._listing.models.get(full_id)
        price = listed.price if listed else None
        if own := self._own.get(full_id):
            return full_id, price.corrected(own.price) if price else own.price, own
        return (full_id, price, self._listing) if price and self._listing else None
