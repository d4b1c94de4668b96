"""Finds secrets in text. `dw scrub`, the gate's messages and the `secret` rule all rest on this.

Every pattern either consumes what it reads or reads a bounded stretch, so cost is linear in the
text. Patterns are compiled on first use, because most texts need only a few of them.
"""

import re

from donewell.project.secrets.issued import private_keys, tokens, web_tokens
from donewell.project.secrets.named import assignments, credentials, url_passwords
from donewell.project.secrets.structured import structured_values
from donewell.project.secrets.values import Confidence, Secret

__all__ = ["REDACTED", "Confidence", "Secret", "find_secrets", "redact", "scrub"]

REDACTED = "[REDACTED]"
# The most exact comes first.
_FINDERS = (private_keys, tokens, web_tokens, url_passwords, credentials, assignments, structured_values)
_CURLY_QUOTES = r'“(?<![^\s{\[(=:,]“)([^“”"\n]*+)”'


def scrub(text: str) -> str:
    """The text with each secret replaced, and everything else as it was."""
    return redact(text, find_secrets(text))


def redact(text: str, secrets: list[Secret]) -> str:
    pieces, position = [], 0
    for secret in secrets:
        pieces += [text[position : secret.start], REDACTED]
        position = secret.end
    return "".join([*pieces, text[position:]])


def find_secrets(text: str) -> list[Secret]:
    """In order. Where two overlap they become one, described by the more exact finder."""
    text = _plain(text)
    found = [(secret, rank) for rank, finder in enumerate(_FINDERS) for secret in finder(text)]
    merged: list[tuple[Secret, int]] = []
    for secret, rank in sorted(found):
        if merged and secret.start < merged[-1][0].end:
            earlier, earlier_rank = merged.pop()
            described = earlier if earlier_rank <= rank else secret
            secret = described._replace(start=earlier.start, end=max(earlier.end, secret.end))
            rank = min(rank, earlier_rank)
        merged.append((secret, rank))
    return [secret for secret, _ in merged]


def _plain(text: str) -> str:
    """As a programmer's editor would have saved it. Offsets stay as they are."""
    text = text.replace("\ufeff", "\n").replace("\xa0", " ")
    if "“" in text:
        text = re.sub(_CURLY_QUOTES, r'"\1"', text)
    # Old line ends, and those of a progress bar.
    return re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text
