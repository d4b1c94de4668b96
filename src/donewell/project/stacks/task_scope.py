"""Judges the steps of a package script or Makefile target, from one project's point of view."""

import posixpath
import re
from collections.abc import Container
from functools import cache

from donewell.project.process import quote
from donewell.project.stacks.commands import Candidate, Use, is_unfit, use_in
from donewell.project.stacks.node import members
from donewell.project.stacks.registry import STACKS
from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import Role, Stack, Supply
from donewell.project.stacks.usage import scripts
from donewell.project.stacks.usage.shell import Call
from donewell.project.stacks.usage.tasks import Task, tasks_named

TEST_NAMES = ("test", "tests", "test:unit", "test-unit", "unit", "unittest", "test:run", "test:ci")
# Under these names, even a command of an unknown tool is taken for a check.
ROLE_BY_NAME: dict[str, Role] = {
    "lint": "lint",
    **dict.fromkeys(("typecheck", "type-check", "check-types", "types", "test:types"), "types"),
}
CLEANING = re.compile(r"(rm|rimraf|del|which|command|exit|go clean)( |$)")
HOUSEKEEPING = re.compile(rf"{CLEANING.pattern}|(mkdir|cp|mv|touch|export|source|\.)( |$)|$")


class Scope:
    def __init__(self, site: Site, projects: Container[str]) -> None:
        self.site = site
        self._projects = projects

    def is_elsewhere(self, step: Task | Call) -> bool:
        """Another project runs it, from its own config."""
        return step.site is not self.site and step.site.folder in self._projects

    def is_harmless(self, call: Call) -> bool:
        return not is_unfit(call) and not self.is_elsewhere(call) and self._is_fit_in_members(call)

    def suits_a_test(self, step: Task | Call) -> bool:
        """Whether it can be part of a test check just as it is written."""
        if isinstance(step, Task):
            return step.name not in ROLE_BY_NAME and all(map(self.suits_a_test, step.steps))
        if not (use := use_in(step)):
            return self.is_harmless(step) and ROLE_BY_NAME.keys().isdisjoint(scripts.fanned_out(step.text))
        if use.tool.role == "test":
            return use.is_fit_as_written and not self.is_elsewhere(step)
        return (use.tool.role == "build" or compiles(use)) and self.is_harmless(step)

    def from_here(self, step: Task | Call, command: str) -> str:
        folder = posixpath.relpath(f"/{step.site.folder}", f"/{self.site.folder}")
        return command if step.site is self.site else f"(cd {quote(folder)} && {command})"

    def unknown(self, role: Role, command: str, call: Call, source: str) -> Candidate:
        """A check whose tool, the one in `call`, no stack knows."""
        program, stack = call.text.partition(" ")[0], stack_of(call)
        installed = "/" in program or call.entangled or not program or self.site.finds_program(program)
        install = f"run `{scripts.manager(self.site)} install`" if stack else f"install {program}"
        supply = Supply(installed, role == "test" or bool(stack), install)
        return Candidate(role, command, source, supply, stack=stack, reach=call.text)

    def _is_fit_in_members(self, call: Call) -> bool:
        """A script that is run in a workspace's packages must be fit in each. Some of them are not all."""
        in_some = scripts.aimed_at_some(call.text)
        if any(name in TEST_NAMES or name in ROLE_BY_NAME for name in in_some):
            return False
        names = scripts.fanned_out(call.text) or in_some
        return all(_is_fit_everywhere(self.site, name) for name in names)

    def is_fit(self, task: Task) -> bool:
        if task.name in TEST_NAMES:
            return self.suits_a_test(task)
        if task.name.startswith("format") and not all(map(use_in, task.calls)):
            return False  # an unknown formatter probably writes
        uses = [
            use for use in map(use_in, task.calls) if use and use.tool.role != "build" and not compiles(use)
        ]
        return not any(map(is_unfit, task.calls)) and all(use.is_fit_as_written for use in uses)


@cache
def _is_fit_everywhere(workspace: Site, script: str) -> bool:
    return all(
        Scope(site, ()).is_fit(task) for site in members(workspace) for task in tasks_named(site, script)
    )


def compiles(use: Use) -> bool:
    """`tsc` either checks types or prepares the tests, depending on whether it writes anything."""
    if use.tool.call != "tsc" or "--noemit" in use.arguments.lower():
        return False
    site = use.call.site
    settings = " ".join(site.text(name) for name in site.names if name.startswith("tsconfig"))
    return bool(re.search(r"build|compile", use.call.source)) or not re.search(r'"noEmit":\s*true', settings)


def stack_of(call: Call) -> Stack | None:
    """The stack in whose manifest the command is written, if it is."""
    manifest = posixpath.basename(call.source.rpartition(", ")[0])
    return next((stack for stack in STACKS if manifest in stack.manifests), None)
