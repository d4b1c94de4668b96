"""Works out a tool call's effects, and puts them before the rules that could object."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Stream
from donewell.guard.limits import PastLimit, clock
from donewell.guard.paths import absolute
from donewell.guard.shell.syntax import NotShell

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable

# A module in `rules`: when it is worth loading. Each has `objections(case)`.
_RULES: "dict[str, Callable[[Case], object]]" = {
    "person": lambda case: case.effects.runs,
    "engine": lambda case: case.effects.changes,
    "lanes": lambda case: case.role or case.call.agent_id,
    "tools": lambda case: case.role and case.host != "claude",
    "steps": lambda case: (case.effects.accesses or case.effects.runs) and case.step,
    "dependencies": lambda case: case.role,
    "deletion": lambda case: case.effects.changes,
    "history": lambda case: case.runs_of("git"),
    "git_hooks": lambda case: case.effects.runs or case.effects.changes,
    "secrets": lambda case: case.effects.accesses or case.effects.runs,
    "commands": lambda case: case.effects.runs,
}


def judge(case: Case) -> list[Objection]:
    """Every objection, the gravest first. With none, the host decides as it would without the guard."""
    try:
        with clock:
            _find_effects(case)
            names = [name for name, applies in _RULES.items() if applies(case)]
            found = [objection for name in names for objection in _ask(name, case)]
    except NotShell as error:
        reason = f"Bash could not run this: {error}. Repair the syntax and try again."
        return [Objection("syntax", "deny", reason)]
    except (PastLimit, RecursionError) as error:
        why = error if isinstance(error, PastLimit) else "it nests too deeply"
        return [Objection("limit", "ask", f"This command was not checked, because {why}.")]
    return sorted((o for o in found if not _is_relaxed(case, o)), key=lambda o: o.decision != "deny")


def _find_effects(case: Case) -> None:
    call = case.call
    if call.kind == "shell":
        from donewell.guard.shell.analyser import analyse

        case.effects = analyse(call.subject, call.cwd, {**os.environ, "HOME": case.home})
    elif call.kind == "patch":
        from donewell.guard.programs.patches import changes_in

        for action, name in changes_in(call.subject):
            case.effects.add(action, absolute(name, call.cwd))
    elif call.kind != "other":
        path = case.home + call.subject[1:] if call.subject.startswith("~/") else call.subject
        case.effects.add(call.kind, absolute(path, call.cwd), content=call.new_text and Stream(call.new_text))


def _ask(name: str, case: Case) -> list[Objection]:
    return list(__import__(f"donewell.guard.rules.{name}", fromlist=["*"]).objections(case))


def _is_relaxed(case: Case, objection: Objection) -> bool:
    if objection.rule in ("engine", "lane", "step", "dependency", "project-rule"):
        return False
    if objection.rule in case.policy.listed(case.folder, "guard", "relax"):
        return True
    run = objection.run
    return bool(run and any(map(run.fits, case.policy.listed(case.folder, "guard", "allow"))))
