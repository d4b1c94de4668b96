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

    def package(self) -> dict[str, bytes]:
        """The files that the host loads, by path."""

    def install(self) -> Outcome: ...

    def uninstall(self) -> Outcome: ...

    def inspect(self, project: Path | None) -> Inspection:
        """How the installation stands for a session in `project`, or for the user at large."""
