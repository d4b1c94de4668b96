"""Finds and reads Claude Code's own files."""

import json
import os
import sys
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from donewell.guard.host import settings_folder
from donewell.hosts.claude import marketplace, plugin
from donewell.project.errors import DwError

T = TypeVar("T")

# What the host calls the plugin, by the way it was installed.
DIRECT_ID = f"{plugin.NAME}@skills-dir"
MARKETPLACE_ID = f"{plugin.NAME}@{marketplace.NAME}"

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


class HookEntry(msgspec.Struct, frozen=True):
    command: str = ""
    args: list[str] | None = None


class HookGroup(msgspec.Struct, frozen=True):
    matcher: str = ""
    hooks: list[HookEntry] = []


class Settings(msgspec.Struct, frozen=True, rename="camel"):
    """The keys that bear on Donewell. A plugin's hook table has the same shape."""

    hooks: dict[str, list[HookGroup]] = {}
    enabled_plugins: dict[str, Any] = {}
    env: dict[str, Any] = {}
    disable_all_hooks: bool | None = None
    allow_managed_hooks_only: bool | None = None


class _Installed(msgspec.Struct, frozen=True, rename="camel"):
    install_path: str
    project_path: str | None = None


class _InstalledPlugins(msgspec.Struct, frozen=True):
    plugins: dict[str, Any] = {}


def config_folder() -> Path:
    return Path(settings_folder("claude"))


def plugins_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or config_folder() / "plugins")


def direct_folder() -> Path:
    """The host loads a plugin that lies here, with no entry in any settings file."""
    return config_folder() / "skills" / plugin.NAME


def user_settings() -> Path:
    return config_folder() / "settings.json"


def settings_files(project: Path | None) -> list[Path]:
    """A later file overrides an earlier one."""
    managed = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
    of_project = [project / ".claude" / name for name in ("settings.json", "settings.local.json") if project]
    return list(dict.fromkeys([user_settings(), *of_project, managed]))


def marketplace_copy(project: Path | None = None) -> Path | None:
    """The plugin as installed from the marketplace, for the user or for one project."""
    listed = read(plugins_folder() / "installed_plugins.json", _InstalledPlugins).plugins
    for entry in msgspec.convert(listed.get(MARKETPLACE_ID, []), list[_Installed]):
        if entry.project_path is None or Path(entry.project_path) == project:
            return Path(entry.install_path)
    return None


def enabled_plugins(project: Path) -> list[tuple[str, Path]]:
    """The name and the folder of each marketplace plugin that is switched on for a project."""
    listed = read(plugins_folder() / "installed_plugins.json", _InstalledPlugins).plugins
    switches: dict[str, Any] = {}
    for path in settings_files(project) if listed else []:
        switches |= read(path, Settings).enabled_plugins
    return [
        (plugin_id.partition("@")[0], Path(entry.install_path))
        for plugin_id in filter(switches.get, listed)
        for entry in msgspec.convert(listed[plugin_id], list[_Installed])
        if entry.project_path is None or Path(entry.project_path) == project
    ]


def knows_marketplace() -> bool:
    return marketplace.NAME in read(plugins_folder() / "known_marketplaces.json", dict[str, Any])


def read(path: Path, shape: type[T]) -> T:
    try:
        content = path.read_bytes() if path.exists() else b""
        return msgspec.convert(json.loads(content.strip() or b"{}"), shape)
    except (ValueError, msgspec.ValidationError) as error:
        raise DwError(f"{path} cannot be parsed: {error}. Repair it, then try again.") from None
