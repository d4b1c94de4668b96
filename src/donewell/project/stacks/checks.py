"""Chooses one project's checks and formatters, from the best evidence that there is for each tool."""

import posixpath
from collections.abc import Container, Iterator
from functools import cache

from donewell.project.stacks.commands import Candidate, Use, runnable, use_in, usual_candidate
from donewell.project.stacks.registry import STACKS, TOOLS
from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import Stack, Tool
from donewell.project.stacks.task_checks import build_check, checking_tasks, static_checks
from donewell.project.stacks.task_scope import Scope
from donewell.project.stacks.task_tests import doubtful_suite, suite_checks
from donewell.project.stacks.usage.precommit import hook_calls
from donewell.project.stacks.usage.shell import Call


@cache
def stacks_in(site: Site) -> list[Stack]:
    return [stack for stack in STACKS if stack.is_used(site)]


def choose_checks(site: Site, calls: list[Call], projects: Container[str]) -> list[Candidate]:
    """`calls` are the commands that CI, tox and pre-commit run in this folder, the weightiest first."""
    scope = Scope(site, projects)
    chosen = [*static_checks(scope), *suite_checks(scope), *build_check(scope)]
    chosen += _from_calls(site, calls, chosen)
    for stack in (stack for stack in STACKS if stack in stacks_in(site) or not stack.manifests):
        for candidate in _assumed(site, stack, chosen):
            chosen.append(candidate._replace(assumed=True))
    if not any(check.role == "test" for check in chosen):
        chosen += doubtful_suite(scope)
    ready = {check.tool.call for check in chosen if check.tool and check.is_ready}
    needed = (check for check in chosen if not (check.tool and check.tool.part_of in ready))
    return list({check.command: check for check in needed}.values())


def choose_formatters(site: Site, calls: list[Call]) -> dict[str, str]:
    """Glob to command, for the kinds of file that the project has."""
    calls = [*calls, *(call for task in checking_tasks(site) for call in task.calls if call.site is site)]
    calls += [call for place in site.upwards for call in hook_calls(place)]
    called = [use.tool for use in map(use_in, calls) if use and use.tool.rewrites]
    configured = [tool for tool in TOOLS if tool.rewrites and _evidence(site, tool)]
    formatters: dict[str, str] = {}
    for tool in dict.fromkeys([*called, *configured]):
        supply = TOOLS[tool].supply(site, tool)
        if supply.installed or supply.expected:
            wanted = tuple(tool.extensions.split())
            present = {posixpath.splitext(path)[1] for path in site.files if path.endswith(wanted)}
            for extension in sorted(present - {""}):
                formatters.setdefault(f"*{extension}", runnable(site, tool, tool.rewrites))
    return formatters


def _from_calls(site: Site, calls: list[Call], chosen: list[Candidate]) -> list[Candidate]:
    sources = list(dict.fromkeys(call.source for call in calls))
    by_instance: dict[tuple[Tool, str], list[Use]] = {}
    for use in filter(None, map(use_in, calls)):
        by_instance.setdefault(use.instance, []).append(use)

    found: list[Candidate] = []
    for (tool, _), uses in by_instance.items():
        stack = TOOLS[tool]
        is_bundler = tool.role == "build" and tool.usual_arguments(site) is None
        if (
            (stack.manifests and stack not in stacks_in(site))
            or is_bundler
            or _is_taken(tool, chosen + found)
        ):
            continue
        whole = [use for use in uses if use.can_be_copied and not use.is_partial]
        if whole:
            best = min(whole, key=lambda use: (sources.index(use.call.source), len(use.arguments)))
            candidate = best.candidate()
        else:
            candidate = usual_candidate(site, tool, uses[0].call.source)
        found += [candidate] if candidate else []
    return found


def _is_taken(tool: Tool, chosen: list[Candidate]) -> bool:
    """One test runner a stack; and a task that runs tools unseen stands for all of its role."""
    stack = TOOLS[tool]
    return any(
        other.tool is tool
        or (other.role == tool.role and other.stack is stack and (tool.role == "test" or not other.tool))
        or (other.role == tool.role == "test" and not other.stack)
        for other in chosen
    )


def _assumed(site: Site, stack: Stack, chosen: list[Candidate]) -> Iterator[Candidate]:
    """Tools that the project has but runs nowhere, then the language's own. `chosen` grows meanwhile."""
    for tool in stack.tools:
        is_used = any(other.tool and other.tool.program == tool.program for other in chosen)
        if tool.role == "format" or is_used or _is_taken(tool, chosen):
            continue  # having a formatter does not mean that the project enforces it
        if (source := _evidence(site, tool)) and (candidate := usual_candidate(site, tool, source)):
            yield candidate
    for tool in stack.built_ins(site):
        filled = any(other.is_ready and (other.role, other.stack) == (tool.role, stack) for other in chosen)
        source = "the test files" if tool.role == "test" and stack.name in ("Python", "Node") else "built in"
        if not filled and not _is_taken(tool, chosen) and (candidate := usual_candidate(site, tool, source)):
            yield candidate


def _evidence(site: Site, tool: Tool) -> str | None:
    return tool.config_in(site) or (TOOLS[tool].declaration(site, tool) if tool.unconfigured else None)
