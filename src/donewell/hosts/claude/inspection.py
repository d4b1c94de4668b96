"""Works out which copy of the plugin the host would load, and what keeps its hooks from running."""

import os
from pathlib import Path

import msgspec

from donewell import __version__
from donewell.hosts.claude import marketplace, plugin, settings
from donewell.hosts.claude.settings import DIRECT_ID, MARKETPLACE_ID, Settings
from donewell.hosts.contract import Diagnosis, Inspection, InstalledHook
from donewell.hosts.package import is_package
from donewell.hosts.placement import freshness

Layers = dict[Path, Settings]  # a later file overrides an earlier one

_REINSTALL = "Run `dw install claude`, then restart Claude Code."
_SET_UP = "Type /dw:setup in Claude Code, which builds the environment that the hooks run in."


class _Manifest(msgspec.Struct, frozen=True):
    version: str | None = None


def inspect(project: Path | None, *, starts_host: bool = False) -> Inspection:
    layers = {path: settings.read(path, Settings) for path in settings.settings_files(project)}
    if folder := settings.marketplace_copy(project):
        plugin_id, table, repair = MARKETPLACE_ID, marketplace.HOOKS_PATH, _SET_UP
        diagnoses = _from_marketplace(folder)
    elif is_package(folder := settings.direct_folder()):
        plugin_id, table, repair = DIRECT_ID, plugin.HOOKS_PATH, _REINSTALL
        diagnoses = [freshness(folder, plugin.package(), repair)]
    else:
        return Inspection([Diagnosis("plugin", "notice", "not installed", "Run `dw install claude`.")])
    diagnoses += _disabled(plugin_id, layers) + _switched_off(layers) + _doubled(layers)
    return Inspection(diagnoses, _hooks(folder, table), repair)


def _from_marketplace(folder: Path) -> list[Diagnosis]:
    version = settings.read(folder / plugin.MANIFEST_PATH, _Manifest).version
    if version == __version__:
        found = [Diagnosis("plugin", "ok", f"{version} from the marketplace, in {folder}")]
    else:
        message = f"stale: the marketplace's copy is {version or 'gone'}, and this dw is {__version__}"
        fix = f"Run `claude plugin update {MARKETPLACE_ID}`, or upgrade this dw."
        found = [Diagnosis("plugin", "problem", message, fix)]
    if is_package(settings.direct_folder()):
        message = f"doubled: the marketplace's copy hides the one in {settings.direct_folder()}"
        found.append(
            Diagnosis("plugin", "problem", message, f"Run `claude plugin uninstall {MARKETPLACE_ID}`.")
        )
    return found


def _disabled(plugin_id: str, layers: Layers) -> list[Diagnosis]:
    choices = {path: found.enabled_plugins.get(plugin_id) for path, found in layers.items()}
    path, enabled = _last_word(choices)
    if enabled or (enabled is None and plugin_id == DIRECT_ID):
        return []
    message = f"disabled in {path}" if path else "not enabled in any settings file"
    return [Diagnosis("plugin", "problem", message, f"Run `claude plugin enable {plugin_id}`.")]


def _switched_off(layers: Layers) -> list[Diagnosis]:
    switches: dict[str, dict[Path, object]] = {
        "disableAllHooks": {path: found.disable_all_hooks for path, found in layers.items()},
        "allowManagedHooksOnly": {path: found.allow_managed_hooks_only for path, found in layers.items()},
    }
    problems = []
    for key, values in switches.items():
        path, is_set = _last_word(values)
        if is_set:
            problems.append(
                Diagnosis("hooks", "problem", f"switched off by {path}", f'Remove "{key}" there.')
            )
    path, gate = _last_word({path: found.env.get("DW_GATE") for path, found in layers.items()})
    if str(gate or os.environ.get("DW_GATE")).lower() == "off":
        message = f"the Stop hook is switched off by DW_GATE=off in {path or 'your environment'}"
        problems.append(Diagnosis("hooks", "problem", message, "Unset DW_GATE there."))
    return problems


def _doubled(layers: Layers) -> list[Diagnosis]:
    fix = "Remove it there: the plugin brings its own."
    return [
        Diagnosis("hooks", "problem", f"doubled: {path} also has a Donewell hook for {hook.event}", fix)
        for path, found in layers.items()
        for hook in _listed(found, {})
        if "donewell/hooks/entry.py" in " ".join(hook.command).replace("\\", "/")
    ]


def _last_word(values: dict[Path, object]) -> tuple[Path | None, object]:
    return next(
        ((path, value) for path, value in reversed(values.items()) if value is not None), (None, None)
    )


def _hooks(folder: Path, table: str) -> list[InstalledHook]:
    places = {"CLAUDE_PLUGIN_ROOT": str(folder), "CLAUDE_CONFIG_DIR": str(settings.config_folder())}
    return _listed(settings.read(folder / table, Settings), places)


def _listed(found: Settings, environment: dict[str, str]) -> list[InstalledHook]:
    import shutil

    shell = [shutil.which("sh") or "sh", "-c"]
    return [
        InstalledHook(
            event,
            group.matcher,
            [*shell, entry.command] if entry.args is None else [entry.command, *entry.args],
            environment,
        )
        for event, groups in found.hooks.items()
        for group in groups
        for entry in group.hooks
    ]
