"""What comes of one call to a host. No exit code is believed: only what the host reported."""

import re
from decimal import Decimal
from typing import Literal

import msgspec

from donewell.hosts.unattended.contract import Reading
from donewell.project.models_config import Tokens

# `host`: it crashed or said nothing, or its provider failed. None of these is a verdict on the work.
Failure = Literal["login", "rate-limit", "time", "turns", "spending", "cancelled", "host"]

_BY_STATUS: dict[int | None, Failure] = {401: "login", 402: "rate-limit", 403: "login", 429: "rate-limit"}
_STATUS = re.compile(r"(?:^|HTTP|status|code|Error)\W{0,3}([45]\d\d)\b", re.IGNORECASE)
_LOGIN = re.compile(
    r"not logged in|log ?in again|/login|sign in|unauthori[sz]ed|authenticat|api[ _-]?key|no credentials"
    r"|token (has |was )?(expired|revoked)|missing environment variable",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(r"(rate|usage|hit your \w*).?limit|quota|too many requests|overloaded|credit", re.I)


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    reply: str = ""
    failure: Failure | None = None
    detail: str = ""  # of the failure, in the host's words
    tokens: Tokens | None = None  # None: not known
    usd: Decimal | None = None  # None: not known, or the call was not a paid one
    is_counted: bool = True  # False: it was cut off, so it used `tokens` at least
    turns: int = 0
    seconds: float = 0
    refused: list[str] = []  # addresses that the sandbox denied
    log: str = ""


def status_of(reading: Reading, said: str) -> int | None:
    found = _STATUS.search(said)
    return reading.status or (int(found[1]) if found else None)


def kind_of_failure(status: int | None, said: str) -> Failure:
    if "The sandbox does not list" in said:
        return "host"
    if _RATE_LIMIT.search(said) and status != 401:
        return "rate-limit"
    return _BY_STATUS.get(status) or ("login" if _LOGIN.search(said) else "host")
