"""Holds everyone to the work item's step: no code before its approval, and each step to its own role."""

import os

from donewell.guard.ask_git import ask_git
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access
from donewell.guard.paths import UNKNOWN, inside
from donewell.guard.roles import includes
from donewell.guard.sensitive import is_regenerable

_CODE = (".py", ".pyc", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".rs")
_OPEN_TO_TESTS = ["@tests", "@docs", "*.d.ts", "*.config.*", "node_modules/", "site-packages/"]
_SHOWS_CODE = ("show|diff|blame|grep|cat-file|annotate", "log -p|-u|--patch|-L*|-S*|-G*")
_BLIND = (
    "The test-writer works from the criteria, and does not read the implementation. "
    "`dw signatures FILE` shows what a file offers."
)


def objections(case: Case) -> list[Objection]:
    role, *folders = case.step
    if case.role == role == "test-writer" and _reads_the_implementation(case):
        return [Objection("step", "deny", _BLIND)]
    if case.role and case.role == role:
        return []  # its lane decides
    if not (
        path := next(filter(None, (_written(access, folders, case) for access in case.effects.changes)), None)
    ):
        return []
    reason = (
        f"This step is the {role}'s, so nobody else changes {path}. See `dw next`."
        if role
        else f"{path} waits until the person has approved the design and the plan. See `dw next`."
    )
    return [Objection("step", "deny", f"{reason} For other work, they can type `/dw:approve pause`.")]


def _written(access: Access, folders: list[str], case: Case) -> str | None:
    inner = case.relative(access.path)
    if not inner or access.action in ("mkdir", "generate") or inner.startswith((*folders, ".git/", UNKNOWN)):
        return None
    is_left_out = is_regenerable(inner) or ask_git(case.root, "check-ignore", "-q", "--", inner) is not None
    return None if is_left_out else case.shown(access.path)


def _reads_the_implementation(case: Case) -> bool:
    for run in case.runs_of("git"):
        named = [word.rpartition(":")[2] for word in run.arguments[1:] if "/" in word or "." in word]
        is_narrow = named and all(includes(_OPEN_TO_TESTS, f"{name.rstrip('/')}/_") for name in named)
        is_summary = run.fits("git --stat|--name-only|--name-status|-l")
        if any(run.fits(f"git {pattern}") for pattern in _SHOWS_CODE) and not is_narrow and not is_summary:
            return True
    if any("getsource" in run.code for run in case.effects.runs):
        return True
    return any(
        _is_implementation(access, case) for access in case.effects.accesses if access.action == "read"
    )


def _is_implementation(access: Access, case: Case) -> bool:
    inner = case.relative(access.path)
    if inner is None:
        return inside(access.path, case.root) and os.path.isdir(access.path)
    if os.path.isdir(access.path) or inner.endswith(UNKNOWN):
        return not includes(_OPEN_TO_TESTS, f"{inner}/_".lstrip("/"))
    return inner.endswith(_CODE) and not includes(_OPEN_TO_TESTS, inner)
