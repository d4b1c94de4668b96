"""What the config alone says of a role's model: names, aliases and the ceiling."""

import re

import msgspec

from donewell.project.errors import DwError
from donewell.project.models_config import (
    BAND_NAMED,
    BANDS,
    PRICED_TOOLS,
    ROLE_BANDS,
    ModelSettings,
    RoleModel,
    Tokens,
)

OWN_PROVIDER = {"claude": "anthropic", "codex": "openai"}
# The makers' own small, everyday and large models. No score stands behind them.
SUBSCRIPTION_ALIASES = {
    "claude": {"light": "haiku", "medium": "sonnet", "high": "opus"},
    "codex": {"light": "gpt-6-luna", "medium": "gpt-6.2-sol", "high": "gpt-6.3-astra"},
}
_USUAL_CALL = Tokens(input=100_000, output=10_000)
_CLAUDE_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_SIZES = [*BANDS, "above"]
_CLAUDE_SIZES = {model: band for band, model in SUBSCRIPTION_ALIASES["claude"].items()} | {"fable": "above"}
_SIZE_BY_FAMILY = _CLAUDE_SIZES | {"opusplan": "high", "luna": "light", "sol": "medium", "astra": "high"}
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


class Pick(msgspec.Struct, frozen=True):
    """What the config alone says. With a `band` and no model, the router is to pick."""

    model: str | None
    why: str
    band: str | None = None


def pick(settings: ModelSettings, role: str, host: str) -> Pick:
    table, ceiling = table_for(settings, role), _ceiling(settings)
    own = {
        BAND_NAMED[band]: model.strip()
        for name, models in settings.aliases.items()
        for band, model in models.items()
        if name == host
    }
    aliases = SUBSCRIPTION_ALIASES.get(host, {}) | own
    named = table.named.removeprefix(f"{OWN_PROVIDER[host]}/") if host in OWN_PROVIDER else table.named
    size, is_exact = _size_of(named, aliases), _is_exact(named, host)
    if is_exact and not (size and _is_above(size, ceiling)):
        return Pick(named, "named in the config")
    is_wanted = size or table.band or named == "auto" or table.max_loss_points is not None
    # The host's own model may be its largest, so a ceiling cannot leave the choice to it.
    if not is_wanted and ceiling not in ("light", "medium"):
        return Pick(None, "left to the host")
    wanted = size or _band_asked(table, role)
    is_lowered = _is_above(wanted, ceiling)
    band = ceiling if ceiling and is_lowered else wanted.replace("above", "high")
    if band in aliases:
        return Pick(aliases[band], f"the {band} alias{', held to the ceiling' if is_lowered else ''}")
    if host in PRICED_TOOLS and settings.providers:
        return Pick(None, "routed", band)
    lack = f"[models.aliases.{host}] has no `{band}`"
    if is_exact:
        raise DwError(f"the {role}'s model, {named}, is above the ceiling, and {lack}. Add one.")
    return Pick(None, f"left to the host: {lack}")


def table_for(settings: ModelSettings, role: str) -> RoleModel:
    names = (role, _RELATIVES.get(role, role), "default")
    return next((settings.roles[name] for name in names if name in settings.roles), RoleModel())


def band_for(settings: ModelSettings, role: str) -> str:
    band, ceiling = _band_asked(table_for(settings, role), role), _ceiling(settings)
    return ceiling if ceiling and _is_above(band, ceiling) else band


def tokens_for(settings: ModelSettings, role: str) -> Tokens:
    return table_for(settings, role).tokens or settings.tokens or _USUAL_CALL


def for_subagent(settings: ModelSettings, role: str, host: str) -> dict[str, str]:
    """The `model` and `effort` that an installed role is given, where there are any. It is never routed."""
    try:
        model, _, variant = (pick(settings, role, host).model or "").partition("#")
    except DwError:
        return {}  # `dw models roles` reports it
    effort = table_for(settings, role).effort or variant
    if host == "claude":  # its Agent tool takes a family, not an id
        model = next((family for family in _CLAUDE_SIZES if family in model), "")
        effort = effort if effort in _CLAUDE_EFFORTS else ""
    return {name: value for name, value in (("model", model), ("effort", effort)) if value}


def _is_exact(named: str, host: str) -> bool:
    """Whether the name means one model on this host. A config is shared by people on different hosts."""
    if named in ("", "auto", "inherit", *BAND_NAMED):
        return False
    if host == "claude":
        return named.startswith("arn:") or not ("/" in named or named.startswith("gpt-"))
    if host == "codex":
        return not ("/" in named or named in _CLAUDE_SIZES or named.startswith("claude-"))
    return "/" in named or (host != "opencode" and named not in _CLAUDE_SIZES)


def _band_asked(table: RoleModel, role: str) -> str:
    return BAND_NAMED.get(table.named) or BAND_NAMED.get(table.band or "") or ROLE_BANDS.get(role, "medium")


def _ceiling(settings: ModelSettings) -> str | None:
    return _CLAUDE_SIZES.get(settings.ceiling or "", settings.ceiling)


def _size_of(named: str, aliases: dict[str, str]) -> str | None:
    sizes = [band for band in BANDS if aliases.get(band) == named]
    sizes += [
        _SIZE_BY_FAMILY[word] for word in re.findall(r"[a-z]+", named.lower()) if word in _SIZE_BY_FAMILY
    ]
    return BAND_NAMED.get(named) or next(iter(sizes), None)


def _is_above(size: str, ceiling: str | None) -> bool:
    return ceiling is not None and _SIZES.index(size) > _SIZES.index(ceiling)
