"""The tables of the config file that the guard enforces."""

import re
from typing import Annotated, Literal

import msgspec

from donewell.guard.policy import DEFAULT_INSTALLERS

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
# The rules that a project may switch off. Lanes, and what protects Donewell itself, are not among them.
Relaxable = Literal[
    "lost-work",
    "shared-history",
    "git-hooks",
    "outside-project",
    "secret-file",
    "database",
    "infrastructure",
    "system",
    "download-run",
]


class Lane(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    write: list[Text] = []
    hint: str = ""


class Dependencies(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    allow: list[Text] = []
    installers: list[Text] = msgspec.field(default_factory=DEFAULT_INSTALLERS.copy)


class CommandRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    why: Text
    command: Text | None = None
    regex: Text | None = None
    decision: Literal["ask", "deny"] = "deny"
    roles_only: bool = False

    def __post_init__(self) -> None:
        if (self.command is None) == (self.regex is None):
            raise ValueError("a rule needs either `command` or `regex`")
        try:
            re.compile(self.regex or "")
        except re.error as error:
            raise ValueError(f"`regex` is not a regular expression: {error}") from None


class GuardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    relax: list[Relaxable] = []
    allow: list[Text] = []
    rules: list[CommandRule] = []
    protected: list[Text] = []
    secrets: list[Text] = []
