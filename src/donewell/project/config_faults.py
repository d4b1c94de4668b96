"""Names every fault in a table by its full key. msgspec reports one, and hides the keys of mappings."""

import difflib
import typing
from collections.abc import Iterator

import msgspec

_TOML_WORDS = {
    "`str`": "text in quotes",
    "`object`": "a table",
    "`array`": "a list",
    "`int`": "a whole number",
}
_TOML_WORDS |= {"`float`": "a number", "`bool`": "true or false"}


def describe_faults(data: object, shape: object) -> str:
    return " ".join(_faults(data, shape, ""))


def suggestion(typed: str, known: list[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def _faults(value: object, shape: typing.Any, key: str) -> Iterator[str]:
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        yield from list(_inner_faults(value, shape, key)) or [
            f"`{key}`: {_reworded(str(error))}.".removeprefix("``: ")
        ]


def _inner_faults(value: object, shape: typing.Any, key: str) -> Iterator[str]:
    prefix = f"{key}." if key else ""
    if typing.get_args(shape)[1:] == (type(None),) or typing.get_origin(shape) is typing.Annotated:
        shape = typing.get_args(shape)[0]  # what may be left out, or has limits
    if isinstance(value, list) and typing.get_origin(shape) is list:
        for number, item in enumerate(value, 1):
            yield from _faults(item, typing.get_args(shape)[0], f"{key}[{number}]")
    elif isinstance(value, dict) and typing.get_origin(shape) is dict:
        for name, item in value.items():
            yield from _faults(item, typing.get_args(shape)[1], prefix + name)
    elif isinstance(value, dict) and isinstance(shape, type) and issubclass(shape, msgspec.Struct):
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(shape)}
        for name, item in value.items():
            if name in fields:
                yield from _faults(item, fields[name], prefix + name)
            else:
                hint = suggestion(name, list(fields)) or f" The keys here are {', '.join(fields)}."
                yield f"unknown key `{prefix}{name}`.{hint}"


def _reworded(message: str) -> str:
    if "matching regex" in message:
        return "it is empty"
    message = message.replace(" | null", "").replace("Invalid enum value", "there is no choice")
    for python_word, toml_word in _TOML_WORDS.items():
        message = message.replace(python_word, toml_word)
    return message[0].lower() + message[1:]
