"""The set-up that an issue report carries. A broken part is itself a fact, and never stops the report."""

import json
import os
import platform
import shutil
import subprocess
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from donewell import __version__
from donewell.flow.reported import SET_UP
from donewell.hosts import HOSTS
from donewell.project.config import CONFIG_NAME
from donewell.project.repo import Repo
from donewell.project.secrets.personal import depersonalise
from donewell.selftest.doctor import diagnose

_EVENTS = 15
_LONGEST_VALUE = 200
_LONGEST_EVENT = 450
_LONGEST_FILE = 5_000
_MOST_BYTES_READ = 1_000_000
_LEFT_OUT = {"version", "at", "event", "base", "tree", "before", "head", "parent_tree", "facts"}


def set_up(folder: Path) -> dict[str, str]:
    """Each part under its title."""
    parts: dict[str, Callable[[], str]] = {SET_UP.lstrip("# "): _versions, "Doctor": lambda: _doctor(folder)}
    if repo := Repo.find(folder):
        parts |= {"Config": lambda: _config(folder, repo), "Recent journal": lambda: _journal(repo)}
    return {title: _attempt(part) for title, part in parts.items()}


def _attempt(part: Callable[[], str]) -> str:
    try:
        return part()
    except Exception as error:
        return f"This could not be read: {error!r}"


def _versions() -> str:
    rows = [f"donewell: {__version__}", f"python: {platform.python_version()}"]
    rows.append(f"system: {platform.system()} {platform.release()} {platform.machine()}")
    programs = {name: shutil.which(name) for name in ("git", *HOSTS)}
    rows += [f"{name}: {_attempt(partial(_version_of, path))}" for name, path in programs.items() if path]
    return "\n".join(rows)


def _version_of(program: str) -> str:
    done = subprocess.run([program, "--version"], input=b"", capture_output=True, timeout=10)
    return done.stdout.decode(errors="replace").strip().partition("\n")[0]


def _doctor(folder: Path) -> str:
    rows = (f"{found.status:<9}{found.name} - {found.message}" for found in diagnose(folder))
    return _shortened("\n".join(rows), _LONGEST_FILE)


def _config(folder: Path, repo: Repo) -> str:
    folder = folder.resolve()
    files = (above / CONFIG_NAME for above in (folder, *folder.parents) if above.is_relative_to(repo.root))
    if not (nearest := next((file for file in files if file.is_file()), None)):
        return ""
    if not nearest.resolve().is_relative_to(repo.root):
        return "It links to a file outside the project, which is left out."
    with nearest.open(encoding="utf-8-sig", errors="replace") as file:
        return _shortened(file.read(_MOST_BYTES_READ), _LONGEST_FILE)


def _journal(repo: Repo) -> str:
    """Of this worktree's latest item. It is read as plain lines, since it may be what is damaged."""
    pointer = Path(repo.local_state("latest-item"))
    if not pointer.exists():
        return ""
    with open(repo.shared_state("items", f"{os.path.basename(pointer.read_text())}.jsonl"), "rb") as file:
        lines = deque(enumerate(file, 1), maxlen=_EVENTS)
    return "\n".join(f"{number}. {_event(line)}" for number, line in lines)


def _event(line: bytes) -> str:
    try:
        row = json.loads(line)
        fields = [f"{name}={_value(value)}" for name, value in row.items() if value and name not in _LEFT_OUT]
        return _shortened(" ".join([row["event"], *fields]), _LONGEST_EVENT)
    except (ValueError, AttributeError, KeyError, TypeError):
        return f"damaged ({len(line)} bytes)"


def _value(value: object) -> str:
    """Each text is scrubbed as it was written, because quoting it would hide its lines from the scrubber."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}={_value(each)}" for name, each in value.items() if each) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value[:10])) + ", …" * bool(value[10:]) + "]"
    return json.dumps(
        _shortened(value, _LONGEST_VALUE) if isinstance(value, str) else value, ensure_ascii=False
    )


def _shortened(text: str, most: int) -> str:
    """Scrubbed first: half of a secret is no longer known for one."""
    text = depersonalise(text)
    return text if len(text) <= most else f"{text[:most]}…"
