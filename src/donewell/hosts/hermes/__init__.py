"""Hermes Agent. It loads nothing from a project, so the user's copy lists the projects that it serves."""

import json
from pathlib import Path

from donewell.hosts import placement, rendering, runtime, shims
from donewell.hosts.contract import Diagnosis, Inspection, Outcome
from donewell.hosts.hermes import config
from donewell.hosts.package import is_package
from donewell.project.errors import DwError
from donewell.project.files import read_json

TITLE = "Hermes"
SHELL_TOOL = "terminal"

_PLUGIN = f"plugins/{config.PLUGIN}"
_TYPED = ("dw-approve", "dw-resume")  # commands of the shim, since a model can load any skill
_SUBAGENTS = (
    "To start a subagent, call `delegate_task`. Its goal is the line `Role: NAME`, then the whole prompt."
)


def package(folder: Path, projects: list[str] | None = None) -> dict[str, bytes]:
    skills = rendering.skills("hermes")
    commands = {skill.name.removeprefix("dw-"): skill.description for skill in skills if skill.name in _TYPED}
    settings = json.loads(shims.settings("hermes", folder)) | {"commands": commands, "projects": projects}
    return {
        **{f"skills/donewell/{s.name}/SKILL.md": _skill(s) for s in skills if s.name not in _TYPED},
        f"{_PLUGIN}/plugin.yaml": f"name: {config.PLUGIN}\ndescription: Donewell's guard and gate\n".encode(),
        f"{_PLUGIN}/__init__.py": Path(__file__).with_name("shim.py").read_bytes(),
        f"{_PLUGIN}/settings.json": json.dumps(settings, indent=2).encode(),
        shims.DW_PATH: runtime.dw_script(),
    }


def _skill(skill: rendering.Skill) -> bytes:
    if skill.is_for_people:
        skill = skill._replace(description=f"Only on request. {skill.description}")
    return rendering.skill_file(skill, _SUBAGENTS)


def install(project: Path | None = None) -> Outcome:
    folder = placement.folder_for("hermes", None)
    if project and is_package(folder) and not _projects(folder):
        raise DwError(
            "Donewell is installed for all your projects. Keep that, or run `dw uninstall hermes` first."
        )
    enabled = config.with_plugin(folder, True)  # refuses a broken file before anything is written
    projects = sorted({*_projects(folder), str(project.resolve())}) if project else None
    outcome = placement.place("hermes", None, package(folder, projects))
    config.save(folder, enabled)
    return outcome


def uninstall(project: Path | None = None) -> Outcome:
    folder = placement.folder_for("hermes", None)
    if project and str(project.resolve()) not in _projects(folder):
        return Outcome(str(folder))
    if project and (others := [root for root in _projects(folder) if root != str(project.resolve())]):
        outcome = placement.place("hermes", None, package(folder, others))
        outcome.removed.append(f"{project} from the projects that Donewell serves in Hermes")
        return outcome
    config.save(folder, config.with_plugin(folder, False))
    return placement.take_away("hermes", None)


def inspect(project: Path | None, *, starts_host: bool = False) -> Inspection:
    folder, diagnoses = placement.find("hermes", None, lambda at: package(at, _projects(at) or None))
    if not folder:
        return Inspection(diagnoses)
    if project and _projects(folder) and str(project.resolve()) not in _projects(folder):
        fix = "Run `dw install hermes --project` here."
        return Inspection([Diagnosis("plugin", "notice", "installed for other projects only", fix)])
    if starts_host:
        fix = f"Run `hermes plugins enable {config.PLUGIN}`, and unset HERMES_SAFE_MODE."
        diagnoses.append(shims.probe(["hermes", "tools", "list"], project or Path.cwd(), fix))
    return Inspection(diagnoses, shims.hooks_of("hermes"), placement.repair("hermes", folder))


def _projects(folder: Path) -> list[str]:
    return (read_json(folder / _PLUGIN / "settings.json") or {}).get("projects") or []
