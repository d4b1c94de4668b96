"""`dw init`."""

import argparse
import os
import sys
from collections.abc import Iterator

import msgspec

from donewell.cli.output import print_json
from donewell.flow.setup import Plan, PlannedFile, carry_out, plan_setup
from donewell.project.config import CONFIG_NAME
from donewell.project.findings import counted, listing
from donewell.project.repo import Repo
from donewell.project.stacks.config_file import on_one_line

_ACTIONS = {"create": "new", "extend": "yours, with additions", "keep": "kept as it is"}
_NOT_CONFIRMED = 3


class Row(msgspec.Struct):
    name: str
    command: str
    source: str = ""


def init_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="write and trust without asking")


def init_command(options: argparse.Namespace) -> int:
    plan = plan_setup(Repo.around(os.getcwd()))
    stream = sys.stderr if options.json else sys.stdout
    can_ask = sys.stdin is not None and sys.stdin.isatty()
    was_done = plan.is_done
    will_ask = can_ask and not (options.yes or was_done)
    if will_ask or not options.json:
        print("\n".join(map(on_one_line, _overview(plan))), file=stream, flush=True)

    agreed = options.yes or was_done or (will_ask and _agrees(plan))
    if agreed:
        carry_out(plan)
        ending = _summary(plan, was_done)
    else:
        ending = "Nothing was written or trusted." + (
            "" if will_ask else " To go ahead, run `dw init --yes`."
        )
    if options.json:
        print_json(_report(plan, agreed, ending))
    else:
        print(on_one_line(ending))
    return 0 if agreed else _NOT_CONFIRMED


def _agrees(plan: Plan) -> bool:
    writes = any(file.action != "keep" for file in plan.files)
    question = f"{'Write this, and let' if writes else 'Let'} Donewell's hooks run these commands? [Y/n] "
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().lower().replace(" ", "") in ("\n", "y\n", "yes\n")


def _overview(plan: Plan) -> Iterator[str]:
    for file in plan.files:
        stacks = ", ".join(file.project.stacks)
        yield f"{file.path} ({_ACTIONS[file.action]}){': ' if stacks else ''}{stacks}"
        yield from _table([*_checks(file), *_extras(file)])
        if left_out := _left_out(file):
            yield "  Found, but left out:"
            yield from _table(left_out)
        yield ""
    if plan.in_force:
        yield "The base has a different config. It stays in force, and only its commands are trusted:"
        yield from (f"  {command}" for command in plan.in_force.commands)
        yield ""
    if notes := list(_notes(plan)):
        yield from (*notes, "")


def _table(rows: list[Row]) -> Iterator[str]:
    names = max((len(row.name) for row in rows), default=0)
    commands = max((len(row.command) for row in rows if len(row.command) < 50), default=0)
    return (f"  {row.name:<{names}}  {row.command:<{commands}}  {row.source}".rstrip() for row in rows)


def _checks(file: PlannedFile) -> list[Row]:
    sources = {check.command: check.source for check in file.project.checks.values()}
    return [Row(c.name, c.command, sources.get(c.command, "")) for c in file.config.checks_in("")]


def _extras(file: PlannedFile) -> Iterator[Row]:
    for command in dict.fromkeys(file.config.format.values()):
        globs = [glob for glob, other in file.config.format.items() if other == command]
        yield Row("on edit", command, f"for {' '.join(globs)}")
    for name, values in (("needs", file.config.needs), ("lanes", list(file.config.lanes))):
        if values:
            yield Row(name, ", ".join(values))


def _left_out(file: PlannedFile) -> list[Row]:
    return [Row(check.role, check.command, check.origin) for check in file.left_out]


def _notes(plan: Plan) -> Iterator[str]:
    for path, why in plan.unreadable.items():
        yield f"Could not read {path}, so nothing comes from it: {why}"
    for remedy, labels in _not_installed(plan).items():
        yield f"Not installed yet: {listing(labels)}. The gate is incomplete until you {remedy}."
    if not any(check.kind == "test" and not check.app for check in plan.policy.checks):
        yield 'No tests were found. If there are some, add `test = "..."` under [commands].'
    if len(plan.files) > 1 and plan.files[0].project.site.ignores_any(CONFIG_NAME):
        yield f"Git ignores {CONFIG_NAME}. With several projects, only files that git sees are in force."
    if plan.in_force:
        yield "The edited config applies once a person runs `dw approve`."


def _not_installed(plan: Plan) -> dict[str, list[str]]:
    """The checks that cannot run yet, by their remedy."""
    missing: dict[str, list[str]] = {}
    for file in plan.files:
        supplies = {check.command: check.supply for check in file.project.checks.values()}
        for check in file.config.checks_in(file.project.site.folder):
            if (supply := supplies.get(check.command)) and not supply.installed:
                missing.setdefault(supply.install or "install the tool", []).append(check.label)
    return missing


def _summary(plan: Plan, was_done: bool) -> str:
    written = [file.path for file in plan.files if file.action != "keep"]
    commands = counted(len(plan.policy.commands), "command")
    if was_done:
        return "Nothing to do: these commands are already trusted."
    if not written:
        return f"Trusted {commands} on this machine. Next: `dw gate`."
    files = written[0] if len(written) == 1 else f"{len(written)} config files"
    return f"Wrote {files} and trusted {commands}. Next: run `dw gate`, and commit the config."


def _report(plan: Plan, agreed: bool, message: str) -> dict[str, object]:
    projects = [
        {
            "folder": file.project.site.folder,
            "path": file.path,
            "action": file.action,
            "stacks": file.project.stacks,
            "checks": _checks(file),
            "left_out": _left_out(file),
            "format": file.config.format,
            "needs": file.config.needs,
        }
        for file in plan.files
    ]
    return {
        "applied": agreed,
        "written": [file.path for file in plan.files if agreed and file.action != "keep"],
        "trusted": plan.policy.commands if agreed else [],
        "needs_approval": plan.in_force is not None,
        "projects": projects,
        "notes": list(_notes(plan)),
        "message": message,
    }
