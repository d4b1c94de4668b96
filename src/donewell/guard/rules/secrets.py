"""Stops a secret file's content from being shown, copied out or committed."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import UNKNOWN, real
from donewell.guard.sensitive import looks_secret, names_a_secret

_INSTEAD = "Use an example file, or ask the person for the one value that you need."


def objections(case: Case) -> list[Objection]:
    found = []
    for access in case.effects.accesses:
        if _exposes(access, case) and _is_secret(access.path, case):
            reason = (
                f"{case.shown(access.path)} looks like a secret file, and this would expose it. {_INSTEAD}"
            )
            found.append(Objection("secret-file", "ask", reason, access.run))
    for run in case.runs_of("echo", "printf", "printenv"):
        if names := [name for name in _variables_printed(run) if names_a_secret(name)]:
            reason = (
                f"This prints ${names[0]} into the conversation. `${{{names[0]}:+set}}` tells if it is set."
            )
            found.append(Objection("secret-file", "ask", reason, run))
    for run in case.runs_of("grep", "egrep", "rg"):
        if _picks_secret_variables(run):
            found.append(
                Objection("secret-file", "ask", "This prints credentials from the environment.", run)
            )
    for run in case.runs_of("git"):
        staged = [real(run.path(name)) for name in run.arguments[1:]] if run.arguments[0] == "add" else []
        for path in (path for path in staged if _is_secret(path, case)):
            found.append(
                Objection("secret-file", "ask", f"This stages the secret file {case.shown(path)}.", run)
            )
    return found


def _picks_secret_variables(run: Run) -> bool:
    source = run.effects.runs[run.position - 1]
    is_from_environment = (
        source.program in ("env", "printenv") and source.is_captured and not source.arguments
    )
    is_shown = not run.is_captured and not run.hides_input and "-v" not in run.arguments
    return (
        is_from_environment
        and is_shown
        and any(word in str(run).lower() for word in ("token", "secret", "passw", "_key"))
    )


def _exposes(access: Access, case: Case) -> bool:
    if access.action == "load":
        return any(map(_prints_variables, case.effects.runs))
    return access.action in ("read", "search") and not _is_copy_between_secrets(access, case)


def _prints_variables(run: Run) -> bool:
    if run.code:
        return any(
            name in run.code for name in ("(process.env)", "(os.environ)", "log(process.env.", "print(os.")
        )
    prints_all = run.program in ("env", "set", "printenv") and not run.arguments
    return prints_all or run.fits("export|declare -p") or bool(_variables_printed(run))


def _variables_printed(run: Run) -> list[str]:
    """Those whose value does not come from the command's own text."""
    if run.is_captured or run.program not in ("echo", "printf", "printenv"):
        return []
    names = run.arguments if run.program == "printenv" else run.variables_used
    return [name for name in names if UNKNOWN in run.shell.value_of(name)]


def _is_copy_between_secrets(access: Access, case: Case) -> bool:
    """`cp .env .env.backup` shows nothing, and the copy is guarded like the original."""
    if not access.run or access.run.program not in ("cp", "install"):
        return False
    copies = [other.path for other in case.effects.changes if other.run is access.run]
    return bool(copies) and all(looks_secret(path) and case.place_of(path) != "scratch" for path in copies)


def _is_secret(path: str, case: Case) -> bool:
    inner = case.relative(path)
    if inner and case.policy.names("secrets", inner):
        return True
    if not looks_secret(path) or _is_made_here(path, case):
        return False
    if not inner or not os.path.isfile(path):
        return True
    from donewell.guard.ask_git import ask_git

    # What is committed is no secret from anyone who has the repository, and packages ship test keys.
    is_shipped = "node_modules/" in inner or "site-packages/" in inner
    return not is_shipped and ask_git(case.root, "cat-file", "-e", f"HEAD:{inner}") is None


def _is_made_here(path: str, case: Case) -> bool:
    """As in `cp .env.example .env.test && cat .env.test`."""
    return path in case.effects.written and not os.path.exists(path)
