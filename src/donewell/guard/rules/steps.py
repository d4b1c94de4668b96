"""Holds everyone to the work item's step: no code before its approval, and each step to its own role."""

import os

from donewell.guard.ask_git import ask_git
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import UNKNOWN, inside
from donewell.guard.roles import WORKPLACES, includes
from donewell.guard.sensitive import is_regenerable

_CODE = (
    *(".py", ".pyc", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".go"),
    *(".rs", ".rb", ".c", ".cc", ".cpp", ".cs", ".java", ".kt", ".swift", ".scala", ".php", ".dart"),
)
_OPEN_TO_TESTS = ["@tests", "@docs", "*.d.ts", "*.config.*", "node_modules/", "site-packages/"]
_SHOWS_CODE = ("show|diff|blame|grep|cat-file|annotate", "log -p|-u|--patch|-L*|-S*|-G*")
_BLIND = (
    "The test-writer works from the criteria, and does not read the implementation. "
    "`dw signatures FILE` shows what a file offers."
)


def objections(case: Case) -> list[Objection]:
    named, *folders = case.step
    roles = named.split()
    if case.role == named == "test-writer" and _reads_the_implementation(case):
        return [Objection("step", "deny", _BLIND)]
    if case.role in roles:  # its lane decides the rest
        is_astray = any(_is_beside_its_worktree(access, case) for access in case.effects.changes)
        return [Objection("step", "deny", f"Work only in your own worktree, {case.root}.")] * is_astray
    if not (paths := [path for access in case.effects.changes if (path := _written(access, folders, case))]):
        return []
    reason = (
        f"This step is the {' and the '.join(roles)}'s, so nobody else changes {paths[0]}."
        if roles
        else f"{paths[0]} waits until the person has approved the design and the plan."
    )
    return [
        Objection("step", "deny", f"{reason} See `dw next`. For other work, the person can pause the item.")
    ]


def _is_beside_its_worktree(access: Access, case: Case) -> bool:
    checkout, _, role = case.root.rpartition(f"/{WORKPLACES}/")
    return role == case.role and inside(checkout, access.path) and not inside(case.root, access.path)


def _written(access: Access, folders: list[str], case: Case) -> str | None:
    inner = case.relative(access.path)
    if not inner or access.action in ("mkdir", "generate") or inner.startswith((*folders, ".git/", UNKNOWN)):
        return None
    is_left_out = is_regenerable(inner) or ask_git(case.root, "check-ignore", "-q", "--", inner) is not None
    return None if is_left_out else case.shown(access.path)


def _reads_the_implementation(case: Case) -> bool:
    for run in case.runs_of("git"):
        named = [word.rpartition(":")[2] for word in run.arguments[1:] if not _is_a_revision(word, run)]
        is_narrow = named and all(includes(_OPEN_TO_TESTS, f"{name.rstrip('/')}/_") for name in named)
        is_summary = run.fits("git --stat|--name-only|--name-status|-l")
        if any(run.fits(f"git {pattern}") for pattern in _SHOWS_CODE) and not is_narrow and not is_summary:
            return True
    if any("getsource" in run.code for run in case.effects.runs):
        return True
    return any(
        _is_implementation(access, case) for access in case.effects.accesses if access.action == "read"
    )


def _is_a_revision(word: str, run: Run) -> bool:
    """Or an option: anything that names no file."""
    return ":" not in word and not os.path.lexists(run.path(word))


def _is_implementation(access: Access, case: Case) -> bool:
    inner = case.relative(access.path)
    if inner is None:
        return inside(access.path, case.root) and os.path.isdir(access.path)
    if os.path.isdir(access.path) or inner.endswith(UNKNOWN):
        return not includes(_OPEN_TO_TESTS, f"{inner}/_".lstrip("/"))
    is_its_own = case.policy.lets_write("test-writer", inner)  # Rust keeps tests beside the code
    return inner.endswith(_CODE) and not is_its_own and not includes(_OPEN_TO_TESTS, inner)
