"""Takes checks from the scripts and Makefile targets whose names say that they check.

A task that is one fit command is called by its name. Any other is taken apart, so that a failure
which the base already has in one tool cannot hide the results of the next.
"""

import posixpath
import re
from collections.abc import Container, Iterator

from donewell.project.process import quote
from donewell.project.stacks.commands import INSTALLS, Candidate, Use, is_unfit, use_in
from donewell.project.stacks.node import workspaces
from donewell.project.stacks.registry import STACKS
from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import Role, Stack, Supply, is_member
from donewell.project.stacks.usage import scripts
from donewell.project.stacks.usage.shell import Call
from donewell.project.stacks.usage.tasks import Task, task_names, tasks_named

_TEST_NAMES = ("test", "tests", "test:unit", "test-unit", "unit", "unittest", "test:run", "test:ci")
_CHECKING = re.compile(
    r"(lint|check|type|format|fmt|verify|validate|style|static|mypy|tsc|prettier|eslint|ruff|vet|audit|secur|test)"
)
_NOT_CHECKING = re.compile(r"fix|write|watch|update|staged|dev\b|e2e|bench|docs?\b|example")
_ONLY_FORMATS = re.compile(r"(format|fmt|prettier|style)(?!.*(check|lint|verify|ci))")
# Under these names, even a command of an unknown tool is taken for a check.
_ROLE_BY_NAME: dict[str, Role] = {
    "lint": "lint",
    **dict.fromkeys(("typecheck", "type-check", "check-types", "types", "test:types"), "types"),
}
_HOUSEKEEPING = re.compile(
    r"(mkdir|rm|rimraf|del|cp|mv|touch|export|source|\.|which|command|exit|go clean)( |$)"
)
_OUTPUT_FOLDERS = ("dist", "build", "lib", "out", ".next", ".output")


def checking_tasks(site: Site) -> list[Task]:
    names = [name for name in task_names(site) if _CHECKING.match(name) and not _NOT_CHECKING.search(name)]
    names.sort(key=lambda name: (name not in _ROLE_BY_NAME, bool(_ONLY_FORMATS.match(name)), len(name)))
    return [task for name in names for task in tasks_named(site, name)]


class TaskReader:
    def __init__(self, site: Site, projects: Container[str]) -> None:
        self._site = site
        self._projects = projects

    def static_checks(self) -> Iterator[Candidate]:
        """Everything but tests and builds. The first task that runs a tool decides how it is run."""
        taken: set[object] = set()
        for task in checking_tasks(self._site):
            found = list(self._static_in(task, task))
            yield from (candidate for key, candidate in found if key not in taken)
            taken.update(key for key, _ in found)

    def tests(self) -> list[Candidate]:
        for name in (*_TEST_NAMES, "check"):
            for task in tasks_named(self._site, name):
                pieces = self._test_pieces(task)
                if name == "check" and not any(piece.tool for piece in pieces) and not _is_only_make(task):
                    continue
                if tests := _joined(pieces, task):
                    return tests
        return []

    def build(self) -> list[Candidate]:
        """A `build` script that only bundles, into a folder that git ignores."""
        for task in tasks_named(self._site, "build"):
            work = [call for call in task.calls if not _HOUSEKEEPING.match(call.text)]
            only_bundles = work and all(map(self._only_bundles, work)) and "dist" not in self._site.names
            if only_bundles and any(self._site.ignores(f"{name}/x") for name in _OUTPUT_FOLDERS):
                return [self._unknown("build", task.invocation, work[0], task.source)]
        return []

    def _only_bundles(self, call: Call) -> bool:
        use = use_in(call)
        is_bundler = use and use.tool.role in ("build", "types") and _stack_of(call)
        return bool(is_bundler) and call.site is self._site and not is_unfit(call)

    def _static_in(self, step: Task | Call, top: Task) -> Iterator[tuple[object, Candidate]]:
        if isinstance(step, Call):
            yield from self._static_call(step, top)
            return
        found = [pair for inner in step.steps for pair in self._static_in(inner, top)]
        uses = list(filter(None, map(use_in, step.calls)))
        is_whole = step.site is self._site and all(map(self._is_harmless, step.calls))
        if is_whole and len(found) == len(step.calls) == 1 and all(use.is_fit_as_written for use in uses):
            yield found[0][0], found[0][1]._replace(command=step.invocation)
        elif is_whole and step.calls and not uses and step is top and top.name in _ROLE_BY_NAME:
            check = self._unknown(_ROLE_BY_NAME[top.name], step.invocation, step.calls[-1], step.source)
            yield step.invocation, check
        else:
            yield from found

    def _static_call(self, call: Call, top: Task) -> Iterator[tuple[object, Candidate]]:
        if call.site is not self._site:
            return
        if use := use_in(call):
            is_check = use.tool.role not in ("test", "build") and not _compiles(use, top)
            if _ONLY_FORMATS.match(top.name):
                is_check &= bool(re.search(r" (--check\S*|-c|-l|--list-different)\b", call.text))
                is_check &= not is_unfit(call)
            if is_check and (candidate := use.candidate()):
                yield use.instance, candidate
        elif top.name in _ROLE_BY_NAME and call.is_plain and not _HOUSEKEEPING.match(call.text):
            is_alone = len(top.calls) == 1 or _stack_of(call)  # a recipe's lines may depend on each other
            if (
                is_alone
                and self._is_harmless(call)
                and not re.search(r"\b(build|clean)\b", call.source + call.text)
            ):
                yield call.text, self._unknown(_ROLE_BY_NAME[top.name], call.written, call, call.source)

    def _test_pieces(self, step: Task | Call) -> list[Candidate]:
        """The test runs, and whatever else stays around them, in order."""
        if isinstance(step, Call):
            return self._test_call(step)
        if self._is_elsewhere(step) or _only_installs(step) or step.name in _ROLE_BY_NAME:
            return []
        pieces = [piece for inner in step.steps for piece in self._test_pieces(inner)]
        runs = [piece for piece in pieces if piece.tool]
        if not step.calls or len(runs) > 1 or not self._stays_whole(step):
            return pieces
        command = self._from_here(step, step.invocation)
        if runs:
            return [runs[0]._replace(command=command)]
        return [self._unknown("test", command, step.calls[-1], step.source)]

    def _test_call(self, call: Call) -> list[Candidate]:
        use = use_in(call)
        if self._is_elsewhere(call):
            return []
        if use and use.tool.role == "test":
            run = use.candidate()
            return [run._replace(command=self._from_here(call, run.command))] if run else []
        if self._stays_whole(call) and call.is_plain:
            return [self._unknown("test", self._from_here(call, call.written), call, call.source)]
        return []

    def _stays_whole(self, step: Task | Call) -> bool:
        """Whether it can be part of a test check just as it is written."""
        if isinstance(step, Task):
            return step.name not in _ROLE_BY_NAME and all(map(self._stays_whole, step.steps))
        if not (use := use_in(step)):
            return self._is_harmless(step)
        if use.tool.role == "test":
            return use.is_fit_as_written and not self._is_elsewhere(step)
        return (use.tool.role == "build" or _compiles(use)) and self._is_harmless(step)

    def _is_harmless(self, call: Call) -> bool:
        return not is_unfit(call) and not self._is_elsewhere(call) and self._members_are_fit(call)

    def _members_are_fit(self, call: Call) -> bool:
        """A script that is run in every package of a workspace must be fit in each of them."""
        names = scripts.fanned_out(call.text)
        folders = [
            path.rpartition("/")[0] for path in self._site.files if names and path.endswith("/package.json")
        ]
        members = [
            site
            for site in map(self._site.at, folders)
            if is_member(self._site, site, workspaces(self._site))
        ]
        tasks = [task for site in members for name in names for task in tasks_named(site, name)]
        return all(TaskReader(task.site, ())._is_fit(task) for task in tasks)

    def _is_fit(self, task: Task) -> bool:
        if task.name in _TEST_NAMES:
            return self._stays_whole(task)
        uses = [use for use in map(use_in, task.calls) if use and not _compiles(use)]
        return not any(map(is_unfit, task.calls)) and all(use.is_fit_as_written for use in uses)

    def _is_elsewhere(self, step: Task | Call) -> bool:
        """Another project runs it, from its own config."""
        return step.site is not self._site and step.site.folder in self._projects

    def _from_here(self, step: Task | Call, command: str) -> str:
        folder = posixpath.relpath(f"/{step.site.folder}", f"/{self._site.folder}")
        return command if step.site is self._site else f"(cd {quote(folder)} && {command})"

    def _unknown(self, role: Role, command: str, call: Call, source: str) -> Candidate:
        program, stack = call.text.partition(" ")[0], _stack_of(call)
        installed = "/" in program or call.entangled or self._site.finds_program(program)
        install = f"run `{scripts.manager(self._site)} install`" if stack else f"install {program}"
        supply = Supply(installed, role == "test" or bool(stack), install)
        return Candidate(role, command, source, supply, stack=stack, reach=call.text)


def _joined(pieces: list[Candidate], task: Task) -> list[Candidate]:
    """Runs that need nothing else are checks of their own. Otherwise the order matters."""
    runs = [piece for piece in pieces if piece.tool]
    if len(runs) == len(pieces):
        return runs
    others = [piece.command for piece in pieces if not piece.tool]
    if all(map(_HOUSEKEEPING.match, others)) and not any(
        re.match(r"export|source|\. |cp|mkdir", c) for c in others
    ):
        return runs
    if not runs and any(is_unfit(call) for call in task.calls if not use_in(call)):
        return []  # what is left may only be the set-up for what had to go
    command = " && ".join(piece.command for piece in pieces)
    return [(runs or pieces)[-1]._replace(command=command, source=task.source)]


def _compiles(use: Use, top: Task | None = None) -> bool:
    """`tsc` checks types or prepares the tests, depending on whether it writes anything."""
    if use.tool.call != "tsc" or (top and not top.name.startswith("test")):
        return False
    site = use.call.site
    settings = " ".join(site.text(name) for name in site.names if name.startswith("tsconfig"))
    is_in_build = re.search(r"build|compile", use.call.source)
    return "--noemit" not in use.arguments.lower() and bool(is_in_build or '"noEmit": true' not in settings)


def _only_installs(task: Task) -> bool:
    own = [step for step in task.steps if isinstance(step, Call)]
    is_test = task.name in _TEST_NAMES or any(map(use_in, task.calls))
    return not is_test and any(INSTALLS.search(call.text) for call in own)


def _is_only_make(task: Task) -> bool:
    """By GNU's convention `make check` runs the tests. Elsewhere the name tends to mean lint."""
    return not any(stack.manifests and stack.is_used(task.site) for stack in STACKS)


def _stack_of(call: Call) -> Stack | None:
    return next(
        (stack for stack in STACKS if any(f"{name}, " in call.source for name in stack.manifests)), None
    )
