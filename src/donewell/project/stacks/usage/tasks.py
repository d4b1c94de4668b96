"""Opens up package scripts, Makefile targets and shell scripts, down to the commands that they run."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from donewell.project.process import quote
from donewell.project.stacks.site import Site
from donewell.project.stacks.usage import makefile, scripts
from donewell.project.stacks.usage.shell import Call, calls_in

_MAX_DEPTH = 20


class Task(NamedTuple):
    """A named group of commands."""

    site: Site
    source: str
    name: str
    invocation: str
    steps: "list[Task | Call]"

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in (step.calls if isinstance(step, Task) else [step])]


def task_names(site: Site) -> list[str]:
    return list(dict.fromkeys([*scripts.scripts(site), *makefile.rules(site)]))


def tasks_named(site: Site, name: str) -> Iterator[Task]:
    if name in scripts.scripts(site):
        yield from _Opener().script(site, name)
    if name in makefile.rules(site):
        yield from _Opener().target(site, name)


def conventional_scripts(site: Site) -> Iterator[Call]:
    for name in ("scripts/lint.sh", "scripts/check.sh", "scripts/check", "scripts/test.sh", "scripts/test"):
        if site.has(name):
            yield from calls_in(site, site.join(name), name)


def opened(calls: Iterable[Call]) -> list[Task | Call]:
    return _Opener().steps(calls)


class _Opener:
    """Opens each task once, which also ends cycles."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()
        self._depth = 0

    def steps(self, calls: Iterable[Call]) -> list[Task | Call]:
        return [step for call in calls for step in self._open(call)]

    def script(self, site: Site, name: str, arguments: str = "") -> Iterator[Task]:
        known = scripts.scripts(site)
        source = f"{site.join(scripts.MANIFEST)}, script {name}"
        lines = [known.get(f"pre{name}", ""), f"{known[name]} {arguments}", known.get(f"post{name}", "")]
        calls = (call for line in lines for call in calls_in(site, source, line))
        invocation = scripts.invocation(site, name) + (f" -- {arguments}" if arguments else "")
        return self._task(Task(site, source, name, invocation, []), calls)

    def target(self, site: Site, name: str) -> Iterator[Task]:
        known = makefile.rules(site)
        source = f"{site.join(site.find(*makefile.MAKEFILES) or '')}, target {name}"
        first = [f"make {other}" for other in known[name].prerequisites if other in known]
        calls = (call for line in [*first, *known[name].recipe] for call in calls_in(site, source, line))
        return self._task(Task(site, source, name, f"make {quote(name)}", []), calls)

    def _task(self, task: Task, calls: Iterable[Call]) -> Iterator[Task]:
        key = (task.site.folder, task.invocation)
        if key not in self._seen and self._depth < _MAX_DEPTH:
            self._seen.add(key)
            self._depth += 1
            task.steps.extend(self.steps(calls))
            self._depth -= 1
            yield task

    def _open(self, call: Call) -> Iterable[Task | Call]:
        site, text = call.site, call.text
        if elsewhere := re.match(r"(make|npm|pnpm|yarn|bun)(.*) (?:-C|--prefix|--cwd|--dir)[= ](\S+)", text):
            site, text = site.at(elsewhere[3]), elsewhere[1] + elsewhere[2] + text[elsewhere.end() :]
        if named := scripts.scripts_run_by(site, text):
            tasks = [task for name, arguments in named for task in self.script(site, name, arguments)]
        elif text.startswith("make ") and (names := [n for n in text.split() if n in makefile.rules(site)]):
            tasks = [task for name in names for task in self.target(site, name)]
        elif path := _shell_script(site, text):
            calls = calls_in(site, site.join(path), site.text(path))
            tasks = list(self._task(Task(site, site.join(path), path, text, []), calls))
        else:
            return [call]
        return [_with_variables(task, call.variables) for task in tasks]


def _shell_script(site: Site, command: str) -> str | None:
    found = re.match(r"(?:(?:ba)?sh )?(?:\./)?([\w./-]+)(?: |$)", command)
    is_script = found and (found[1].endswith(".sh") or re.match(r"#!.*sh\b", site.text(found[1])))
    return found[1] if found and is_script and site.has(found[1]) else None


def _with_variables(task: Task, variables: str) -> Task:
    if not variables:
        return task
    steps = [
        _with_variables(step, variables)
        if isinstance(step, Task)
        else step._replace(variables=variables + step.variables, written=variables + step.written)
        for step in task.steps
    ]
    return task._replace(invocation=variables + task.invocation, steps=steps)
