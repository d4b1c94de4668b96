"""Which model a role gets on a host."""

import os
from collections.abc import Mapping

import msgspec

from donewell.models.billing import Billing, billing_for
from donewell.project.config import Config
from donewell.project.models_config import BAND_NAMED, BANDS, ROLE_BANDS, ModelSettings, RoleModel

# The makers' own small, everyday and large models. No score stands behind them.
SUBSCRIPTION_ALIASES = {
    "claude": {"light": "haiku", "medium": "sonnet", "high": "opus"},
    "codex": {"light": "gpt-6-luna", "medium": "gpt-6.2-sol", "high": "gpt-6.3-astra"},
}
_CLAUDE_BANDS = {model: band for band, model in SUBSCRIPTION_ALIASES["claude"].items()}
_CLASSES = [*BANDS, "above"]
_CLASS_BY_FAMILY = _CLAUDE_BANDS | {"fable": "above", "luna": "light", "sol": "medium", "astra": "high"}
# A role without a table of its own takes that of its nearest relative, and then `default`.
_RELATIVES = {
    "frontend": "implementer",
    "backend": "implementer",
    "locator": "explorer",
    "qa": "verifier",
    "writer": "summarizer",
    "designer": "ui-critic",
    "security-auditor": "reviewer",
}


class ModelChoice(msgspec.Struct, frozen=True):
    model: str | None  # as the host names it; None where only the effort is set
    effort: str | None
    billing: Billing
    why: str
    ranked: bool = False  # picked by its score, not named by the user or an alias


def model_for(
    config: Config, role: str, host: str, environment: Mapping[str, str] = os.environ
) -> ModelChoice | None:
    """The role's model and effort, or None to leave both to the host.

    `role` is one of the kit's roles, `planner`, or `default` for a step that has none. Choosing allows
    nothing: every call, with or without a choice, goes through `spending.Ledger`.
    """
    settings = config.models
    table = table_for(settings, role)
    model, why = _pick(settings, table, role, host)
    effort = table.effort
    if model and "#" in model:
        model, _, variant = model.partition("#")
        effort = effort or variant  # type: ignore[assignment]
    if model is None and effort is None:
        return None
    return ModelChoice(model, effort, billing_for(host, model, table.billing_mode, environment), why)


def table_for(settings: ModelSettings, role: str) -> RoleModel:
    names = (role, _RELATIVES.get(role, role), "default")
    return next((settings.roles[name] for name in names if name in settings.roles), RoleModel())


def _pick(settings: ModelSettings, table: RoleModel, role: str, host: str) -> tuple[str | None, str]:
    own = {BAND_NAMED[band]: model.strip() for band, model in dict(settings.aliases).get(host, {}).items()}  # type: ignore[call-overload]
    aliases = SUBSCRIPTION_ALIASES.get(host, {}) | own
    named = (table.model or table.model_key or "").strip()
    ceiling = _CLAUDE_BANDS.get(settings.ceiling or "", settings.ceiling)
    if _is_exact(named, host):
        size = _class_of(named, aliases)
        if size is None or not _is_above(size, ceiling):
            return named, "named in the config"
        band: str | None = size
    else:
        band = _band_wanted(named, table, role, ceiling)
    if band is None:
        return None, "the host's own model"
    lowered = _is_above(band, ceiling)
    band = ceiling if ceiling and lowered else band
    if band not in aliases:
        return None, f"the host's own model, since [models.aliases.{host}] has no `{band}`"
    return aliases[band], f"{host}'s {band} alias{', held to the ceiling' if lowered else ''}"


def _is_exact(named: str, host: str) -> bool:
    """Whether the name means one model on this host. A config is shared by people on different hosts."""
    if named in ("", "auto", "inherit", *BAND_NAMED):
        return False
    if host == "claude":
        return named.startswith("arn:") or not ("/" in named or named.startswith("gpt-"))
    if host == "codex":
        return not ("/" in named or named in _CLAUDE_BANDS or named.startswith("claude-"))
    return "/" in named or (host != "opencode" and named not in _CLAUDE_BANDS)


def _band_wanted(named: str, table: RoleModel, role: str, ceiling: str | None) -> str | None:
    if size := BAND_NAMED.get(named) or _class_of(named, {}):
        return "high" if size == "above" else size
    if table.band:
        return BAND_NAMED[table.band]
    # The host's own model may be its largest, so a ceiling cannot leave the choice to it.
    if named == "auto" or table.max_loss_points is not None or ceiling in ("light", "medium"):
        return ROLE_BANDS.get(role, "medium")
    return None


def _class_of(model: str, aliases: dict[str, str]) -> str | None:
    words = "".join(char if char.isalpha() else " " for char in model.lower()).split()
    by_alias = [band for band in BANDS if aliases.get(band) == model]
    return next(
        iter(by_alias or [_CLASS_BY_FAMILY[word] for word in words if word in _CLASS_BY_FAMILY]), None
    )


def _is_above(size: str, ceiling: str | None) -> bool:
    return ceiling is not None and _CLASSES.index(size) > _CLASSES.index(ceiling)
