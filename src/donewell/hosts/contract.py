"""What `dw install`, `dw uninstall` and `dw doctor` need from a host."""

from pathlib import Path
from typing import Literal, Protocol

import msgspec


class Diagnosis(msgspec.Struct, frozen=True):
    name: str
    status: Literal["ok", "notice", "problem"]
    message: str
    fix: str | None = None


class Outcome(msgspec.Struct):
    """What an install or an uninstall did on disk."""

    folder: str
    removed: list[str] = []
    kept: list[str] = []  # files in Donewell's folder that a person wrote or edited


class InstalledHook(msgspec.Struct, frozen=True):
    """One hook as the host has it on record."""

    event: str  # in the host's words
    matcher: str
    command: list[str]
    environment: dict[str, str]


class Inspection(msgspec.Struct, frozen=True):
    diagnoses: list[Diagnosis]
    hooks: list[InstalledHook] | None = None  # None when there is no installation to try
    repair: str = ""  # the way forward when one of them misbehaves


class Host(Protocol):
    TITLE: str
    SHELL_TOOL: str  # as its hooks name it

    def package(self, folder: Path) -> dict[str, bytes]:
        """The files that the host loads from `folder`, by path."""

    def install(self, project: Path | None = None) -> Outcome:
        """For one project, or else for the user."""

    def uninstall(self, project: Path | None = None) -> Outcome: ...

    def inspect(self, project: Path | None, *, starts_host: bool = False) -> Inspection:
        """How the installation stands for a session in `project`, or for the user at large.

        `starts_host` allows the slow proof: starting the host, to see that it loads the hooks.
        """
