"""Stops a secret file's content from being shown, copied out or committed."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import UNKNOWN, real
from donewell.guard.sensitive import looks_secret

_INSTEAD = "Its content would end up in the conversation. Use an example file, or ask for the one value that you need."


def objections(case: Case) -> list[Objection]:
    found = []
    for access in case.effects.accesses:
        if _exposes(access, case) and _is_secret(access.path, case):
            reason = f"{case.shown(access.path)} looks like a secret file. {_INSTEAD}"
            found.append(Objection("secret-file", "ask", reason, access.run))
    for run in case.runs_of("git"):
        staged = [real(run.path(name)) for name in run.arguments[1:]] if run.arguments[0] == "add" else []
        for path in (path for path in staged if _is_secret(path, case)):
            found.append(
                Objection("secret-file", "ask", f"This stages the secret file {case.shown(path)}.", run)
            )
    return found


def _exposes(access: Access, case: Case) -> bool:
    if access.action == "load":
        return any(map(_prints_variables, case.effects.runs))
    return access.action == "read" and not _is_copy_between_secrets(access, case)


def _prints_variables(run: Run) -> bool:
    if run.program in ("echo", "printf"):
        return any(UNKNOWN in word for word in run.arguments)
    return (
        run.program == "printenv"
        or (run.program in ("env", "set") and not run.arguments)
        or run.fits("export|declare -p")
    )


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
