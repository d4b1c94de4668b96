"""Reads a `.claude/lanes.json`, bare or structured, into the tables of Donewell's config."""

import re
from typing import Any

import msgspec

from donewell.guard.roles import OTHER_NAMES
from donewell.project.errors import DwError

LANES_FILE = ".claude/lanes.json"


class _Lane(msgspec.Struct):
    allow: list[str] = []
    hint: str = ""


class _Denial(msgspec.Struct):
    pattern: str
    flags: str = ""
    why: str = "The project forbids this command."


class _Dependencies(msgspec.Struct):
    allow: list[str] = []
    installers: list[str] = []


class _LanesFile(msgspec.Struct, rename="camel"):
    lanes: dict[str, _Lane] = {}
    protected: list[str] = []
    bash_deny: list[_Denial] = []
    dependencies: _Dependencies = msgspec.field(default_factory=_Dependencies)


def import_lanes(path: str) -> dict[str, object]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        found = msgspec.convert(_structured(msgspec.json.decode(text, type=dict[str, Any])), _LanesFile)
        rules = [_rule(denial) for denial in found.bash_deny]
    except (ValueError, msgspec.DecodeError, re.error) as error:
        raise DwError(f"{LANES_FILE} cannot be imported: {error}. Repair it, or move it away.") from None
    lanes = {
        _role(name): {"write": lane.allow, **_filled(hint=lane.hint)} for name, lane in found.lanes.items()
    }
    installers = [_role(name) for name in found.dependencies.installers]
    return _filled(
        lanes=lanes,
        dependencies=_filled(allow=found.dependencies.allow, installers=installers),
        guard=_filled(protected=found.protected, rules=rules),
    )


def _structured(data: dict[str, Any]) -> dict[str, Any]:
    """The bare form has its lanes at the top. Either form may hold remarks, which JSON keeps as keys."""
    settings = ("lanes", "protected", "bashDeny", "dependencies")
    lanes = data.get("lanes", {name: value for name, value in data.items() if name not in settings})
    if isinstance(lanes, dict):
        lanes = {name: lane for name, lane in lanes.items() if not name.startswith(("_", "$", "//"))}
    return data | {"lanes": lanes}


def _rule(denial: _Denial) -> dict[str, object]:
    flags = "".join(flag for flag in "ims" if flag in denial.flags)
    regex = re.compile(f"(?{flags}){denial.pattern}" if flags else denial.pattern)
    return {"regex": regex.pattern, "why": denial.why, "roles_only": True}


def _role(agent: str) -> str:
    name = agent.rpartition(":")[2]
    return OTHER_NAMES.get(name, name)


def _filled(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
