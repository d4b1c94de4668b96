"""The files of scores, availability and prices that a user writes, and what makes them valid."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from donewell.models import cache
from donewell.project.config_faults import describe_faults
from donewell.project.errors import DwError
from donewell.project.guard_config import Text
from donewell.project.models_config import Count, check_amount

MOST_BYTES = 20_000_000
_MOST_OF_AN_ERROR = 1200
_VERSION = Decimal("1.5")
_PLAIN_HTTPS = re.compile(r"https://[^\s/@?#]+(/[^\s?]*)?")
_AMOUNTS = {"score": 100, "available_balance_usd": 10**9}

T = TypeVar("T")
Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Part(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """An object in a snapshot. A field's name or type says how it is checked, wherever it stands."""

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if isinstance(value, str):
                setattr(self, name, value := value.strip())
            if value is None:
                continue
            if isinstance(value, datetime):
                setattr(self, name, _past(name, value))
            elif name.endswith("_url") and not _PLAIN_HTTPS.fullmatch(value):
                raise ValueError(
                    f"`{name}` must be an https address with no login or query, which may be secret"
                )
            elif name in ("terms_accepted", "user_confirmed", "account_confirmed") and not value:
                raise ValueError(f"`{name}` must be true")
            elif name == "version" and not (value.is_finite() and value == _VERSION):
                raise ValueError(f"`version` must be {_VERSION}: scores of other versions do not compare")
            elif isinstance(value, Decimal):
                check_amount(name, value, _AMOUNTS.get(name, 1_000_000))


class Record(Part, kw_only=True):
    provider: Text
    model_id: Text
    variant: str | None = None

    @property
    def key(self) -> str:
        return f"{self.provider}/{self.model_id}"

    @property
    def label(self) -> str:
        return f"{self.key}#{self.variant}" if self.variant else self.key


class ScoreRecord(Record, kw_only=True):
    score: Decimal
    agent: Text
    harness: Text
    settings: Any
    match_grade: Literal["exact", "proxy"]
    evidence_url: Text
    effort: str | None = None
    metric_id: Literal["aa_coding_agent_index"] = "aa_coding_agent_index"
    version: Decimal = _VERSION
    components: Any = None
    fallback: Any = None
    reasoning: Any = None
    configuration: Any = None


class ScoreFile(Part, kw_only=True):
    schema_version: Literal[1] = 1
    metric_id: Literal["aa_coding_agent_index"]
    version: Decimal
    ingestion: Literal["manual_audited"]
    terms_accepted: bool
    source_url: Text
    attribution: Text
    captured_at: Time
    records: list[ScoreRecord]


class AccessRecord(Record, kw_only=True):
    local_listed: bool | None
    authenticated: bool | None
    entitled: bool | None
    verified_at: Time
    source: Text
    balance_confirmed: bool | None = None
    balance_verified_at: Time | None = None


class AccessFile(Part, kw_only=True):
    schema_version: Literal[1] = 1
    tool: Literal["opencode", "omp"]
    ingestion: Literal["manual_audited"]
    user_confirmed: bool
    captured_at: Time
    records: list[AccessRecord]


class Amounts(Part):
    input: Decimal | None = None
    output: Decimal | None = None
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_5m: Decimal | None = None
    cache_write_1h: Decimal | None = None
    cache_write_24h: Decimal | None = None


class Windows(Part):
    five_hours: Decimal = msgspec.field(name="5h")
    weekly: Decimal
    monthly: Decimal


class Priced(Part, kw_only=True):
    source_url: Text | None = None
    captured_at: Time | None = None
    price_per_token_usd: Amounts | None = None
    display_usd_per_1m: Amounts | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.price_per_token_usd and self.display_usd_per_1m:
            raise ValueError("give `price_per_token_usd` or `display_usd_per_1m`, not both")
        for name, usd in msgspec.structs.asdict(self.price_per_token_usd or Amounts()).items():
            if usd is not None and usd >= Decimal("0.01"):
                raise ValueError(
                    f"`price_per_token_usd.{name}` is {usd} for one token. "
                    "Prices for a million go in `display_usd_per_1m`"
                )
        if self.has_rates:
            self.needs("source_url", "captured_at")

    @property
    def has_rates(self) -> bool:
        return bool(self.price_per_token_usd or self.display_usd_per_1m)

    def needs(self, *names: str) -> None:
        if missing := [name for name in names if getattr(self, name) is None]:
            raise ValueError(f"`{missing[0]}` is missing")


class ContextTier(Priced, kw_only=True):
    min_context_tokens: Count


class ReferencePrice(Priced, kw_only=True):
    context_tiers: list[ContextTier] = []
    context_length: Any = None
    ttl: Any = None
    endpoint: Any = None
    price_conditions: Any = None


class NativeTariff(Priced, kw_only=True):
    billing_mode: Literal["zen_balance", "go_quota", "omp_payg"]
    account_confirmed: bool
    available_balance_usd: Decimal | None = None
    quota_window_remaining: Windows | None = None
    quota_window_debit: Windows | None = None
    use_balance_fallback: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.needs("source_url", "captured_at")
        if self.billing_mode == "go_quota":
            self.needs("quota_window_remaining")
        elif not self.has_rates:
            self.needs("price_per_token_usd")


class PriceFile(Part, kw_only=True):
    schema_version: Literal[1] = 1
    openrouter: dict[str, ReferencePrice] = {}
    native_tariffs: dict[str, NativeTariff] = {}


def read(path: str, shape: type[T]) -> T:
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise DwError(f"{path} is larger than {MOST_BYTES:,} bytes, the limit for a snapshot.")
    snapshot = parse(content, shape, path)
    if twice := _repeated(record.label for record in getattr(snapshot, "records", ())):
        raise DwError(f"{path}: `records` has {twice} twice. Keep one.")
    return snapshot


def parse(content: bytes | str, shape: type[T], name: str) -> T:
    """JSON that a person wrote. `name` is the file or the flag, for errors."""
    try:
        data = json.loads(content, parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise DwError(f"{name} is not valid JSON: {error}.") from None
    if shape is PriceFile and isinstance(data, dict) and "openrouter" not in data:
        bare = {
            key: data.pop(key) for key in list(data) if "/" in key
        }  # OpenRouter's ids may stand at the top
        data["openrouter"] = bare
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError:
        faults = describe_faults(data, shape).replace("a table", "an object").removeprefix("``: ")
        raise DwError(
            f"{name}: {faults[:_MOST_OF_AN_ERROR]}{' ...' * (len(faults) > _MOST_OF_AN_ERROR)}"
        ) from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = {key.strip(): value for key, value in pairs}
    if len(found) < len(pairs):
        raise ValueError(f"one object has `{_repeated(key.strip() for key, _ in pairs)}` twice")
    return found


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _past(name: str, moment: datetime) -> datetime:
    moment = moment.replace(microsecond=0)
    if moment.year < 2000 or moment > cache.utc_now():
        raise ValueError(f"`{name}` is {'too long ago' if moment.year < 2000 else 'in the future'}")
    return moment.astimezone(UTC)
