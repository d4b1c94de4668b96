"""The `[models]` tables of the config file."""

from decimal import Decimal
from typing import Annotated, Final, Literal

import msgspec

from donewell.project.guard_config import Text

BANDS = {"light": (10, 20), "medium": (20, 50), "high": (50, 100)}
BAND_NAMED = {**{band: band for band in BANDS}, "leve": "light", "media": "medium", "alta": "high"}
ROLE_BANDS = {
    **dict.fromkeys(("locator", "writer", "explorer", "verifier", "summarizer"), "light"),
    **dict.fromkeys(("implementer", "test-writer", "frontend", "backend", "designer"), "medium"),
    **dict.fromkeys(("researcher", "qa", "ui-critic", "default"), "medium"),
    **dict.fromkeys(("planner", "reviewer", "security-auditor"), "high"),
}
METRIC: Final = "aa_coding_agent_index_v1.5"
PRICED_TOOLS = ("opencode", "omp")  # the hosts that list prices, and so can be routed
MOST_USD = 1_000_000_000

Band = Literal["light", "medium", "high", "leve", "media", "alta"]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**11)]
Age = Annotated[float, msgspec.Meta(ge=0, le=100_000)]
Points = Annotated[float, msgspec.Meta(ge=0, le=100)]
HostName = Literal["claude", "codex", "opencode", "omp", "hermes"]
Effort = Literal["off", "none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "auto"]
BillingMode = Literal[
    "subscription",
    "claude_subscription",
    "local",
    "paid",
    "payg",
    "omp_payg",
    "zen",
    "zen_balance",
    "go",
    "go_quota",
]


def check_amount(name: str, amount: Decimal | None, most: int = MOST_USD) -> None:
    if amount is not None and not (amount.is_finite() and 0 <= amount <= most and amount.adjusted() > -30):
        raise ValueError(f"`{name}` must be a number from 0 to {most:,}")


class Tokens(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a task uses, or is expected to. `input` leaves out the cached tokens."""

    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_ttl: Literal["5m", "1h", "24h"] = "5m"
    context_length: Count | None = None  # of the longest request. Left out, the whole prompt counts

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    @property
    def context(self) -> int:
        return self.total - self.output if self.context_length is None else self.context_length


class RoleModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    model: Text | None = None
    model_key: Text | None = None  # another name for `model`
    effort: Effort | None = None
    band: Band | None = None
    billing_mode: BillingMode | None = None
    manual_unranked_approval: bool = True
    max_loss_points: Points | None = None
    tokens: Tokens | None = None

    def __post_init__(self) -> None:
        if self.model and self.model_key:
            raise ValueError("`model` and `model_key` mean the same; keep one")
        if self.named and not self.manual_unranked_approval:
            raise ValueError("a named model is unranked; remove it, or `manual_unranked_approval = false`")
        _check_model_name(self.named or "auto")

    @property
    def named(self) -> str:
        return (self.model or self.model_key or "").strip()


class ModelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    roles: dict[str, RoleModel] = {}
    ceiling: Literal["light", "medium", "high", "haiku", "sonnet", "opus"] | None = None
    aliases: dict[HostName, dict[Band, Text]] = {}
    max_paid_usd: Decimal = Decimal(0)
    tokens: Tokens | None = None
    providers: list[Text] = []
    allow_proxy_score: bool = False
    max_balance_age_minutes: Age = 15
    max_price_age_hours: Age = 24
    max_score_age_days: Age = 30
    benchmark_metric: Literal["aa_coding_agent_index_v1.5"] = METRIC
    bands: dict[Band, tuple[float, float]] = {}

    def __post_init__(self) -> None:
        check_amount("max_paid_usd", self.max_paid_usd)
        for role in self.roles:
            check_role(role)
        for aliases in self.aliases.values():
            for model in aliases.values():
                _check_model_name(model)
        if any(limits != BANDS[BAND_NAMED[name]] for name, limits in self.bands.items()):
            raise ValueError("the bands are fixed: light is [10, 20], medium [20, 50] and high [50, 100]")


def check_role(role: str) -> None:
    if role not in ROLE_BANDS:
        from donewell.project.config_faults import suggestion

        roles = sorted(ROLE_BANDS)
        hint = suggestion(role, roles) or f" The roles are {', '.join(roles)}."
        raise ValueError(f"there is no role `{role}`.{hint}".removesuffix("."))


def _check_model_name(model: str) -> None:
    """The name becomes an argument of a host's command."""
    if model.strip().startswith("-") or len(model.split()) != 1 or not model.isprintable():
        raise ValueError(f"{model!r} is not a model's name. `dw models list` shows the names")
