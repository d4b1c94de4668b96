"""Reads and writes front matter.

Importing the YAML library costs a quarter of a command's budget, so it gets only the entries that
are more than `key: value` or `key: [a, b]`.
"""

import json
import re
from typing import Any

import msgspec

from donewell.documents.model import Fault

_KEY = re.compile(r"([\w-]+) ?:(?:\s+|$)")
_SIMPLE = re.compile(r"""\[TODO:.*|[^"'\[{|>&*!#].*|""")
_SIMPLE_LIST = re.compile(r"\[([\w ,./-]*)\]")
_SIMPLE_QUOTE = re.compile(r'"([^"\\]*)"')


class Front(msgspec.Struct):
    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    faults: list[Fault] = []
    end: int = 0  # the line of the closing `---`


def read_front(lines: list[str]) -> Front:
    start = next((index for index, line in enumerate(lines) if line), 0)
    if lines[start].strip() != "---":
        return Front()
    end = next((i for i in range(start + 1, len(lines)) if lines[i].strip() in ("---", "...")), None)
    if end is None:
        return Front(faults=[Fault(start + 1, "The front matter is never closed.", "End it with `---`.")])
    front = Front(end=end + 1)
    filled = [i for i in range(start + 1, end) if lines[i] and not lines[i].startswith("#")]
    openers = [i for i in filled if i == filled[0] or lines[i][0] not in " \t-]}"]
    for first, after in zip(openers, [*openers[1:], end], strict=False):
        try:
            entry = _entry("\n".join(lines[first:after]).rstrip())
        except ValueError as error:
            message = f"The front matter is not valid YAML: {error}."
            front.faults.append(Fault(first + 1, message, "Write `key: value`, and quote the value."))
            continue
        for name, value in entry.items():
            key = name.lower()
            if key in front.values:
                front.faults.append(Fault(first + 1, f"The front matter sets `{key}` twice.", "Keep one."))
            front.values[key], front.lines[key] = value, first + 1
    return front


def yaml_value(value: str | list[str]) -> str:
    """The value as front matter spells it, on one line."""
    if isinstance(value, list):
        return f"[{', '.join(json.dumps(part, ensure_ascii=False) for part in value)}]"
    return value if re.fullmatch(r"\w([\w ./-]*[\w/])?", value) else json.dumps(value, ensure_ascii=False)


def _entry(text: str) -> dict[str, Any]:
    if "\n" not in text and (key := _KEY.match(text)):
        value = text[key.end() :]
        if _SIMPLE.fullmatch(value):
            return {key[1]: re.split(r"\s#", value)[0].rstrip()}
        if quoted := _SIMPLE_QUOTE.fullmatch(value):
            return {key[1]: quoted[1]}
        if listed := _SIMPLE_LIST.fullmatch(value):
            return {key[1]: [part.strip() for part in listed[1].split(",") if part.strip()]}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        entry = YAML(typ="base", pure=True).load(text)
    except (YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or "it cannot be read") from None
    if not isinstance(entry, dict) or not all(isinstance(key, str) for key in entry):
        raise ValueError("this line has no key")
    return entry
