"""Turns a command that the project runs into one that a gate may run: it only reads, and it ends."""

import re
from functools import cache
from typing import NamedTuple

from donewell.project.stacks.registry import TOOLS, tool_called
from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import COSMETIC, Role, Stack, Supply, Tool, flags
from donewell.project.stacks.usage.scripts import program_run_by
from donewell.project.stacks.usage.shell import Call

INSTALLS = re.compile(
    r"\b(install|venv|virtualenv|ensurepip|uv (sync|lock)|npm (ci|i)|go (get|mod)"
    r"|rustup|submodule)\b(?![/.-])"
)
_UNFIT_SIGNS = (
    # It needs the network, a service or a browser.
    r"\b(curl|wget|docker|podman|kubectl|ssh|sudo|codecov|coveralls|publish|deploy|playwright|cypress)\b(?![/.])",
    r"\b(dlx|uvx)\b|@latest",
    # It runs commands that cannot be read here.
    r"^(\S+=\S* )*((uv|poetry|pdm) run |python\S* -m )?"
    r"(tox|nox|pre-commit|prek|hatch|just|task|poe|invoke)( |$)",
    # It rewrites files, or never ends.
    r" --(fix|write|watch|update|in-place|apply)(?![\w-]*=false)",
    r"\b(nodemon|lint-staged|go fmt|go generate)\b",
    r"(^|\| )(?!(diff|sort|uniq|grep|wc|python3?|perl|ruby|g?cc|[cg]\+\+|clang) )[^|]* -[uwi]( |$)",
    # It fails on any uncommitted change, reports on coverage, or only fails.
    r"\bgit (?!ls-files|grep|describe|rev-parse)|\bcoverage (?!run)|go tool cover|^exit [1-9]",
)
_UNFIT = re.compile("|".join(_UNFIT_SIGNS))
_PLUMBED = re.compile(r"(^| )\d?[<>|&][^'\"]*$|(^| )\| .*")
_BY_HOOK = {hook: tool for tool in TOOLS for hook in tool.hooks.split()}


class Candidate(NamedTuple):
    """A check that the config could hold."""

    role: Role
    command: str
    source: str
    supply: Supply
    tool: Tool | None = None
    stack: Stack | None = None
    assumed: bool = False  # the project has the tool, but runs it nowhere that could be read
    reach: str = ""  # the command behind a task's name
    doubt: str = ""  # why it may not be fit to run

    @property
    def is_ready(self) -> bool:
        return self.supply.installed or self.supply.expected

    @property
    def origin(self) -> str:
        """Where it is from and, if it is not ready, why not."""
        return self.source if self.is_ready else f"{self.source}; {self.doubt or 'not installed'}"


class Use(NamedTuple):
    """A call of a known tool."""

    call: Call
    tool: Tool
    arguments: str

    @property
    def is_partial(self) -> bool:
        return bool(flags(self.tool.partial).search(self.arguments))

    @property
    def instance(self) -> tuple[Tool, str]:
        found = flags(self.tool.instance).search(self.arguments)
        return self.tool, re.sub(r".*[= ](\./)?(tsconfig\.json$|\.$)?", "", found[0]) if found else ""

    @property
    def can_be_copied(self) -> bool:
        return not re.search(r"[$`]", self.call.variables + self.tool.checking(self.arguments))

    def candidate(self) -> Candidate | None:
        call, tool, arguments = self
        if not self.can_be_copied:
            return usual_candidate(call.site, tool, call.source)
        if call.needs_target and not any(call.site.at(word).files for word in arguments.split()):
            target = tool.usual_arguments(call.site) or ""
            arguments += "" if target.partition(" ")[0] in arguments.split() else f" {target}"
        return _candidate(call.site, tool, arguments.strip(), call.source, call.variables)

    @property
    def is_fit_as_written(self) -> bool:
        fit = _candidate(self.call.site, self.tool, self.arguments, "", self.call.variables).command
        written = re.sub(r"^(npx|(pnpm|yarn)( exec)?) (?!audit)", "", self.call.written)
        return not self.call.entangled and _essence(fit) == _essence(written)


@cache
def use_in(call: Call) -> Use | None:
    if re.search(r" (--version|--help|version)$", call.text):
        return None
    hook, _, arguments = call.text.partition(" ")
    if call.needs_target and hook in _BY_HOOK and not tool_called(call.text):
        return Use(call, _BY_HOOK[hook], arguments)
    for text in (call.text, program_run_by(call.text)):
        if tool := tool_called(text):
            return Use(call, tool, _PLUMBED.sub("", tool.arguments_in(text) or ""))
    return None


def usual_candidate(site: Site, tool: Tool, source: str) -> Candidate | None:
    arguments = tool.usual_arguments(site)
    return None if arguments is None else _candidate(site, tool, arguments, source)


def runnable(site: Site, tool: Tool, command: str) -> str:
    stack = TOOLS[tool]
    launcher = stack.supply(site, tool).launcher
    return f"{launcher} {command}" if launcher else stack.adapt(site, command)


def is_unfit(call: Call) -> bool:
    """Whether a command of an unknown tool looks as if it writes, waits, installs or needs the network."""
    stand_in = call.entangled and call.text.startswith("exit ")  # as in `check || exit 1`
    return not stand_in and bool(INSTALLS.search(call.written) or _UNFIT.search(call.written))


def _candidate(site: Site, tool: Tool, arguments: str, source: str, variables: str = "") -> Candidate:
    command = tool.template.format(variables + runnable(site, tool, tool.checking(arguments)))
    stack = TOOLS[tool]
    return Candidate(tool.role, command, source, stack.supply(site, tool), tool, stack, reach=command)


def _essence(command: str) -> list[str]:
    return sorted(flags(COSMETIC).sub("", command).replace(" --run", " run").split())
