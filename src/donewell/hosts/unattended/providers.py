"""Where each model provider is, and which variables hold its key."""

import json
import re
from typing import Any

from donewell.project.errors import DwError

_OPENAI = "api.openai.com chatgpt.com auth.openai.com"
# name: its addresses, those for renewing a login included; and a pattern for its variables
_PROVIDERS = {
    "anthropic": ("api.anthropic.com platform.claude.com console.anthropic.com", r"ANTHROPIC_\w+"),
    **dict.fromkeys(("openai", "openai-api"), (_OPENAI, r"OPENAI_\w+")),
    "openai-codex": (_OPENAI, ""),
    **dict.fromkeys(("opencode", "opencode-zen", "opencode-go"), ("opencode.ai", r"OPENCODE_\w*API_KEY")),
    **dict.fromkeys(
        ("google", "gemini"), ("generativelanguage.googleapis.com", r"(GEMINI|GOOGLE)_\w*API_KEY")
    ),
    **dict.fromkeys(("github-copilot", "copilot"), ("*.githubcopilot.com", "COPILOT_GITHUB_TOKEN")),
    **dict.fromkeys(("lmstudio", "lm-studio"), ("127.0.0.1:1234", "")),
    "ollama": ("127.0.0.1:11434", ""),
    "llama.cpp": ("127.0.0.1:8080", ""),
    "openrouter": ("openrouter.ai", ""),
    "nous": ("inference-api.nousresearch.com portal.nousresearch.com", ""),
    "deepseek": ("api.deepseek.com", ""),
    "groq": ("api.groq.com", ""),
    "minimax": ("api.minimax.io", ""),
    "mistral": ("api.mistral.ai", ""),
    "xai": ("api.x.ai", ""),
    "zai": ("api.z.ai", ""),
}


def provider_of(model: object, host: str) -> str:
    if not isinstance(model, str) or "/" not in model:
        raise unknown_provider(host)
    return model.partition("/")[0]


def unknown_provider(host: str) -> DwError:
    return DwError(f"it is not known which provider {host} would use. Pass --model PROVIDER/MODEL.")


def addresses_of(provider: str, base_url: object = None) -> list[str]:
    """None for a provider that is not known. The person then lists its address."""
    if isinstance(base_url, str) and re.match(r"https?://", base_url):
        return [base_url]
    return _PROVIDERS.get(provider, ("", ""))[0].split()


def key_names(provider: str, settings: Any = None) -> str:
    """A pattern for the provider's variables, and for those that its own settings name."""
    named = re.findall(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b", json.dumps(settings, default=str))
    usual = re.sub(r"\W", "_", provider).upper() + "_API_KEY"
    return "|".join(filter(None, [_PROVIDERS.get(provider, ("", ""))[1], usual, *named]))
