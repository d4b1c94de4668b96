"""What `dw run` needs from a host."""

from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Protocol

import msgspec
from msgspec.structs import replace

from donewell.hosts.unattended.logins import Login
from donewell.project.models_config import Tokens

Event = dict[str, Any]


class Order(msgspec.Struct, frozen=True, kw_only=True):
    program: str
    prompt: str
    folder: Path  # empty, and for this call alone. The host gets it in place of the person's own settings
    model: str | None
    effort: str | None
    turns: int
    usd: Decimal | None
    writes: bool
    is_sandboxed: bool


class Invocation(msgspec.Struct, frozen=True, kw_only=True):
    """It allows the shell and the file tools. Subagents stay off, since most hosts do not count them."""

    arguments: list[str]  # the prompt is on standard input, unless it is among these
    variables: dict[str, str]
    addresses: list[str]
    logins: list[Login] = []
    journals: str = ""  # a pattern, in the order's folder, for further files of events
    keeps_limits: bool = False  # the host itself stops at the order's turns and dollars


class Reading(msgspec.Struct):
    """What the host has reported so far."""

    reply: str = ""
    is_finished: bool = False  # the model ended its turn
    turns: int = 0
    activity: str = ""
    tokens: Tokens | None = None
    usd: float | None = None
    error: str = ""
    status: int | None = None  # of the provider's answer, with the error
    limit: Literal["turns", "spending"] | None = None
    counted: set[str] = set()

    def add_turn(self, tokens: Tokens, usd: float | None = None) -> None:
        """Hosts report zero for what they cannot count or price."""
        self.turns += 1
        if tokens.total:
            self.tokens = add_tokens(self.tokens or Tokens(), tokens)
        if usd:
            self.usd = (self.usd or 0) + usd

    def set_total(self, tokens: Tokens) -> None:
        """The host's own sum replaces ours. Prices may depend on the longest request, which only ours has."""
        if tokens.total:
            self.tokens = replace(tokens, context_length=self.tokens.context if self.tokens else None)

    def uses(self, tool: str, arguments: dict[str, Any]) -> None:
        subjects = (arguments.get(key) for key in ("command", "file_path", "filePath", "path", "pattern"))
        self.activity = f"{tool} {next(filter(None, subjects), '')}".strip()


class Headless(Protocol):
    LOGIN: str  # the command with which a person logs in

    def invocation(self, order: Order) -> Invocation:
        """Also fills the order's folder with the model's settings and its login, and no more."""

    def read(self, reading: Reading, event: Event) -> None:
        """One JSON line of its output."""


def tokens_in(usage: Event, *keys: str) -> Tokens:
    """`keys` are the host's names for fresh input, output, cache reads and cache writes."""
    fresh, output, read, written = (int(usage.get(key) or 0) for key in keys)
    return Tokens(input=fresh, output=output, cache_read=read, cache_write=written)


def add_tokens(one: Tokens, other: Tokens) -> Tokens:
    return Tokens(
        input=one.input + other.input,
        output=one.output + other.output,
        cache_read=one.cache_read + other.cache_read,
        cache_write=one.cache_write + other.cache_write,
        context_length=max(one.context, other.context),
    )
