"""The tables of the config file that the guard enforces."""

import msgspec


class Lane(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    write: list[str] = []


class Dependencies(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    allow: list[str] = []
    installers: list[str] = []


class GuardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass
