"""Stops the loss of commits and stashes, and the rewriting of history that others share."""

from donewell.guard.arguments import Arguments
from donewell.guard.ask_git import ask_git
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Run
from donewell.guard.globs import matches_any
from donewell.guard.paths import UNKNOWN
from donewell.guard.programs.git import arguments_of

_SHARED_BRANCHES = "main master trunk develop dev staging production prod release release/* release-* stable"
_ALWAYS = {
    "filter-branch": ("", "This rewrites the whole history."),
    "filter-repo": ("!--analyze|--dry-run|--version", "This rewrites the whole history."),
    "reflog": (
        "expire|delete|drop !--dry-run",
        "This erases the record from which lost commits are recovered.",
    ),
    "gc": ("--prune=now|--prune=all", "This erases the objects from which lost work is recovered."),
    "prune": ("!-n|--dry-run", "This erases the objects from which lost work is recovered."),
}


def objections(case: Case) -> list[Objection]:
    found = []
    for run in case.runs_of("git"):
        name, given, place = run.arguments[0], arguments_of(run), case.place_of_run(run)
        if (
            name in ("commit", "push")
            and case.item_is_open
            and place in ("project", "unknown")
            and not given.has("--dry-run")
        ):
            reason = "A work item is open, and Donewell commits it after the person's go. See `dw next`."
            found.append(Objection("engine", "deny", reason))
        if name != "push" and place == "scratch":
            continue
        if name in _ALWAYS and run.fits(f"git {_ALWAYS[name][0]}"):
            found.append(Objection("shared-history", "ask", _ALWAYS[name][1], run))
        elif name in _CHECKS and (reason := _CHECKS[name](run, given)):
            found.append(Objection("shared-history" if name == "push" else "lost-work", "ask", reason, run))
    return found


def _push(run: Run, given: Arguments) -> str:
    refs = given.operands[1:]
    if given.has("-n --dry-run"):
        return ""
    if given.has("--mirror --prune -d --delete") or any(ref.startswith(":") for ref in refs):
        return "This deletes branches or tags on the remote, for everyone."
    if given.has("-f --force") or any(ref.startswith("+") for ref in refs):
        return "A forced push can erase what others pushed. On your own branch, use --force-with-lease."
    if given.has("--force-with-lease"):
        names = [ref.rpartition(":")[2].removeprefix("refs/heads/") for ref in refs or ["HEAD"]]
        names = [_current_branch(run) if name == "HEAD" else name for name in names]
        if given.has("--all") or any(matches_any(_SHARED_BRANCHES, name) for name in names):
            return "This rewrites a branch that others build on."
    return ""


def _current_branch(run: Run) -> str:
    """Once the earlier parts of the same command have run."""
    for earlier in reversed(run.earlier_git):
        if earlier.arguments[0] in ("checkout", "switch"):
            given = arguments_of(earlier)
            if name := given.value("-b -B -c -C") or (given.after_dashes is None and given.operand(0)):
                return name
    return (ask_git(run.cwd, "branch", "--show-current") or "").strip()


def _branch(run: Run, given: Arguments) -> str:
    is_forced = given.has("-f --force")
    if given.has("-r --remotes"):
        return ""
    if given.has("-D") or (is_forced and given.has("-d --delete")):
        if UNKNOWN in "".join(given.operands):
            return "This deletes branches, merged or not. `git branch -d` deletes only merged ones."
        return _orphans(run, given.operands, [], deleting=True)
    if given.has("-M -C"):
        return _orphans(run, given.operands[-1:], given.operands[:-1] or ["HEAD"])
    return _orphans(run, given.operands[:1], [given.operand(1) or "HEAD"]) if is_forced else ""


def _checkout(run: Run, given: Arguments) -> str:
    return _orphans(run, given.values("-B -C"), [given.operand(0) or "HEAD"])


def _reset(run: Run, given: Arguments) -> str:
    return (
        _orphans(run, [_current_branch(run)], given.operands[:1])
        if given.has("--hard") and given.operands
        else ""
    )


def _update_ref(run: Run, given: Arguments) -> str:
    name = (
        _current_branch(run) if given.operand(0) == "HEAD" else given.operand(0).removeprefix("refs/heads/")
    )
    if name == "refs/stash":
        return "This deletes the stashes."
    return _orphans(run, [name], [] if given.has("-d") else given.operands[1:2], deleting=given.has("-d"))


def _orphans(run: Run, branches: list[str], new_tips: list[str], deleting: bool = False) -> str:
    """Whether moving or deleting these branches leaves commits that no other ref holds."""
    if deleting and (shared := [name for name in branches if name in ("main", "master")]):
        return f"This deletes the branch {shared[0]}."
    if not branches or any(_keeps_commits(other) for other in run.earlier_git):
        return ""
    tips = [f"refs/heads/{name}" for name in branches]
    others = [*(f"--exclude={name}" for name in branches), "--branches", "--remotes", "--tags", *new_tips]
    count = int(
        ask_git(run.cwd, "rev-list", "--count", "--ignore-missing", *tips, "--not", *others, "--") or 0
    )
    names = ", ".join(branches[:4])
    return (
        f"{names} has commits that are on no other branch or remote ({count}), and this drops them."
        if count
        else ""
    )


def _keeps_commits(run: Run) -> bool:
    makes_branch = (
        run.arguments[0] in ("branch", "tag") and len(run.arguments) == 2 and run.arguments[1][:1] != "-"
    )
    return makes_branch or run.arguments[0] == "merge"


def _stash(run: Run, given: Arguments) -> str:
    earlier = run.earlier_git
    if given.operand(0) == "drop" and any(other.fits("git stash apply") for other in earlier):
        return ""
    if given.operand(0) not in ("drop", "clear"):
        return ""
    has_stash = any(other.fits("git stash") for other in earlier) or ask_git(run.cwd, "stash", "list")
    return "This deletes stashed work. `git stash pop` brings it back first." if has_stash else ""


_CHECKS = {
    "push": _push,
    "branch": _branch,
    "checkout": _checkout,
    "switch": _checkout,
    "reset": _reset,
    "update-ref": _update_ref,
    "stash": _stash,
}
