"""Codex without a person: `codex exec`."""

import tomlkit
from msgspec.structs import replace

from donewell.hosts.unattended.contract import Event, Invocation, Order, Reading, tokens_in
from donewell.hosts.unattended.logins import LoginFile
from donewell.hosts.unattended.providers import addresses_of, key_names
from donewell.hosts.unattended.settings import folder_of, only, read_settings, variables
from donewell.project.models_config import Tokens

LOGIN = "codex login"
_KEPT = r"model|model_provider|model_(reasoning_\w+|context_window)|\w+_base_url|service_tier"
_UNATTENDED = {
    "approval_policy": "never",
    "web_search": "disabled",
    "check_for_update_on_startup": False,
    "allow_login_shell": False,  # which would reset PATH
    "analytics": {"enabled": False},
    "features": {"multi_agent": False, "plugins": False, "apps": False},
}


def invocation(order: Order) -> Invocation:
    theirs = folder_of("CODEX_HOME", ".codex")
    settings = read_settings(theirs / "config.toml")
    name = settings.get("model_provider", "openai")
    provider = settings.get("model_providers", {}).get(name, {})
    config = only(settings, _KEPT) | _UNATTENDED | ({"model_providers": {name: provider}} if provider else {})
    config |= {"model_reasoning_effort": order.effort} if order.effort else {}
    (order.folder / "config.toml").write_text(tomlkit.dumps(config), encoding="utf-8")
    login = (
        read_settings(theirs / "auth.json")
        if name == "openai" or provider.get("requires_openai_auth")
        else {}
    )
    # Its own sandbox cannot start inside ours.
    mode = "danger-full-access" if order.is_sandboxed else "workspace-write" if order.writes else "read-only"
    return Invocation(
        arguments=[
            *(order.program, "exec", "--json", "--skip-git-repo-check", f"--sandbox={mode}"),
            *([f"--model={order.model}"] if order.model else []),
            "-",
        ],
        variables=variables(f"CODEX_API_KEY|{key_names(name, provider)}") | {"CODEX_HOME": str(order.folder)},
        addresses=addresses_of(name, provider.get("base_url") or settings.get("openai_base_url")),
        logins=[LoginFile(theirs / "auth.json", order.folder / "auth.json", login)],
        journals="sessions/**/*.jsonl",  # its output has no usage before the end, nor after a failure
    )


def read(reading: Reading, event: Event) -> None:
    item, payload = event.get("item", {}), event.get("payload", {})
    if payload.get("type") == "token_count" and payload.get("info"):
        total = str(payload["info"]["total_token_usage"])
        if total not in reading.counted and not reading.is_finished:
            reading.counted.add(total)
            reading.add_turn(_tokens(payload["info"]["last_token_usage"]))
    elif item.get("type") == "agent_message":
        reading.reply = item["text"]
    elif item.get("type") == "command_execution":
        reading.uses("shell", item)
    elif item.get("type") == "file_change":
        reading.uses("edit", item["changes"][0])
    elif event["type"] == "turn.completed":
        reading.set_total(_tokens(event["usage"]))
        reading.is_finished = True
    elif event["type"] == "turn.failed":
        reading.error = event["error"]["message"]


def _tokens(usage: Event) -> Tokens:
    """Its input includes what the cache served."""
    found = tokens_in(
        usage, "input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"
    )
    return replace(found, input=max(0, found.input - found.cache_read - found.cache_write))
