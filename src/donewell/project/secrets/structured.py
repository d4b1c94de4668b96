"""Values that do not simply follow their name: lists, values of several lines, and name-and-value pairs."""

import re
from collections.abc import Iterator

from donewell.project.secrets.named import confidence_under
from donewell.project.secrets.values import Confidence, Secret

_TELLING = ("pass", "secret", "token", "key", "credential")
_NAME = rf"(?<![\w.-])(?=[\w.-]{{0,60}}?(?i:{'|'.join(_TELLING)}))(?P<name>[\w.-]{{3,80}}+)"
_QUOTED = r""""(?P<double>(?:\\.|[^"\\\n])*+)"|'(?P<single>(?:''|[^'\n])*+)'"""
_PLAIN = r"(?P<plain>[^\s\"'#,\[\]{}][^\s,\]}]*+)"
_LINES = r"(?P<below>(?:\r?\n(?P=indent)(?:[ \t]|- )[^\r\n]*+){1,200}+)"
_KEY = rf"""(?m)^(?P<indent> {{0,80}}+)(?:- )?["']?{_NAME}["']?:"""
_ALL_OF_IT = r"(?s)(?P<plain>\S(?:.*\S)?)"
# What follows the name (quick to look for), what holds the values, and the pattern of one value in it.
_SHAPES = (
    (  # Kubernetes, ECS and Postman: `name: DB_PASSWORD`, then `value: …`
        r""",?\s{0,80}+["']?value["']?:""",
        rf"""(?:[Nn]ame|[Kk]ey)["']?: ?["']?{_NAME}["']?,?\s{{0,80}}+["']?[Vv]alue["']?: ?"""
        rf"(?P<below>{_QUOTED}|{_PLAIN})",
        rf"{_QUOTED}|{_PLAIN}",
    ),
    (  # a list in brackets
        r""" ?[:=] ?\[\s{0,80}+["']""",
        rf"""{_NAME}(?<=[sS])["']? ?[:=] ?\[(?P<below>[^\[\]{{}}():]{{1,4000}}+)\]""",
        _QUOTED,
    ),
    (r": [|>]", rf"{_KEY} [|>][+-]?\d? *{_LINES}", _ALL_OF_IT),  # a block of YAML
    (  # a value, or a list of them, on the lines below
        r": *\r?\n",
        rf"{_KEY} *(?=\r?\n[^:\n]{{1,2000}}+(?:\n|\Z)){_LINES}",
        rf"(?m)^[ \t]*+(?:- )?(?:{_QUOTED}|(?P<plain>(?=\S*[\dA-Z])[\w+/=.~!@-]++)),?[ \t\r]*$",
    ),
    (  # quotes that span lines
        r""" ?= ?(?:"{3}|'{3})|=["'][^"'\n]{0,8000}+\n""",
        rf"""{_NAME} ?= ?(?P<quote>"{{3}}|'{{3}}|(?<=[A-Z]=)["'])"""
        r"""(?P<below>(?:(?!(?P=quote))[^=]|=(?=[=\s"'])){1,8000}+)(?P=quote)(?!\w)""",
        _ALL_OF_IT,
    ),
)


def structured_values(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    words = [word for word in _TELLING if word in lowered]
    for sign, shape, value in _SHAPES:
        is_there = any(re.search(rf"""{word}[\w.-]{{0,80}}+["']?(?:{sign})""", lowered) for word in words)
        for holder in re.finditer(shape, text) if is_there else ():
            for found in re.finditer(value, holder["below"]):
                part = found.lastgroup or 0
                if confidence := confidence_under(holder["name"], found[part]):
                    start, end = (holder.start("below") + offset for offset in found.span(part))
                    # These shapes are read loosely, so none of them is enough to stop a change.
                    yield Secret(start, end, f"value of {holder['name']}", min(confidence, Confidence.LIKELY))
