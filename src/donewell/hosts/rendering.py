"""The kit's skills and roles, for a host other than Claude Code."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewell import kit
from donewell.guard.host import TAKES_TYPED_APPROVAL, settings_folder
from donewell.guard.host_words import in_words_of
from donewell.hosts import runtime
from donewell.project.config import CONFIG_NAME
from donewell.project.errors import DwError
from donewell.project.models_config import ModelSettings
from donewell.project.role_models import for_subagent

# What only Claude Code has: a plugin root, and a dialog that hooks can read.
_REWORDED = {
    r".*\$\{CLAUDE_PLUGIN_ROOT\}.*\n": "",
    r" and you have no dialog to ask them in": "",
}


class Skill(NamedTuple):
    name: str
    description: str
    body: str
    is_for_people: bool  # only a person starts it


class Role(NamedTuple):
    name: str
    description: str
    body: str
    tools: list[str]
    model: dict[str, str]  # its `model` and `effort`, where the project sets them

    def model_fields(self, effort_key: str) -> dict[str, str]:
        return {effort_key if key == "effort" else key: value for key, value in self.model.items()}


def skills(host: str) -> list[Skill]:
    found = []
    for path in sorted((runtime.KIT / "skills").glob("*/SKILL.md")):
        fields, body = kit.parts_of(path)
        if fields["name"] == "approve" and host not in TAKES_TYPED_APPROVAL:
            continue
        for pattern, replacement in _REWORDED.items():
            body = re.sub(pattern, replacement, body)
        is_for_people = fields.get("disable-model-invocation") == "true"
        found.append(
            Skill(f"dw-{fields['name']}", fields["description"], in_words_of(host, body), is_for_people)
        )
    return found


def roles(host: str, folder: Path) -> list[Role]:
    found, settings = [], _model_settings(host, folder)
    for name in (path.stem for path in runtime.role_files()):
        fields, body = kit.role_parts(name)
        tools, model = kit.role_tools(name), for_subagent(settings, name, host)
        found.append(Role(f"dw-{name}", fields["description"], in_words_of(host, body), tools, model))
    return found


def _model_settings(host: str, folder: Path) -> ModelSettings:
    """Only a project's own copy of the roles can follow its config."""
    from donewell.project.config import parse_config

    if folder == Path(settings_folder(host, str(folder.parent))):
        with suppress(OSError, DwError):  # a faulty config is reported by every other command
            return parse_config((folder.parent / CONFIG_NAME).read_text("utf-8-sig", "replace")).models
    return ModelSettings()


def skill_file(skill: Skill, on_subagents: str = "", on_any: str = "") -> bytes:
    """Only a command has arguments put into its text."""
    body = skill.body.replace("$ARGUMENTS", "<what the person wrote with this skill, if anything>")
    may_delegate = "subagent" in body or "`dw done`" in body
    body = "\n\n".join(filter(None, [body, on_subagents * may_delegate, on_any]))
    return markdown({"name": skill.name, "description": skill.description}, body)


def commands_and_skills(host: str) -> dict[str, bytes]:
    """For a host with both. A command costs nothing until it is typed, and a model cannot start one."""
    files = {}
    for skill in skills(host):
        if skill.name != "dw-approve":  # the shim has it
            files[f"commands/{skill.name}.md"] = markdown({"description": skill.description}, skill.body)
        if not skill.is_for_people:
            files[f"skills/{skill.name}/SKILL.md"] = skill_file(skill)
    return files


def markdown(fields: Mapping[str, object], body: str) -> bytes:
    head = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    return f"---\n{head}---\n\n{body}\n".encode()
