"""Codex skips, without a word, each hook whose hash its `config.toml` does not hold."""

import json
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from donewell.hosts.codex import hook_table
from donewell.hosts.contract import Diagnosis
from donewell.hosts.placement import folder_for, rewrite
from donewell.project.errors import DwError

_SECONDS = 60


def grant(folder: Path, project: Path) -> None:
    """Trust the hooks that this installation has just written, and no others."""
    hooks = [hook for hook in _listed(folder, project) or [] if hook["command"] in hook_table.commands()]
    _save(_states() | {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks})


def follow(folder: Path, moves: hook_table.Moves) -> None:
    """Drop the trust in groups that are gone, and keep it for the user's groups that moved up."""
    states = {}
    places = {(re.sub(r"\B([A-Z])", r"_\1", event).lower(), str(at)): to for (event, at), to in moves.items()}
    for key, state in _states().items():
        file, event, position, entry = ["", "", "", *key.rsplit(":", 3)][-4:]
        if not _is_table_of(folder, file) or (event, position) not in places:
            states[key] = state
        elif (to := places[event, position]) is not None:
            states[f"{file}:{event}:{to}:{entry}"] = state
    _save(states)


def diagnose(folder: Path, project: Path, repair: str) -> Diagnosis:
    if not shutil.which("codex"):
        message = "`codex` is not on PATH, so nothing shows that it trusts the hooks"
        return Diagnosis("loading", "notice", message, "Type /hooks in Codex, and trust Donewell's.")
    hooks = _listed(folder, project)
    if hooks is None:
        return Diagnosis(
            "loading", "problem", "`codex app-server` lists no hooks", "See that `codex` starts."
        )
    if not hooks:
        fix = f"Codex must trust this project, and `features.hooks` must not be false. {repair}"
        return Diagnosis("loading", "problem", f"Codex does not load {folder / hook_table.NAME}", fix)
    running = sum(hook["enabled"] and hook["trustStatus"] in ("trusted", "managed") for hook in hooks)
    if running < hook_table.COUNT:
        message = f"Codex skips {hook_table.COUNT - running} of the hooks as untrusted, disabled or missing"
        return Diagnosis("loading", "problem", message, repair)
    return Diagnosis("loading", "ok", "Codex lists each hook as trusted and enabled")


def read_config() -> Any:
    import tomlkit

    path = _config_path()
    try:
        return tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise DwError(f"{path} cannot be parsed: {error}. Repair it, then try again.") from None


def _config_path() -> Path:
    return folder_for("codex", None) / "config.toml"


def _states() -> dict[str, Any]:
    return dict(read_config().unwrap().get("hooks", {}).get("state", {}))


def _save(states: dict[str, Any]) -> None:
    import tomlkit

    if states == (before := _states()):
        return
    config = read_config()
    hooks = config.setdefault("hooks", tomlkit.table(is_super_table=True))
    table = hooks.setdefault("state", tomlkit.table(is_super_table=True))
    for key in before.keys() - states.keys():
        del table[key]
    table.update({key: state for key, state in states.items() if before.get(key) != state})
    if not config["hooks"].get("state"):
        config["hooks"].pop("state", None)
    if not config.get("hooks"):
        config.pop("hooks", None)
    rewrite(_config_path(), re.sub(r"(\r?\n)+\Z", r"\1", tomlkit.dumps(config)))


def _is_table_of(folder: Path, file: str) -> bool:
    return Path(file).resolve() == (folder / hook_table.NAME).resolve()


def _listed(folder: Path, project: Path) -> list[dict[str, Any]] | None:
    """Our hooks as Codex itself sees them, or None if it does not answer."""
    if not (program := shutil.which("codex")):
        return None
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "donewell", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project)]}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program, "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as server:
        assert server.stdin and server.stdout
        timer = threading.Timer(_SECONDS, server.terminate)
        timer.start()
        try:
            for request in requests:
                server.stdin.write(json.dumps(request).encode() + b"\n")
                server.stdin.flush()
                reply = next(row for row in map(json.loads, server.stdout) if row.get("id") == request["id"])
            hooks = [hook for hook in reply["result"]["data"][0]["hooks"] if hook.get("command")]
        except (OSError, ValueError, LookupError, StopIteration):
            return None
        finally:
            timer.cancel()
            with suppress(OSError):
                server.stdin.close()
            server.terminate()
    return [h for h in hooks if hook_table.is_ours(h["command"]) and _is_table_of(folder, h["sourcePath"])]
