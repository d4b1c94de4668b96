"""Writes a project's config, and adds to one without disturbing what a person wrote there."""

from collections.abc import Container, Iterator
from typing import Any

import tomlkit

from donewell.project.stacks.app import start_command
from donewell.project.stacks.commands import Candidate
from donewell.project.stacks.projects import Project, names_for

_HEADER = (
    "Donewell's config. `dw gate` runs these commands in this folder.",
    "Edit it freely: `dw init` keeps your changes.",
)
_TABLE_NOTES = {
    "format": "Run on each file that an agent edits; the file's path is appended.",
    "app": "For `dw browse`, and for tests/browser/*.steps. $PORT is a free port.",
}


def new_config(project: Project, tables: dict[str, object]) -> str:
    """`tables` are further top-level tables, such as the lanes."""
    document: Any = tomlkit.document()
    for line in _HEADER:
        document.add(tomlkit.comment(line))
    document["version"] = 1
    if project.needs:
        document["needs"] = project.needs
        document.item("needs").comment("a change there runs these checks too")

    document["commands"] = commands = tomlkit.table()
    for name, check in project.checks.items():
        _add_check(commands, name, check)
    if not project.checks:
        commands.add(tomlkit.comment('test = "the command that runs your tests"'))
    formatters = {"format": project.formatters} if project.formatters else {}
    app = {"app": {"start": start}} if (start := start_command(project.site)) else {}
    for name, table in {**formatters, **app, **tables}.items():
        document[name] = table
        if name in _TABLE_NOTES and not _holds_only_tables(table):
            document[name].comment(_TABLE_NOTES[name])
    return tomlkit.dumps(document)


def offers(project: Project) -> dict[str, Candidate | str]:
    """All that a config could get, under keys that outlast a changed flag or name."""
    checks = {
        f"check {check.tool.call if check.tool else check.role}": check for check in project.checks.values()
    }
    formatters = {f"format {glob}": command for glob, command in project.formatters.items()}
    app = {"app": start} if (start := start_command(project.site)) else {}
    return {**checks, **formatters, **app, **{f"needs {folder}": folder for folder in project.needs}}


def missing_checks(text: str, project: Project) -> Iterator[tuple[str, Candidate]]:
    """The offers of checks for which the file has nothing, under any name."""
    document = tomlkit.parse(text).unwrap()
    long_forms = [options.get("command", "") for options in document.get("checks", {}).values()]
    written = [f" {command} " for command in [*document.get("commands", {}).values(), *long_forms]]
    names = {*document.get("commands", {}), *document.get("checks", {})}
    for key, check in offers(project).items():
        if isinstance(check, Candidate) and (check.tool or check.role not in names):
            signs = [check.command, *([check.tool.call] if check.tool else [])]
            if not any(f" {sign} " in command for sign in signs for command in written):
                yield key, check


def extended_config(text: str, project: Project, offered: Container[str]) -> str:
    """Add only what was never offered before. Whatever else is absent, a person removed."""
    document: Any = tomlkit.parse(text)
    for key, check in missing_checks(text, project):
        if key not in offered and check.is_ready:
            taken = {*document.get("commands", {}), *document.get("checks", {})}
            name = next(name for name in names_for(check) if name not in taken)
            _add_check(document.setdefault("commands", tomlkit.table()), name, check)
    for glob, command in project.formatters.items():
        if f"format {glob}" not in offered:
            document.setdefault("format", tomlkit.table()).setdefault(glob, command)
    for folder in project.needs:
        if f"needs {folder}" not in offered and folder not in document.get("needs", []):
            document.setdefault("needs", []).append(folder)
    if "app" not in offered and (start := start_command(project.site)):
        document.setdefault("app", {"start": start})
    extended = tomlkit.dumps(document)
    return (
        extended.replace("\r\n", "\n").replace("\n", "\r\n")
        if "\r\n" in text and extended != text
        else extended
    )


def on_one_line(text: str) -> str:
    """A file's name or a script may hold line breaks or terminal codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _add_check(table: Any, name: str, check: Candidate) -> None:
    is_easier_literal = '"' in check.command and "'" not in check.command and check.command.isprintable()
    value = tomlkit.string(check.command, literal=is_easier_literal)
    if not check.is_ready:
        line = f"{name} = {value.as_string()}  # {check.origin}"
        table.add(tomlkit.comment(on_one_line(line)))
        return
    if not isinstance(table, tomlkit.items.InlineTable):
        value.comment(on_one_line(check.source)).trivia.comment_ws = "  "
    table[name] = value


def _holds_only_tables(table: object) -> bool:
    return isinstance(table, dict) and all(isinstance(value, dict) for value in table.values())
