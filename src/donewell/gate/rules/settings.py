"""Reads a settings file of any common format as one flat table, so that two versions can be compared."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator

from donewell.gate.syntax import nodes, read_syntax
from donewell.gate.syntax.nodes import field, parts, text

Key = tuple[str, ...]
Settings = dict[Key, list[str]]
_MOST_VALUES = 20_000  # YAML aliases can make a small file describe an endless tree
_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


def read_settings(path: str, content: str) -> Settings | None:
    """Each value is a list of lower-case words. None for a malformed file, which its tool reports."""
    data = load(path, content)
    if data is None:
        return None
    settings: Settings = {}
    for key, value in flatten(data):
        if key:
            settings.setdefault(key, []).append(str(value).lower())
    return settings


def load(path: str, content: str) -> object | None:
    if not content.strip():
        return {}
    try:
        if path.endswith(".toml"):
            return tomllib.loads(content)
        if path.endswith((".json", ".jsonc", ".eslintrc")):
            data: object = json.loads(_JSON_EXTRAS.sub(lambda found: found[1] or "", content))
            return data
        if path.endswith((".yml", ".yaml")):
            return _load_yaml(content)
        if path.endswith("ignore"):
            return {"ignore": [line for line in content.split("\n") if line.strip() and line[0] not in "#!"]}
        return _load_script(path, content) if re.search(r"\.[cm]?[jt]s$", path) else _load_ini(content)
    except (ValueError, configparser.Error, RecursionError):
        return None


def flatten(data: object) -> Iterator[tuple[Key, object]]:
    pending: list[tuple[Key, object]] = [((), data)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [((*key, str(name)), inner) for name, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, inner) for inner in reversed(value)] or [(key, "")]
        else:
            yield key, value


def line_naming(word: str, content: str) -> int:
    return content.count("\n", 0, max(content.lower().find(word.lower()), 0)) + 1


def _load_yaml(content: str) -> object | None:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        data: object = YAML(typ="base", pure=True).load(content)
    except YAMLError:
        return None
    return data


def _load_ini(content: str) -> object:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(content)
    return {
        section: {name: re.findall(r"[^,\s]+", value) for name, value in parser[section].items()}
        for section in parser.sections()
    }


def _load_script(path: str, content: str) -> object:
    """The literal values in a JavaScript config, under the keys of the objects around them."""
    file = read_syntax(path, content)
    entries = []
    for pair in nodes.find(file.root if file else None, {"pair"}):
        value = field(pair, "value")
        given = parts(value) if value and value.type == "array" else [value]
        data: object = [
            nodes.value_of(node).removeprefix('"') for node in given if node and nodes.is_literal(node)
        ]
        if data:
            for outer in (pair, *nodes.ancestors(pair)):
                data = {text(field(outer, "key")).strip("'\""): data} if outer.type == "pair" else data
            entries.append(data)
    return entries
