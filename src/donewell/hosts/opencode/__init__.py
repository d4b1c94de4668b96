"""OpenCode, versions 1 and 2, which load the same files."""

import shutil
import subprocess
from pathlib import Path

from donewell.hosts import placement, rendering, runtime, shims
from donewell.hosts.contract import Inspection, Outcome

TITLE = "OpenCode"
SHELL_TOOL = "bash"

# The host's permission, and the tool that a role needs for it.
_PERMISSIONS = {"read": "Read", "bash": "Bash", "edit": "Edit", "webfetch": "WebFetch"}
_FOR_NO_ROLE = ("task", "question", "skill", "websearch")


def package(folder: Path) -> dict[str, bytes]:
    return {
        **rendering.commands_and_skills("opencode"),
        **{f"agents/{role.name}.md": _agent(role) for role in rendering.roles("opencode", folder)},
        "plugins/donewell.js": shims.javascript("opencode", folder),
        shims.DW_PATH: runtime.dw_script(),
    }


def _agent(role: rendering.Role) -> bytes:
    """An `allow` here would override the user's own rules, so it only denies. The guard refuses the rest."""
    lacking = [name for name, tool in _PERMISSIONS.items() if tool not in role.tools]
    denied = dict.fromkeys([*lacking, *_FOR_NO_ROLE], "deny")
    fields = {"description": role.description, "mode": "subagent", "permission": denied}
    return rendering.markdown(fields | role.model_fields("variant"), role.body)


def install(project: Path | None = None) -> Outcome:
    return placement.place("opencode", project, package(placement.folder_for("opencode", project)))


def uninstall(project: Path | None = None) -> Outcome:
    return placement.take_away("opencode", project)


def inspect(project: Path | None, *, starts_host: bool = False) -> Inspection:
    folder, diagnoses = placement.find("opencode", project, package)
    if not folder:
        return Inspection(diagnoses)
    if starts_host:
        fix = (
            "It needs OpenCode 1.19 or newer, without OPENCODE_PURE or a setting that leaves the plugin out."
        )
        diagnoses.append(shims.probe(_loading_command(), project or Path.cwd(), fix))
    return Inspection(diagnoses, shims.hooks_of("opencode"), placement.repair("opencode", folder))


def _loading_command() -> list[str]:
    program = shutil.which("opencode")
    version = subprocess.run([program, "--version"], capture_output=True, text=True).stdout if program else ""
    is_first = version.rpartition(" ")[2].lstrip("v").startswith("1.")
    return ["opencode", "debug", "config"] if is_first else ["opencode", "models", "--standalone"]
