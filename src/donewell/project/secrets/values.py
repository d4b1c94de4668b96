"""Judges how much a value looks like a real secret."""

import re
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

_JUDGED_LENGTH = 200
_MADE_UP = (
    r"(?i)example|placeholder|change[_-]?(?:me|this)|replace[_-]?(?:me|this|with)|dummy|x{5}|\.{3}|…"
    r"|(?<![a-z0-9])(?:your|fake|sample|todo)[_ -]|[_-]here$|abcdefg|1234567"
)


class Confidence(IntEnum):
    POSSIBLE = 1  # it stands where a secret would
    LIKELY = 2  # and it is more than words
    RANDOM = 3  # and it is long and random
    CERTAIN = 4  # it has the form that an issuer gives its secrets


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    confidence: Confidence


def confidence_in(value: str) -> Confidence:
    value = value[:_JUDGED_LENGTH]
    if len(value) < 8 or " " in value or not value.isascii() or is_made_up(value):
        return Confidence.POSSIBLE
    if len(value) >= 16 and not _reads_as_words(value):
        return Confidence.RANDOM
    mixes_kinds = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#%^&*+]", value)
    return Confidence.LIKELY if mixes_kinds else Confidence.POSSIBLE


def is_made_up(value: str) -> bool:
    """Whether it says so, or is `aaaa…` or `abcd…`, as people type when they need a key to show."""
    value = value[:_JUDGED_LENGTH]
    steps = sum(0 <= ord(second) - ord(first) <= 1 for first, second in pairwise(value))
    return len(set(value)) < 6 or steps > 0.6 * len(value) or bool(re.search(_MADE_UP, value))


def _reads_as_words(value: str) -> bool:
    """Names and slugs are mostly runs of letters that can be said; random text keeps changing kind."""
    if len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", value)) >= 3:
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", value)
    sayable = r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})(?:...|[aeiou].$|.[aeiouy]$)"
    letters = sum(map(len, runs))
    return sum(len(run) for run in runs if re.match(sayable, run)) >= 0.75 * letters and (
        len(runs) <= 2 or letters / len(runs) >= 3.2
    )
