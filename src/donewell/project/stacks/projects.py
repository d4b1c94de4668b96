"""Finds the projects of a repository, and what each one's config should hold."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, get_args

from donewell.project.kinds import kind_of
from donewell.project.stacks.checks import choose_checks, choose_formatters, stacks_in
from donewell.project.stacks.commands import Candidate
from donewell.project.stacks.registry import STACKS
from donewell.project.stacks.site import Site, Survey
from donewell.project.stacks.stack import Role
from donewell.project.stacks.task_checks import checking_tasks
from donewell.project.stacks.usage.ci import ci_calls
from donewell.project.stacks.usage.precommit import hook_calls
from donewell.project.stacks.usage.shell import Call
from donewell.project.stacks.usage.tasks import Task, conventional_scripts, opened
from donewell.project.stacks.usage.tox import tox_calls

_NOT_A_PROJECT = re.compile(
    r"(^|/)(([^/]*[-_])?(examples?|samples?|fixtures?|templates?|demos?)|tests?|test[-_]?data|e2e|fuzz|docs?"
    r"|bench(es|marks?)?|playgrounds?|vendor(ed)?|third[-_]?party|external|deps|node_modules|site-packages"
    r"|[._][^/]*|[^/]*\{\{[^/]*)(/|$)",
    re.IGNORECASE,
)
_ROLES: tuple[Role, ...] = get_args(Role)
_SAYS_NOTHING = {
    *_ROLES,
    "make",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "uv",
    "poetry",
    "run",
    "frozen",
    "cargo",
    "files",
}


class Project(NamedTuple):
    site: Site
    stacks: list[str]
    checks: dict[str, Candidate]
    formatters: dict[str, str]
    needs: list[str]


def find_projects(survey: Survey) -> list[Project]:
    """The root, then each sub-project that has a check which no project above it covers."""
    sites = {folder: survey.site(folder) for folder in _folders(survey)}
    calls = _calls_by_folder(list(sites.values()))
    packages = _folders_by_package(list(sites.values()))
    projects: dict[str, Project] = {}
    for folder, site in sites.items():
        above = [projects[place.folder] for place in site.upwards if place.folder in projects]
        checks = _uncovered(site, choose_checks(site, calls[folder], sites), above)
        if folder:
            checks = [check for check in checks if not _has_nothing_to_run(site, check)]
        if not folder or any(check.is_ready and check.role != "build" for check in checks):
            formatters = choose_formatters(site, calls[folder])
            for parent in above:
                formatters = formatters or _inherited_formatters(parent, site)
            names = [stack.describe(site) for stack in stacks_in(site)]
            projects[folder] = Project(site, names, _named(checks), formatters, _needs(site, packages))
    return _without_false_gaps(list(projects.values()))


def _without_false_gaps(projects: list[Project]) -> list[Project]:
    """The root need not mention a tool that it lacks, when its sub-projects run that tool."""
    root, *others = projects
    below = {check.tool for project in others for check in project.checks.values() if check.is_ready} - {None}
    kept = [check for check in root.checks.values() if check.is_ready or check.tool not in below]
    return [root._replace(checks=_named(kept)), *others]


def _folders(survey: Survey) -> list[str]:
    manifests = tuple(f"/{name}" for stack in STACKS for name in stack.manifests)
    folders = {posixpath.dirname(path) for path in survey.paths if path.endswith(manifests)}
    return ["", *sorted(folder for folder in folders if not _NOT_A_PROJECT.search(folder))]


def _calls_by_folder(sites: list[Site]) -> dict[str, list[Call]]:
    """A task of one project, too, may run commands in another."""
    tasks = [(site, task) for site in sites for task in checking_tasks(site)]
    found = [call for site, task in tasks for call in task.calls if call.site is not site]
    written = [
        *ci_calls(sites[0]),
        *(
            call
            for site in sites
            for call in (*conventional_scripts(site), *tox_calls(site), *hook_calls(site))
        ),
    ]
    for step in opened(written):
        found += step.calls if isinstance(step, Task) else [step]
    calls = defaultdict(list)
    for call in found:
        calls[call.site.folder].append(call)
    return calls


def _uncovered(site: Site, checks: list[Candidate], above: list[Project]) -> list[Candidate]:
    covered = {
        (check.stack, check.role)
        for parent in above
        for check in parent.checks.values()
        if check.is_ready and check.stack and check.stack.reaches(parent.site, site, check.reach)
    }
    # Where the parent looks after a member, the member's unused tools are not the project's checks.
    cared_for = {stack for stack, role in covered if role == "test"}
    return [
        check
        for check in checks
        if (check.stack, check.role) not in covered and not (check.assumed and check.stack in cared_for)
    ]


def _has_nothing_to_run(site: Site, check: Candidate) -> bool:
    """A runner in a package with no tests would keep the gate incomplete. Rust's lie in the source."""
    if check.role != "test" or not check.tool or check.tool.program == "cargo":
        return False
    named = (path for path in site.files if "test" in path.lower() or "spec" in path.lower())
    only_types = () if "typecheck" in check.reach else ("-d.ts", "-d.tsx")
    return not any(kind_of(path) in ("test", "source") and not path.endswith(only_types) for path in named)


def _inherited_formatters(parent: Project, site: Site) -> dict[str, str]:
    """The nearest config alone decides how a file is formatted."""
    return {
        glob: command
        for glob, command in parent.formatters.items()
        if any(path.endswith(glob[1:]) for path in site.files)
    }


def _named(checks: list[Candidate]) -> dict[str, Candidate]:
    """The first check of a role takes the role's name, and the others add their tool's."""
    named: dict[str, Candidate] = {}
    for check in sorted(checks, key=lambda check: (_ROLES.index(check.role), not check.is_ready)):
        named[next(name for name in names_for(check) if name not in named)] = check
    return named


def names_for(check: Candidate) -> Iterator[str]:
    yield check.role
    words = re.findall(r"[a-z]\w+", check.command)
    word = next((word for word in words if word not in _SAYS_NOTHING), "more")
    yield f"{check.role}-{word}"
    yield from (f"{check.role}-{word}-{number}" for number in range(2, 10_000))


def _folders_by_package(sites: list[Site]) -> dict[tuple[str, str], str]:
    return {
        (stack.name, name): site.folder
        for site in sites
        for stack in stacks_in(site)
        if (name := stack.package(site).name)
    }


def _needs(site: Site, packages: dict[tuple[str, str], str]) -> list[str]:
    """The projects that it depends on, directly or through one that may have no config to say so."""
    folders = [site.folder]
    for folder in folders:  # the list grows
        place = site.survey.site(folder)
        for stack in stacks_in(place):
            package = stack.package(place)
            by_name = {packages[key] for name in package.requires if (key := (stack.name, name)) in packages}
            by_path = {place.join(path) for path in package.paths if place.at(path).files}
            folders += sorted((by_name | by_path) - set(folders))
    outside = [name for name in folders[1:] if site not in site.survey.site(name).upwards]
    return sorted(posixpath.relpath(f"/{name}", f"/{site.folder}") for name in outside)
