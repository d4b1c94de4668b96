"""Works out who pays for a call. Whatever is not known to be free of charge counts as paid."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import msgspec

from donewell.project.files import read_json

Kind = Literal["subscription", "local", "quota", "paid"]
GO = "opencode-go"

_KIND_BY_PROVIDER: dict[str, Kind] = {
    GO: "quota",
    **dict.fromkeys(("github-copilot", "openai-codex"), "subscription"),
    **dict.fromkeys(("ollama", "lmstudio", "lm-studio", "llama.cpp"), "local"),
}
_ALWAYS_PAID = ("opencode", "opencode-zen", "openrouter")
_DECLARED: dict[str | None, Kind] = {"subscription": "subscription", "local": "local"}
OWN_PROVIDER = {"claude": "anthropic", "codex": "openai"}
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
    if kind == "subscription" and (cause := next(_signs_of_payment(host, provider, environment), None)):
        return Billing("paid", account, f"{cause}, so {host} would charge for each token")
    return Billing(
        kind, account, f"a subscription to {account}" if kind == "subscription" else "a local model"
    )


def _signs_of_payment(host: str, provider: str | None, environment: Mapping[str, str]) -> Iterator[str]:
    for name in [provider] if provider else _PAYING_VARIABLES:
        yield from (f"{variable} is set" for variable in _set_in(environment, name))
    home = environment.get("HOME") or os.path.expanduser("~")
    if host == "claude":
        yield from _claude_signs(home, environment.get("CLAUDE_CONFIG_DIR"), environment.get("PWD"))
    elif host == "codex":
        yield from _codex_signs(environment.get("CODEX_HOME") or os.path.join(home, ".codex"))


def _set_in(variables: Mapping[str, object], provider: str) -> list[str]:
    names = _PAYING_VARIABLES.get(provider) or (f"{provider.upper().replace('-', '_')}_API_KEY",)
    return [name for name in names if str(variables.get(name) or "").lower() not in ("", "0", "false")]


def _claude_signs(home: str, config_dir: str | None, project: str | None) -> Iterator[str]:
    if _table(os.path.join(config_dir or home, ".claude.json")).get("primaryApiKey"):
        yield "Claude Code is logged in to a Console account"
    paths = [os.path.join(config_dir or os.path.join(home, ".claude"), "settings.json")]
    if project:
        paths += [os.path.join(project, ".claude", name) for name in ("settings.json", "settings.local.json")]
    for path in paths:
        settings = _table(path)
        if settings.get("apiKeyHelper"):
            yield f"{path} has an apiKeyHelper"
        if isinstance(settings.get("env"), dict):
            yield from (f"{path} sets {variable}" for variable in _set_in(settings["env"], "anthropic"))


def _codex_signs(folder: str) -> Iterator[str]:
    login = _table(os.path.join(folder, "auth.json"))
    if login.get("OPENAI_API_KEY") and login.get("auth_mode") != "chatgpt":
        yield "Codex is logged in with an API key"
    try:
        with open(os.path.join(folder, "config.toml"), encoding="utf-8-sig") as file:
            provider = tomllib.loads(file.read()).get("model_provider", "openai")
    except (OSError, ValueError):
        return
    if provider != "openai":
        yield f"Codex is set to the provider `{provider}`"


def _table(path: str) -> dict[str, Any]:
    found = read_json(path)
    return found if isinstance(found, dict) else {}
