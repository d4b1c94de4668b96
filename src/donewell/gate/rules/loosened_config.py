"""Settings of a linter, a type checker or coverage that now let more through."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from donewell.gate.rules.edits import Sighting
from donewell.gate.rules.settings import Key, Settings, line_naming, read_settings
from donewell.project.change import Change, ChangedFile
from donewell.project.findings import Level, listing

NAME = "loosened-config"
REMEDY = (
    "Restore the setting and fix what the tool reports. Loosen it in a change of its own, if a person agrees."
)

Verdict = tuple[Level, str] | None
TOOLS = r"ruff|mypy|flake8|pylint|pyright|eslint|biome|oxlint|[jt]sconfig|golangci|clippy|lints"
_SHARED_FILES = r"pyproject\.toml|setup\.cfg|tox\.ini|package\.json|Cargo\.toml"
SETTINGS_FILE = re.compile(
    rf"{_SHARED_FILES}|\.?({TOOLS}|coveragerc|nycrc|c8rc|(jest|vitest|vite)\.config)[\w.-]*"
)
_CHECKING = re.compile(rf"(?i){TOOLS}|coverage|nycrc|c8rc")
_STYLE = re.compile(r"formatter|organizeImports|assist")
_MAIN_SWITCH = re.compile(r"strict(nullchecks)?|noimplicitany|(disallow|check)_untyped_defs|checkjs|enabled")
_SELECTIONS = r"(extend_)?select|enable(_error_code)?"
_SEVERITY = {
    **dict.fromkeys(("forbid", "deny", "error", "2", "strict"), 2),
    **dict.fromkeys(("warn", "warning", "1", "standard", "basic"), 1),
    **dict.fromkeys(("allow", "off", "0", "none"), 0),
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
            old.get(key) == new.get(key)
            or not _CHECKING.search(" ".join((name, *key)))
            or _STYLE.match(key[0])
        ):
            continue
        verdict = _judge(_Edit(key, old.get(key, []), new.get(key, []), new, sources))
        if verdict and ((key in old and key in new) or not _moved(key, file, change, back=key in new)):
            message = f"`{'.'.join(key)}` {verdict[1]}."
            yield Sighting(verdict[0], line_naming(key[-1], file.new_text), message, (key, new.get(key)))


class _Edit(NamedTuple):
    """One setting that differs."""

    key: Key
    before: list[str]
    after: list[str]
    settings: Settings  # all of the new ones
    sources: list[str]  # the source files that the same change edits

    @property
    def gained(self) -> list[str]:
        return [value for value in self.after if value and value not in self.before]

    @property
    def lost(self) -> list[str]:
        return [value for value in self.before if value and value not in self.after]

    @property
    def usual_level(self) -> Level:
        return "block" if self.sources else "notice"


def _judge(edit: _Edit) -> Verdict:
    """Loosening blocks when it switches a tool off, or exempts the very code that the change edits."""
    word = "ignore" if "per_file_ignores" in _plain(".".join(edit.key)) else _plain(edit.key[-1])
    return next((judge for pattern, judge in _JUDGES.items() if re.fullmatch(pattern, word)), _severity)(edit)


def _strictness(edit: _Edit) -> Verdict:
    if "false" not in edit.gained and ("true" not in edit.lost or _is_strict(edit.settings)):
        return None
    is_main, was_on = bool(_MAIN_SWITCH.fullmatch(_plain(edit.key[-1]))), "true" in edit.lost
    return (
        "block" if is_main and was_on else edit.usual_level if is_main or was_on else "notice",
        "is now off",
    )


def _lenience(edit: _Edit) -> Verdict:
    return ("block", "is now on") if "true" in edit.gained else None


def _exemptions(edit: _Edit) -> Verdict:
    if not edit.gained:
        return None
    is_total = any(map(_EVERYTHING.fullmatch, edit.gained)) and "per_file" not in _plain(".".join(edit.key))
    patterns = [*edit.gained, edit.key[-1].lower()]
    is_aimed = any(_covers(pattern, path) for pattern in patterns for path in edit.sources)
    return "block" if is_total or is_aimed else "notice", f"now exempts {listing(edit.gained)}"


def _selection(edit: _Edit) -> Verdict:
    lists = [values for key, values in edit.settings.items() if re.fullmatch(_SELECTIONS, _plain(key[-1]))]
    kept = {value for values in lists for value in values if value}
    dropped = [
        value
        for value in edit.lost
        if not any(re.fullmatch(rf"{re.escape(rule)}\d*", value) for rule in kept)
    ]
    if not dropped or "all" in kept:
        return None
    level = "notice" if edit.gained else edit.usual_level
    return "block" if any(map(_EVERYTHING.fullmatch, dropped)) else level, f"no longer has {listing(dropped)}"


def _minimum(edit: _Edit) -> Verdict:
    if _number(edit.after) >= _number(edit.before):
        return None
    return "block", f"went from {edit.before[0]} to {edit.after[0] if edit.after else 'nothing'}"


def _severity(edit: _Edit) -> Verdict:
    if not edit.after or not re.search(r"(?i)rules|lints|report|mode", ".".join(edit.key)):
        return None
    if _SEVERITY.get(edit.after[0], 2) >= _SEVERITY.get(edit.before[0] if edit.before else "warn", 0):
        return None
    return edit.usual_level if edit.before else "notice", f"is now `{edit.after[0]}`"


# By the name of the setting.
_JUDGES = {
    r"strict\w*|disallow_\w+|warn_\w+|check_untyped_defs|checkjs|recommended|enabled|enable_all": _strictness,
    r"no(implicit|unused|unchecked|fallthrough)\w+": _strictness,
    r"ignore_errors|nocheck|exit_zero|disable_all": _lenience,
    r"(extend_)?(ignore|exclude)s?|ignorepatterns|disable(_error_code)?|omit|exclude_\w+": _exemptions,
    _SELECTIONS: _selection,
    r"fail_under|lines|branches|functions|statements": _minimum,
}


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
