"""Works out who pays for a call. Whatever is not known to be free of charge counts as paid."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import msgspec

from donewell.project.files import read_json
from donewell.project.role_models import OWN_PROVIDER

Kind = Literal["subscription", "local", "quota", "paid"]
GO = "opencode-go"

_KIND_BY_PROVIDER: dict[str, Kind] = {
    GO: "quota",
    **dict.fromkeys(("github-copilot", "openai-codex"), "subscription"),
    **dict.fromkeys(("ollama", "lmstudio", "lm-studio", "llama.cpp"), "local"),
}
_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")
_ALWAYS_PAID = ("opencode", "opencode-zen", "openrouter")
_DECLARED: dict[str | None, Kind] = {"subscription": "subscription", "local": "local"}
_PAYING_VARIABLES = {
    "anthropic": (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_PROFILE",
        "ANTHROPIC_FEDERATION_RULE_ID",
        "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
        *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "GATEWAY")),
        *(f"CLAUDE_CODE_USE_ANTHROPIC_{cloud}" for cloud in ("AWS", "GOOGLE_CLOUD")),
    ),
    "openai": ("OPENAI_API_KEY", "CODEX_API_KEY"),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    **{name: (f"{name.upper()}_API_KEY",) for name in ("openrouter", "opencode", "xai", "deepseek")},
    **{name: (f"{name.upper()}_API_KEY",) for name in ("mistral", "groq", "zai", "moonshot", "minimax")},
}


class Billing(msgspec.Struct, frozen=True):
    kind: Kind
    account: str  # the provider, or the host's name where the provider is its own secret
    why: str


def kind_of(provider: str) -> Kind:
    return _KIND_BY_PROVIDER.get(provider, "paid")


def billing_for(
    host: str, model: str | None, declared: str | None, environment: Mapping[str, str]
) -> Billing:
    """`declared` is the role's `billing_mode`. `environment` is the one in which the host will run."""
    provider = OWN_PROVIDER.get(host) or (model.partition("/")[0] if model and "/" in model else None)
    account = provider or host
    if provider == GO:
        return Billing("quota", GO, "Go's allowance")
    if declared in (None, "claude_subscription"):
        kind = "subscription" if host in OWN_PROVIDER else kind_of(account)
    else:
        kind = _DECLARED.get(declared, "paid")
    if kind == "paid" or provider in _ALWAYS_PAID:
        return Billing("paid", account, f"{account} is not known to be a subscription")
    is_served_here = kind == "local" and _is_redirected(host, environment)
    if not is_served_here and (cause := next(_signs_of_payment(host, provider, environment), None)):
        return Billing("paid", account, f"{cause}, so {host} would charge for each token")
    return Billing(kind, account, "a local model" if kind == "local" else f"a subscription to {account}")


def _is_redirected(host: str, environment: Mapping[str, str]) -> bool:
    """Claude Code and Codex want a key even for a model on this machine."""
    if host == "codex":
        return _codex_provider(environment) != "openai"
    return host == "claude" and bool(_LOOPBACK.match(environment.get("ANTHROPIC_BASE_URL", "")))


def _signs_of_payment(host: str, provider: str | None, environment: Mapping[str, str]) -> Iterator[str]:
    providers = [provider] if provider else list(_PAYING_VARIABLES)
    for name in providers:
        yield from (f"{variable} is set" for variable in _set_in(environment, name))
    if host == "claude":
        yield from _claude_signs(environment)
    elif host == "codex":
        login = _table(_folder(environment, "CODEX_HOME", ".codex"), "auth.json")
        if login.get("OPENAI_API_KEY") and login.get("auth_mode") != "chatgpt":
            yield "Codex is logged in with an API key"
        if (name := _codex_provider(environment)) != "openai":
            yield f"Codex is set to the provider `{name}`"
    elif host == "opencode":
        logins = _table(_folder(environment, "XDG_DATA_HOME", ".local/share"), "opencode/auth.json")
        for name in _PAYING_VARIABLES.keys() & providers:
            if isinstance(logins.get(name), dict) and logins[name].get("type") == "api":
                yield f"OpenCode is logged in to {name} with an API key"


def _set_in(variables: Mapping[str, object], provider: str) -> list[str]:
    names = _PAYING_VARIABLES.get(provider) or (f"{provider.upper().replace('-', '_')}_API_KEY",)
    return [name for name in names if str(variables.get(name) or "").lower() not in ("", "0", "false")]


def _claude_signs(environment: Mapping[str, str]) -> Iterator[str]:
    if _table(_folder(environment, "CLAUDE_CONFIG_DIR", ""), ".claude.json").get("primaryApiKey"):
        yield "Claude Code is logged in to a Console account"
    places = [(_folder(environment, "CLAUDE_CONFIG_DIR", ".claude"), "settings.json")]
    if project := environment.get("PWD"):
        places += [(project, ".claude/settings.json"), (project, ".claude/settings.local.json")]
    for place in places:
        path, settings = os.path.join(*place), _table(*place)
        if settings.get("apiKeyHelper"):
            yield f"{path} has an apiKeyHelper"
        if isinstance(settings.get("env"), dict):
            yield from (f"{path} sets {variable}" for variable in _set_in(settings["env"], "anthropic"))


def _codex_provider(environment: Mapping[str, str]) -> str:
    path = os.path.join(_folder(environment, "CODEX_HOME", ".codex"), "config.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            return str(tomllib.loads(file.read()).get("model_provider", "openai"))
    except (OSError, ValueError):
        return "openai"


def _folder(environment: Mapping[str, str], variable: str, in_home: str) -> str:
    return environment.get(variable) or os.path.join(
        environment.get("HOME") or os.path.expanduser("~"), in_home
    )


def _table(folder: str, name: str) -> dict[str, Any]:
    found = read_json(os.path.join(folder, name))
    return found if isinstance(found, dict) else {}
