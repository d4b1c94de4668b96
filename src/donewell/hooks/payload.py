"""Reads a hook's payload and writes its answer."""

import sys

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from typing import Any


def read_payload() -> "dict[str, Any]":
    import json

    payload = json.loads(sys.stdin.buffer.read())
    if not isinstance(payload, dict):
        raise ValueError("the hook's payload is not a JSON object")
    return payload


def answer(reply: "dict[str, Any]") -> None:
    import json

    sys.stdout.write(json.dumps(reply) + "\n")


def load_installed_packages() -> None:
    """Undo `-S`, before importing anything that needs more than the standard library."""
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
