"""What every command's output has in common."""

import json

import msgspec


def print_json(value: object) -> None:
    # The standard encoder escapes file names that are not valid text; msgspec's refuses them.
    print(json.dumps(msgspec.to_builtins(value), indent=2))
