"""What a confined command may touch. Everything else is absent."""

import os
from collections.abc import Iterable

import msgspec


class Access(msgspec.Struct, frozen=True, kw_only=True):
    """Paths are absolute. Where they nest, the deeper one decides."""

    write: list[str] = []
    read: list[str] = []
    hide: list[str] = []  # inside one of the above
    blank: list[str] = []  # folders that take writes and keep none
    stand_ins: dict[str, str] = {}  # files, each with the text that is shown in its place
    addresses: list[str] = []  # none means no network
    local_ports: bool = False  # all of the machine's, where the sandbox has no loopback of its own

    def __or__(self, other: "Access") -> "Access":
        return Access(
            write=[*self.write, *other.write],
            read=[*self.read, *other.read],
            hide=[*self.hide, *other.hide],
            blank=[*self.blank, *other.blank],
            stand_ins=self.stand_ins | other.stand_ins,
            addresses=[*self.addresses, *other.addresses],
            local_ports=self.local_ports or other.local_ports,
        )

    def shows(self, real_path: str) -> bool:
        return is_inside(real_path, real_paths([*self.read, *self.write])) and not is_inside(
            real_path, real_paths(self.hide)
        )


def real_paths(paths: Iterable[str]) -> list[str]:
    """Of those that exist, each once, and a folder before what is in it."""
    return sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})


def is_inside(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(f"{folder.rstrip('/')}/") for folder in folders)
