"""Settings of a linter, a type checker or coverage that now let more through."""

import posixpath
import re
from collections.abc import Iterator

from donewell.gate.rules.edits import Sighting
from donewell.gate.rules.settings import Key, Settings, line_naming, read_settings
from donewell.project.change import Change, ChangedFile
from donewell.project.findings import Level, listing

NAME = "loosened-config"
REMEDY = (
    "Restore the setting and fix what the tool reports. Loosen it in a change of its own, if a person agrees."
)

TOOLS = r"ruff|mypy|flake8|pylint|pyright|eslint|biome|oxlint|[jt]sconfig|golangci|clippy|lints"
_SHARED_FILES = r"pyproject\.toml|setup\.cfg|tox\.ini|package\.json|Cargo\.toml"
SETTINGS_FILE = re.compile(
    rf"{_SHARED_FILES}|\.?({TOOLS}|coveragerc|nycrc|c8rc|(jest|vitest|vite)\.config)[\w.-]*"
)
_CHECKING = re.compile(rf"(?i){TOOLS}|coverage|nycrc|c8rc")
_STYLE = re.compile(r"formatter|organizeImports|assist")
_STRICTNESS = re.compile(
    r"strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|no(implicit|unused|unchecked|fallthrough)\w+|checkjs|recommended|enabled|enable_all"
)
_MAIN_SWITCH = re.compile(
    r"strict|strictnullchecks|noimplicitany|disallow_untyped_defs|check_untyped_defs|checkjs|enabled"
)
_LENIENCE = re.compile(r"ignore_errors|nocheck|exit_zero|disable_all")
_EXEMPTIONS = re.compile(
    r"(extend_)?(ignore|exclude|per_file_ignores)s?|ignorepatterns|disable(_error_code)?|omit|exclude_(also|lines|dirs|files)"
)
_SELECTIONS = re.compile(r"(extend_)?select|enable(_error_code)?")
_MINIMUM = re.compile(r"fail_under|lines|branches|functions|statements")
_SEVERITY = {
    "forbid": 2,
    "deny": 2,
    "error": 2,
    "2": 2,
    "strict": 2,
    "warn": 1,
    "warning": 1,
    "1": 1,
    "standard": 1,
    "basic": 1,
    "allow": 0,
    "off": 0,
    "0": 0,
    "none": 0,
}
_EVERYTHING = re.compile(r"all|[efw]|\*+|\.|\*\*/\*(\.\w+)?|\*\.(py|[jt]s)")


def compare(file: ChangedFile, change: Change) -> Iterator[Sighting]:
    name = posixpath.basename(file.path)
    if file.kind == "test" or not (file.new or "/" not in file.path) or not SETTINGS_FILE.fullmatch(name):
        return
    old, new = read_settings(name, file.old_text), read_settings(name, file.new_text)
    if old is None or new is None:
        return
    # A first config takes nothing away, unless it overrides the project's. Settings may also move house.
    if not file.old and not _overrides(name, change):
        return
    sources = [
        other.path.lower() for other in change.files if other.kind == "source" and other.old and other.new
    ]
    for key in dict.fromkeys([*new, *old]):
        if (
            old.get(key) != new.get(key)
            and _CHECKING.search(" ".join((name, *key)))
            and not _STYLE.search(key[0])
        ):
            if (key not in new and _moved(key, file, change)) or (
                key not in old and _moved(key, file, change, back=True)
            ):
                continue
            if verdict := _judge(key, old, new, sources):
                level, what = verdict
                message = f"`{'.'.join(key)}` {what}."
                yield Sighting(level, line_naming(key[-1], file.new_text), message, (key, new.get(key)))


def _judge(key: Key, old: Settings, new: Settings, sources: list[str]) -> tuple[Level, str] | None:
    """Loosening blocks when it switches a tool off, or exempts the very code that the change edits."""
    word = _plain(key[-1])
    before, after = old.get(key, []), new.get(key, [])
    gained = [value for value in after if value and value not in before]
    lost = [value for value in before if value and value not in after]
    with_code: Level = "block" if sources else "notice"
    if _STRICTNESS.fullmatch(word) and ("true" in lost or "false" in gained):
        if "false" not in gained and _is_strict(new):
            return None
        return "block" if _MAIN_SWITCH.fullmatch(word) and (
            "true" in lost or sources
        ) else with_code if "true" in lost else "notice", "is no longer on"
    if _LENIENCE.fullmatch(word) and "true" in gained:
        return "block", "is now on"
    if gained and (_EXEMPTIONS.fullmatch(word) or any("per_file_ignores" in _plain(part) for part in key)):
        is_total = any(_EVERYTHING.fullmatch(value) for value in gained) and "per_file" not in _plain(
            ".".join(key)
        )
        is_aimed = any(_covers(pattern, path) for pattern in [*gained, key[-1].lower()] for path in sources)
        return "block" if is_total or is_aimed else "notice", f"now exempts {listing(gained)}"
    if _SELECTIONS.fullmatch(word):
        kept = [
            value
            for other, values in new.items()
            if _SELECTIONS.fullmatch(_plain(other[-1]))
            for value in values
        ]
        dropped = [
            value
            for value in lost
            if not any(
                other == "all" or (other and re.fullmatch(rf"{re.escape(other)}\d*", value)) for other in kept
            )
        ]
        return (
            (
                "notice"
                if gained and not any(map(_EVERYTHING.fullmatch, dropped))
                else "block"
                if any(map(_EVERYTHING.fullmatch, dropped))
                else with_code,
                f"no longer has {listing(dropped)}",
            )
            if dropped
            else None
        )
    if _MINIMUM.fullmatch(word) and _number(after) < _number(before):
        return "block", f"went from {before[0]} to {after[0] if after else 'nothing'}"
    if after and after[0] in _SEVERITY and re.search(r"(?i)rules|lints|report|mode", ".".join(key)):
        if _SEVERITY[after[0]] < _SEVERITY.get(before[0] if before else "warn", 0):
            return with_code if before else "notice", f"is now `{after[0]}`"
    return None


def _plain(word: str) -> str:
    return word.lower().replace("-", "_")


def _number(values: list[str]) -> float:
    return float(values[0]) if values and re.fullmatch(r"\d+(\.\d+)?", values[0]) else 0


def _is_strict(settings: Settings) -> bool:
    return any(key[-1] in ("strict", "extends") and values != ["false"] for key, values in settings.items())


def _covers(pattern: str, path: str) -> bool:
    stem = re.sub(r"^[\^./*]+|[/*$]+$|\\|:.*", "", pattern)
    return len(stem) > 2 and f"/{stem}/" in f"/{path}/"


def _overrides(name: str, change: Change) -> bool:
    """Whether a new file configures a tool that the base configures in a shared file."""
    tool = re.search(TOOLS, name)
    shared = change.read(change.base, ["pyproject.toml", "setup.cfg"]) if tool else {}
    return bool(
        tool
        and any(re.search(rf"^\[(tool\.)?{tool[0]}\b", content, re.MULTILINE) for content in shared.values())
    )


def _moved(key: Key, file: ChangedFile, change: Change, *, back: bool = False) -> bool:
    """Whether the change has the setting in another place, or had it there (`back`)."""
    for other in change.files:
        name = posixpath.basename(other.path)
        if SETTINGS_FILE.fullmatch(name):
            here, there = (read_settings(name, content) or {} for content in (other.old_text, other.new_text))
            fresh = here.keys() - there.keys() if back else there.keys() - here.keys()
            if any(_plain(found[-1]) == _plain(key[-1]) for found in fresh) or (
                other is not file and not (other.new if back else other.old)
            ):
                return True
    return False
