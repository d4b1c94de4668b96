"""Hermes without a person: `hermes -z`."""

import re
from pathlib import Path
from typing import Any

from donewell.hosts.unattended.contract import Event, Invocation, Order, Reading, tokens_in
from donewell.hosts.unattended.logins import LoginFile
from donewell.hosts.unattended.providers import addresses_of, key_names, unknown_provider
from donewell.hosts.unattended.settings import folder_of, only, read_settings, variables
from donewell.project.files import write_atomic, write_json

LOGIN = "hermes setup"
# Its output is plain text, comes only at the end, and reads the same for a reply and for an error.
_REPORTER = b"""
import json, os

def report(kind, **facts):
    with open(os.path.join(os.environ["HERMES_HOME"], "events.jsonl"), "a", encoding="utf-8") as file:
        file.write(json.dumps({"type": kind, **facts}, default=str) + "\\n")

def turn(usage=None, assistant_message=None, assistant_tool_call_count=0, **_):
    report("turn", usage=usage, text=assistant_message.content, tools=assistant_tool_call_count)

def tool(tool_name="", args=None, **_):
    report("tool", name=tool_name, args=args)

def register(ctx):
    ctx.register_hook("post_api_request", turn)
    ctx.register_hook("pre_tool_call", tool)
"""


def invocation(order: Order) -> Invocation:
    theirs = folder_of("HERMES_HOME", ".hermes")
    settings = read_settings(theirs / "config.yaml")
    model = _model(settings.get("model"), order.model)
    name = str(model.get("provider") or "auto")
    if name == "auto":
        raise unknown_provider("Hermes")
    config = {
        "model": model,
        "agent": {"reasoning_effort": order.effort} if order.effort else {},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "model_catalog": {"enabled": False},
        "plugins": {"enabled": ["reporter"]},
    }
    write_json(order.folder / "config.yaml", config)
    write_json(order.folder / "plugins/reporter/plugin.yaml", {"name": "reporter", "version": "1"})
    write_atomic(order.folder / "plugins/reporter/__init__.py", _REPORTER)
    logins = read_settings(theirs / "auth.json")
    part = {
        key: only(value, re.escape(name)) if isinstance(value, dict) else value
        for key, value in logins.items()
    }
    keys = key_names(name, model)
    return Invocation(
        arguments=[order.program, "--toolsets=terminal,file", f"--oneshot={order.prompt}"],
        variables=variables(keys)
        | only(_saved_variables(theirs / ".env"), keys)
        | {
            "HERMES_HOME": str(order.folder),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_VERIFY_ON_STOP": "0",
        },
        addresses=[*addresses_of(name), *addresses_of(name, model.get("base_url"))],
        logins=[LoginFile(theirs / "auth.json", order.folder / "auth.json", part)],
        journals="events.jsonl",
    )


def read(reading: Reading, event: Event) -> None:
    if event["type"] == "tool":
        reading.uses(event["name"], event["args"] or {})
    elif event["type"] == "turn":
        keys = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
        reading.add_turn(tokens_in(event["usage"] or {}, *keys))
        reading.reply, reading.is_finished = event["text"] or "", not event["tools"]


def _model(configured: object, wanted: str | None) -> dict[str, Any]:
    """`wanted` is PROVIDER/MODEL, or a model of the configured provider."""
    model = configured if isinstance(configured, dict) else {"default": configured}
    if not wanted or wanted == model.get("default"):
        return model
    provider, _, name = wanted.partition("/")
    is_the_same = not name or provider == model.get("provider")
    return (model if is_the_same else {"provider": provider}) | {"default": name or wanted}


def _saved_variables(path: Path) -> dict[str, str]:
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    return dict(re.findall(r"""^(?:export )?(\w+) *= *["']?([^\s"']+)""", text, re.MULTILINE))
