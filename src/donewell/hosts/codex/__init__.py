"""Codex. Its hooks speak as Claude Code's do, so it needs no shim."""

import json
import shutil
from pathlib import Path

from donewell.hosts import placement, rendering, runtime
from donewell.hosts.codex import hook_table, trust
from donewell.hosts.contract import Diagnosis, Inspection, Outcome

TITLE = "Codex"
SHELL_TOOL = "Bash"

_SANDBOX = (
    "`dw` keeps its records under `.git`, which the sandbox makes read-only. Run it with escalated "
    "permissions, alone on its line, and suggest its first two words as the prefix rule."
)
_SUBAGENTS = (
    "Start a subagent with its name as `agent_type`, and fork no history into it. If its prompt names a lens "
    "and you can give a `task_name`, begin that with the lens's name, in underscores."
)
_ONLY_ON_REQUEST = b"policy:\n  allow_implicit_invocation: false\n"


def package(folder: Path) -> dict[str, bytes]:
    return _own_files(folder) | {hook_table.NAME: hook_table.as_text(hook_table.ours()).encode()}


def _own_files(folder: Path) -> dict[str, bytes]:
    runtime.verify_interpreter()
    files = {}
    for skill in rendering.skills("codex"):
        files[f"skills/{skill.name}/SKILL.md"] = rendering.skill_file(skill, _SUBAGENTS, _SANDBOX)
        if skill.is_for_people:
            files[f"skills/{skill.name}/agents/openai.yaml"] = _ONLY_ON_REQUEST
    for role in rendering.roles("codex", folder):
        fields = {"name": role.name, "description": role.description, "developer_instructions": role.body}
        fields |= role.model_fields("model_reasoning_effort")
        rows = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        files[f"agents/{role.name}.toml"] = "".join(rows).encode()
    return files


def install(project: Path | None = None) -> Outcome:
    folder = placement.folder_for("codex", project)
    table = hook_table.read(folder)
    trust.read_config()  # a broken file is refused before anything is written
    outcome = placement.place("codex", project, _own_files(folder), merged=(hook_table.NAME,))
    trust.follow(folder, hook_table.save(folder, table, hook_table.ours()))
    trust.grant(folder, project or Path.home())
    return outcome


def uninstall(project: Path | None = None) -> Outcome:
    folder = placement.folder_for("codex", project)
    table = hook_table.read(folder)
    trust.read_config()
    moves = hook_table.save(folder, table, {})
    trust.follow(folder, moves)
    outcome = placement.take_away("codex", project)
    outcome.removed += [f"Donewell's hooks in {folder / hook_table.NAME}"] if moves else []
    return outcome


def inspect(project: Path | None, *, starts_host: bool = False) -> Inspection:
    folder, diagnoses = placement.find("codex", project, _own_files)
    if not folder:
        return Inspection(diagnoses)
    repair = placement.repair("codex", folder)
    diagnoses.append(trust.diagnose(folder, project or Path.home(), repair))
    if not shutil.which("dw"):
        message = "`dw` is not on PATH, and Codex lets no hook put it there"
        diagnoses.append(
            Diagnosis("shell", "notice", message, "Add its folder to PATH before you start Codex.")
        )
    return Inspection(diagnoses, hook_table.installed(folder), repair)
