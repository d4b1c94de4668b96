"""Installs the plugin for the user, and removes it however it was installed."""

import json
import subprocess
from pathlib import Path
from typing import Any

from donewell.hosts.claude import marketplace, plugin, settings
from donewell.hosts.contract import Outcome
from donewell.hosts.package import remove_package, write_package
from donewell.hosts.placement import rewrite
from donewell.project.errors import DwError

_NOT_FOR_A_PROJECT = (
    "Claude Code takes a plugin for one project only from a marketplace: "
    f"`claude plugin {{}} {settings.MARKETPLACE_ID} --scope local`. Or leave out --project."
)


def install(project: Path | None = None) -> Outcome:
    if project:
        raise DwError(_NOT_FOR_A_PROJECT.format("install"))
    settings.read(settings.user_settings(), settings.Settings)  # it could be what switches the hooks off
    folder = settings.direct_folder()
    if settings.marketplace_copy():
        raise DwError(
            "Donewell is already installed from its marketplace, and Claude Code would load only that copy. "
            f"Keep using it, or run `claude plugin uninstall {settings.MARKETPLACE_ID}` and try again."
        )
    if (folder / "SKILL.md").exists():
        raise DwError(f"{folder} holds a skill of yours with the same name. Rename it, then try again.")
    return write_package(folder, plugin.package())


def uninstall(project: Path | None = None) -> Outcome:
    import shutil

    if project:
        raise DwError(_NOT_FOR_A_PROJECT.format("uninstall"))
    settings.read(settings.user_settings(), settings.Settings)  # refuse before anything is removed
    from_marketplace = _remove_marketplace()
    outcome = remove_package(settings.direct_folder())
    outcome.removed += from_marketplace + _forget_in_settings()
    plugins = settings.plugins_folder()
    data = [name.replace("@", "-") for name in (settings.DIRECT_ID, settings.MARKETPLACE_ID)]
    for folder in [plugins / "cache" / marketplace.NAME, *(plugins / "data" / name for name in data)]:
        if folder.is_dir():
            shutil.rmtree(folder)
            outcome.removed.append(str(folder))
    return outcome


def _remove_marketplace() -> list[str]:
    """The host keeps these records, so the host removes them, and the plugin with them."""
    import shutil

    if not settings.knows_marketplace():
        return []
    arguments = ["plugin", "marketplace", "remove", marketplace.NAME]
    way_forward = f"Run `claude {' '.join(arguments)}`, then try again."
    program = shutil.which("claude")
    if not program:
        raise DwError(f"Donewell came from its marketplace, and `claude` is not on PATH. {way_forward}")
    done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        reason = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise DwError(f"Claude Code did not remove the marketplace: {reason}. {way_forward}")
    return [f"the {marketplace.NAME} marketplace and its plugin"]


def _forget_in_settings() -> list[str]:
    """`claude plugin disable` leaves a key behind, which would also switch off a later install."""
    path = settings.user_settings()
    values = settings.read(path, dict[str, Any])
    if values.get("enabledPlugins", {}).pop(settings.DIRECT_ID, None) is None:
        return []
    rewrite(path, json.dumps(values, indent=2, ensure_ascii=False) + "\n")
    return [f'"{settings.DIRECT_ID}" in {path}']
