"""OMP."""

from pathlib import Path

from donewell.hosts import placement, rendering, runtime, shims
from donewell.hosts.contract import Inspection, Outcome

TITLE = "OMP"
SHELL_TOOL = "bash"


def package(folder: Path) -> dict[str, bytes]:
    return {
        **rendering.commands_and_skills("omp"),
        **{f"agents/{role.name}.md": _agent(role) for role in rendering.roles("omp", folder)},
        "extensions/donewell.js": shims.javascript("omp", folder),
        # OMP passes over what git ignores, as it does a project's copy, unless this file says otherwise.
        ".ignore": b"!dw-*\n!**/dw-*/*\n!donewell.js\n",
        shims.DW_PATH: runtime.dw_script(),
    }


def _agent(role: rendering.Role) -> bytes:
    tools = [tool.lower() for tool in role.tools if tool != "WebFetch"]  # `read` takes an address too
    fields = {"name": role.name, "description": role.description, "tools": tools, "blocking": True}
    fields |= role.model_fields("thinking")
    return rendering.markdown(fields, f"{role.body}\n\nYield your whole reply as one string in `data`.")


def install(project: Path | None = None) -> Outcome:
    return placement.place("omp", project, package(placement.folder_for("omp", project)))


def uninstall(project: Path | None = None) -> Outcome:
    return placement.take_away("omp", project)


def inspect(project: Path | None, *, starts_host: bool = False) -> Inspection:
    folder, diagnoses = placement.find("omp", project, package)
    if not folder:
        return Inspection(diagnoses)
    if starts_host:
        fix = "Take donewell out of `disabledExtensions` in OMP's config.yml."
        diagnoses.append(shims.probe(["omp", "--mode", "rpc", "--no-session"], project or Path.cwd(), fix))
    return Inspection(diagnoses, shims.hooks_of("omp"), placement.repair("omp", folder))
