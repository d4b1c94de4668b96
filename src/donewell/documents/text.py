"""Small readers of inline Markdown."""

import re
from functools import lru_cache

CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")
DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2212"
_LONGEST_RANGE = 999
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=8192)
def words(text: str) -> str:
    """The text without case, punctuation or emphasis, for comparing what people typed."""
    return " ".join(_WORD.findall(text.casefold().replace("'", "").replace("\u2019", "")))


def tidy_lines(text: str) -> list[str]:
    """The lines, without what pasting and saving add unseen."""
    return [line.rstrip() for line in _COLOUR.sub("", text).replace("\u00a0", " ").split("\n")]


def squeezed(name: str) -> str:
    """What a heading and any spelling of its anchor have in common."""
    return words(name).replace(" ", "")


def code_spans(text: str) -> list[str]:
    return [span[2].strip() for span in CODE_SPAN.finditer(text)]


def without_code(text: str) -> str:
    """The text with each code span masked, and every position kept."""
    return CODE_SPAN.sub(lambda span: "`" * len(span[0]), text) if "`" in text else text


def shortened(text: str, most: int = 70) -> str:
    return text if len(text) <= most else re.sub(r"\s\S{0,20}$", "", text[: most - 1]).rstrip() + "…"


def numbered(prefix: str, text: str) -> list[int]:
    """The numbers that a text names, as in `AC1, AC3-AC5`."""
    found: list[int] = []
    for first, last in _numbers_after(prefix).findall(text):
        length = min(max(int(last or first) - int(first), 0), _LONGEST_RANGE) + 1
        found += range(int(first), int(first) + length)
    return list(dict.fromkeys(found))


@lru_cache
def _numbers_after(prefix: str) -> re.Pattern[str]:
    up_to = rf" ?(?:[{DASHES}]|\.\.|to|through) ?{prefix}-?|[-\u2013]|\.\."
    return re.compile(rf"\b{prefix}-?(\d{{1,5}})(?!\d)(?:(?:{up_to})(\d{{1,5}})\b)?", re.IGNORECASE)
