"""Keeps each role's writes inside its lane, and its hands off the branch."""

import os

from donewell.guard.ask_git import git_names
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.host import ALWAYS_SHOWS_LINES, READS_THROUGH_SHELL
from donewell.guard.paths import UNKNOWN, inside, name_of
from donewell.guard.roles import READ_ONLY
from donewell.guard.sensitive import is_regenerable
from donewell.guard.watch import paths_to_undo

_WAY_BACK = "Do not work around this. Report what is needed as a defect for its owner, or use `dw ask TEXT`."
_WITHOUT_SHELL = ("designer", "locator")
_PULL_REQUESTS = "gh|glab pr|mr|release create|merge|close|checkout"
# These commit, push, or move the whole working tree.
_GIT_FOR_THE_ENGINE = (
    "commit|push|merge|rebase|pull|cherry-pick|revert|am|switch|commit-tree|update-ref|filter-branch",
    "bisect start|reset|good|bad|run",
    "reset --hard|--soft|--merge|--keep",
    "reset *~*|*^*",
)


def objections(case: Case) -> list[Objection]:
    reasons = _about_role(case.role, case) if case.role else _about_stranger(case)
    return [Objection("lane", "deny", f"{reason} {_WAY_BACK}") for reason in reasons[:1]]


def _about_stranger(case: Case) -> list[str]:
    writes = any(case.place_of(access.path) == "project" for access in case.effects.changes)
    if not (writes or any(map(_moves_the_branch, case.runs_of("git")))):
        return []
    if not case.item_is_open or case.engine.item_tier() < 2:
        return []
    return [f"While a tier 2 or 3 item is being built, only roles write, and `{case.call.agent}` is not one."]


def _about_role(role: str, case: Case) -> list[str]:
    if case.call.kind == "shell" and role in _WITHOUT_SHELL and case.host not in READS_THROUGH_SHELL:
        return [f"The {role} has no shell."]
    if role == "locator" and _reads_content(case):
        return ["The locator finds files and does not read them: search for names or counts."]
    for run in case.runs_of("git"):
        if _moves_the_branch(run) and case.place_of_run(run) != "scratch":
            return [
                f"A role never commits, pushes or changes the checkout, as `git {run.arguments[0]}` does."
            ]
    if any(run.fits(_PULL_REQUESTS) for run in case.effects.runs):
        return ["A role never opens, merges or checks out a pull request."]
    strays = (_stray_path(access, role, case) for access in case.effects.changes)
    if not (stray := next(filter(None, strays), None)):
        return []
    inner = case.relative(stray) or ""
    why = "No role changes it." if case.policy.protects(inner) else case.policy.lane_in_words(role, inner)
    return [f"{case.shown(stray)} is outside your lane. {why}"]


def _reads_content(case: Case) -> bool:
    if case.call.tool == "Grep" and case.host in ALWAYS_SHOWS_LINES:
        return False
    return any(access.action == "read" for access in case.effects.accesses)


def _moves_the_branch(run: Run) -> bool:
    name = run.arguments[0]
    if name == "config":
        words = [word for word in run.arguments[1:] if word[:1] != "-"]
        return len(words) > 1 and words[0] != "get" and not run.fits("git --get*")
    if name in ("checkout", "stash"):
        return not run.understood  # with paths, the lane decides
    patterns = [pattern for pattern in _GIT_FOR_THE_ENGINE if name in pattern.split()[0].split("|")]
    return "--dry-run" not in run.arguments and any(run.fits(f"git {pattern}") for pattern in patterns)


def _stray_path(access: Access, role: str, case: Case) -> str | None:
    place, inner = case.place_of(access.path), case.relative(access.path) or ""
    if access.action == "mkdir" and _is_harmless_folder(access, role, case):
        return None
    if place != "project":
        return access.path if place == "outside" else None
    if not access.tree and case.policy.lets_write(role, inner):
        return None
    to_undo = paths_to_undo(case.checkout, case.call.agent_id)
    strays = (path for path in _files_reached(access, role, case) if not case.policy.lets_write(role, path))
    return next((f"{case.root}/{path}" for path in strays if path not in to_undo), None)


def _is_harmless_folder(access: Access, role: str, case: Case) -> bool:
    """It is there already, or on the way to the lane."""
    if os.path.isdir(access.path) and access.run and access.run.program != "rmdir":
        return True
    if not (inner := case.relative(access.path)):
        return False
    lane, seen, _ = case.policy.lane(role, inner)
    leads_to_lane = any(inside(seen, pattern) for pattern in lane)
    return leads_to_lane or case.policy.lets_write(role, f"{inner}/{UNKNOWN}")


def _files_reached(access: Access, role: str, case: Case) -> list[str]:
    inner = case.relative(access.path) or ""
    pathspec, anything_below = f":(literal){inner or '.'}", f"{inner}/{UNKNOWN}".lstrip("/")
    if access.action in ("delete", "generate") and role not in READ_ONLY and is_regenerable(inner):
        # Building, and clearing what a tool would make again, is part of anyone's work.
        return git_names(case.root, "ls-files", pathspec) if os.path.lexists(access.path) else []
    if not access.tree or not os.path.isdir(access.path):
        is_folder = access.action == "generate" and "." not in name_of(inner)
        return [anything_below if is_folder else inner]
    if access.action == "revert":
        return git_names(case.root, "diff", "--name-only", "HEAD", "--", pathspec) or [anything_below]
    return git_names(case.root, "ls-files", "-co", "--exclude-standard", pathspec) or [anything_below]
