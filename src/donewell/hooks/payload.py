"""Reads a hook's payload and writes its answer."""

import sys

from donewell.guard.host import current_host

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any


def read_payload() -> "dict[str, Any]":
    payload = _decoded(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff").strip())
    if not isinstance(payload, dict):
        raise ValueError("the hook's payload is not a JSON object")
    if current_host() != "claude":
        from donewell.hooks.subagents import agent_type_in

        payload["agent_type"] = agent_type_in(payload)
    return payload


def answer(reply: "dict[str, Any]") -> None:
    text = _encoded(reply)
    if "dw:" in text and (host := current_host()) != "claude":
        from donewell.guard.host_words import in_words_of

        text = in_words_of(host, text)
    sys.stdout.write(text + "\n")


def load_installed_packages() -> None:
    """Undo `-S`, before importing anything that needs more than the standard library."""
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()


# Importing `json` brings in `re`, and would add half to a hook's cost. Its C core does the same work alone.
class _DecoderSettings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def _decoded(text: str) -> object:
    try:
        import _json

        value, end = _json.make_scanner(_DecoderSettings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # that core is private, and cannot word an error by itself
        pass
    import json

    return json.loads(text)


def _encoded(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_encoded(key)}: {_encoded(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and value.isascii() and value.replace("\n", "").isprintable():
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    import json

    return json.dumps(value)
