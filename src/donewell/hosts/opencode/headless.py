"""OpenCode 1 and 2 without a person: `opencode run`."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from donewell.hosts.unattended.contract import Event, Invocation, Order, Reading, tokens_in
from donewell.hosts.unattended.logins import Login, LoginFile, LoginRows
from donewell.hosts.unattended.providers import addresses_of, key_names, provider_of
from donewell.hosts.unattended.settings import folder_of, only, read_settings, variables
from donewell.project.files import write_atomic, write_json

LOGIN = "opencode auth login"
_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE")
_DENIED = ("task", "subagent", "question", "webfetch", "websearch")


def invocation(order: Order) -> Invocation:
    theirs = folder_of("XDG_CONFIG_HOME", ".config") / "opencode"
    settings = read_settings(theirs / "opencode.json") | read_settings(theirs / "opencode.jsonc")
    model = order.model or settings.get("model") or _last_used()
    name = provider_of(model, "OpenCode")
    # Version 2 also reads its own spelling, `providers`.
    kept = {key: only(table, re.escape(name)) for key, table in only(settings, "providers?").items()}
    provider: dict[str, Any] = next((table[name] for table in kept.values() if table), {})
    denied = dict.fromkeys([*_DENIED, *([] if order.writes else ["edit"])], "deny")
    _write_config(order.folder / "config/opencode", kept | {"snapshot": False, "permission": denied})
    catalog = folder_of("XDG_CACHE_HOME", ".cache") / "opencode/models.json"
    own = {f"XDG_{kind.upper()}_HOME": str(order.folder / kind) for kind in ("config", "data", "state")}
    if catalog.is_file():  # it knows models that are newer than the program
        write_atomic(order.folder / "models.json", catalog.read_bytes())
        own["OPENCODE_MODELS_PATH"] = str(order.folder / "models.json")
    if is_second := _is_version_2(order.program):
        flags = ["--standalone", f"--model={model}" + (f"#{order.effort}" if order.effort else "")]
    else:
        flags = ["--pure", f"--model={model}", *([f"--variant={order.effort}"] if order.effort else [])]
    return Invocation(
        arguments=[order.program, "run", "--format=json", "--title=dw", "--auto", *flags],
        variables=variables(key_names(name, provider))
        | own
        | {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHED_OFF},
        addresses=addresses_of(
            name, (provider.get("options") or provider.get("settings") or {}).get("baseURL")
        ),
        logins=_logins(order.folder / "data/opencode", name, is_second),
    )


def read(reading: Reading, event: Event) -> None:
    part = event.get("part", {})
    if event["type"] == "step_start":
        reading.reply, reading.is_finished = "", False
    elif event["type"] == "text":
        reading.reply = f"{reading.reply}\n{part['text']}".strip()
    elif event["type"] == "tool_use":
        reading.uses(part["tool"], part["state"].get("input", {}))
    elif event["type"] == "step_finish":
        usage = part["tokens"] | part["tokens"]["cache"]
        usage["output"] += usage.get("reasoning", 0)
        reading.add_turn(tokens_in(usage, "input", "output", "read", "write"), part.get("cost"))
        reading.is_finished = part["reason"] != "tool-calls"  # it exits with 0 there too, on a denied tool
    elif event["type"] == "error":
        error = event["error"].get("data") or event["error"]
        reading.error = error.get("message") or str(event["error"])
        reading.status = error.get("statusCode") or error.get("status")


def _last_used() -> str | None:
    recent = read_settings(folder_of("XDG_STATE_HOME", ".local/state") / "opencode/model.json").get("recent")
    return f"{recent[0].get('providerID')}/{recent[0].get('modelID')}" if recent else None


def _write_config(folder: Path, config: dict[str, Any]) -> None:
    write_json(folder / "opencode.json", config)
    # Without these, version 1 fetches this package first, and waits long for it.
    wanted = {"dependencies": {"@opencode-ai/plugin": "*"}}
    write_json(folder / "package.json", wanted)
    write_json(folder / "package-lock.json", {"packages": {"": wanted}})
    (folder / "node_modules").mkdir()


def _logins(ours: Path, provider: str, is_second: bool) -> list[Login]:
    theirs = folder_of("XDG_DATA_HOME", ".local/share") / "opencode"
    part = only(read_settings(theirs / "auth.json"), re.escape(provider))
    logins: list[Login] = [LoginFile(theirs / "auth.json", ours / "auth.json", part)]
    if is_second:
        owner = ("integration_id", provider)
        logins.append(LoginRows(theirs / "opencode.db", ours / "opencode.db", "credential", "value", owner))
    return logins


@cache
def _is_version_2(program: str) -> bool:
    done = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    found = re.search(r"(\d+)\.\d+\.\d+", done.stdout)
    return bool(found and int(found[1]) >= 2)
