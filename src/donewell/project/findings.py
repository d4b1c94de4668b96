"""One shape for everything that Donewell has to say about a change."""

import json
from typing import Literal

import msgspec

Level = Literal["block", "notice", "debt"]
LEVELS: tuple[Level, ...] = ("block", "notice", "debt")


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    rule: str
    level: Level
    path: str | None
    line: int | None
    message: str
    remedy: str
    detail: str = ""  # a few lines of evidence, such as the end of a traceback

    @property
    def anchor(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or ""


def finding(
    rule: str,
    level: Level,
    message: str,
    remedy: str,
    *,
    path: str | None = None,
    line: int | None = None,
    about: str | None = None,
    detail: str = "",
) -> Finding:
    """Make a finding whose id survives edits elsewhere.

    The id rests on the rule, the path and `about` (the message by default), never on the line.
    """
    identity = digest(rule, path, message if about is None else about)[:8]
    return Finding(
        id=identity,
        rule=rule,
        level=level,
        path=path,
        line=line,
        message=message,
        remedy=remedy,
        detail=detail,
    )


def digest(*parts: object) -> str:
    """A stable hash of plain values and structs."""
    import hashlib

    return hashlib.sha256(json.dumps(msgspec.to_builtins(parts), sort_keys=True).encode()).hexdigest()[:32]


def listing(names: list[str], most: int = 5) -> str:
    """A few names for a message, and a count of the rest."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
