"""Takes lint, type and build checks from the scripts and targets whose names say that they check.

A task that is one fit command is called by its name. Any other is taken apart, so that a failure
which the base already has in one tool cannot hide the results of the next.
"""

import re
from collections.abc import Iterator
from functools import cache

from donewell.project.stacks.commands import Candidate, Use, is_unfit, use_in
from donewell.project.stacks.site import Site
from donewell.project.stacks.task_scope import HOUSEKEEPING, ROLE_BY_NAME, Scope, compiles, stack_of
from donewell.project.stacks.usage.scripts import fanned_out, to_the_end
from donewell.project.stacks.usage.shell import Call
from donewell.project.stacks.usage.tasks import Task, task_names, tasks_named

_CHECKING = re.compile(
    r"lint|check|type|format|fmt|verify|validate|style|static|mypy|tsc|prettier|eslint|ruff|vet|audit|secur|test"
)
_NOT_CHECKING = re.compile(r"fix|write|watch|update|staged|dev\b|e2e|bench|docs?\b|example")
_ONLY_FORMATS = re.compile(r"(format|fmt|prettier|style)(?!.*(check|lint|verify|ci))")
_OUTPUT_FOLDERS = ("dist", "build", "lib", "out", ".next", ".output")

Keyed = tuple[object, Candidate]  # the key is the same for runs that would repeat each other


@cache
def checking_tasks(site: Site) -> list[Task]:
    names = [name for name in task_names(site) if _CHECKING.match(name) and not _NOT_CHECKING.search(name)]
    names.sort(key=lambda name: (name not in ROLE_BY_NAME, bool(_ONLY_FORMATS.match(name)), len(name)))
    return [task for name in names for task in tasks_named(site, name)]


def static_checks(scope: Scope) -> Iterator[Candidate]:
    """Everything but tests and builds. The first task that runs a tool decides how it is run."""
    taken: set[object] = set()
    for task in checking_tasks(scope.site):
        found = _in_task(scope, task, task)
        yield from (candidate for key, candidate in found if key not in taken)
        taken.update(key for key, _ in found)


def build_check(scope: Scope) -> Iterator[Candidate]:
    """A `build` script that only bundles, into a folder that git ignores."""
    site = scope.site
    for task in tasks_named(site, "build"):
        work = [call for call in task.calls if not HOUSEKEEPING.match(call.text)]
        only_bundles = work and all(call.site is site and _bundles(call) for call in work)
        is_tracked = "dist" in site.names
        if only_bundles and not is_tracked and site.ignores_any(*(f"{name}/x" for name in _OUTPUT_FOLDERS)):
            yield scope.unknown("build", task.invocation, work[0], task.source)


def _bundles(call: Call) -> bool:
    use = use_in(call)
    return bool(use and use.tool.role in ("build", "types") and stack_of(call)) and not is_unfit(call)


def _in_task(scope: Scope, task: Task, top: Task) -> list[Keyed]:
    found: list[Keyed] = []
    for step in task.steps:
        found += _in_task(scope, step, top) if isinstance(step, Task) else _in_call(scope, step, top)
    calls = task.calls
    if task.site is not scope.site or not calls or not all(map(scope.is_harmless, calls)):
        return found
    uses = list(filter(None, map(use_in, calls)))
    if len(found) == len(calls) == 1 and all(use.is_fit_as_written for use in uses):
        key, candidate = found[0]
        return [(key, candidate._replace(command=task.invocation))]
    role = ROLE_BY_NAME.get(top.name)
    if top.name.startswith("format") and all(fanned_out(call.text) for call in calls):
        role = "format"
    if role and not uses and task is top:
        stops_early = (
            len(calls) == 1 and calls[0].is_plain and to_the_end(calls[0].written) != calls[0].written
        )
        command = to_the_end(calls[0].written) if stops_early else task.invocation
        return [(task.invocation, scope.unknown(role, command, calls[-1], task.source))]
    return found


def _in_call(scope: Scope, call: Call, top: Task) -> list[Keyed]:
    if call.site is not scope.site:
        return []
    if use := use_in(call):
        candidate = use.candidate() if _is_a_check(use, top) else None
        return [(use.instance, candidate)] if candidate else []
    stands_alone = call.is_plain and stack_of(call)  # the lines of a recipe may depend on each other
    prepares = HOUSEKEEPING.match(call.text) or re.search(
        r"\b(build|clean|gen)", f"{call.source} {call.text}"
    )
    if top.name in ROLE_BY_NAME and stands_alone and not prepares and scope.is_harmless(call):
        return [(call.text, scope.unknown(ROLE_BY_NAME[top.name], call.written, call, call.source))]
    return []


def _is_a_check(use: Use, top: Task) -> bool:
    if use.tool.role in ("test", "build") or (top.name.startswith("test") and compiles(use)):
        return False
    if _ONLY_FORMATS.match(top.name):
        return bool(re.search(r" (--check\S*|-c|-l|--list-different)\b", use.call.text)) and not is_unfit(
            use.call
        )
    return True
