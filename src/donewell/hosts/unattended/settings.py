"""Reads a host's own settings, to pass on only the part that is about the model."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from donewell.project.errors import DwError

_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def folder_of(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual)


def read_settings(path: Path) -> dict[str, Any]:
    """TOML, YAML, or JSON with comments. An absent file is empty."""
    if not path.is_file():
        return {}
    try:
        found = _parse(path.read_text(encoding="utf-8-sig"), path.suffix)
    except ValueError as error:
        raise DwError(f"{path} cannot be read ({type(error).__name__}). Repair it, then go on.") from None
    return found if isinstance(found, dict) else {}


def only(settings: dict[str, Any], names: str) -> dict[str, Any]:
    """The keys that match a pattern."""
    return {key: value for key, value in settings.items() if re.fullmatch(names, key)}


def variables(names: str) -> dict[str, str]:
    return only(dict(os.environ), names)


def _parse(text: str, suffix: str) -> object:
    if suffix == ".toml":
        return tomllib.loads(text)
    if suffix in (".yml", ".yaml"):
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return YAML(typ="safe", pure=True).load(text)
        except YAMLError as error:
            raise ValueError from error
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "", text)
    return json.loads(text.strip() or "{}")
