"""Stops the repository's own commit and push checks from being skipped or removed."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import inside

_RUN_HOOKS = ("commit", "push", "merge", "rebase", "am", "cherry-pick", "pull", "revert")
# variable: the values that switch hooks off. With none listed, any value does.
_SWITCHES = {
    "HUSKY": ("0", "false"),
    "LEFTHOOK": ("0", "false"),
    "HUSKY_SKIP_HOOKS": (),
    "LEFTHOOK_EXCLUDE": (),
    "SKIP": (),
    "PREK_SKIP": (),
    "SKIP_SIMPLE_GIT_HOOKS": (),
    "OVERCOMMIT_DISABLE": (),
    "core.hookspath": (),  # from `git -c`
}
_MANAGERS = ("pre-commit", "pre_commit", "prek", "lefthook", "husky", "overcommit")
_HOOK_PLACES = (".git/hooks", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml")
_REASON = "This skips or removes the repository's git hooks. Fix what they report instead."


def objections(case: Case) -> list[Objection]:
    runs = [
        run
        for run in case.runs_of("git", *_MANAGERS)
        if _skips_hooks(run) and case.place_of_run(run) != "scratch"
    ]
    changes = [access.run for access in case.effects.changes if _disables_hook(access, case)]
    return [Objection("git-hooks", "ask", _REASON, run) for run in (*runs, *changes)]


def _skips_hooks(run: Run) -> bool:
    if run.program != "git":
        return run.arguments[:1] in (["uninstall"], ["--uninstall"])
    from donewell.guard.programs.git import arguments_of

    name, given = run.arguments[0], arguments_of(run)
    if name == "config":
        if "--no-verify" in given.operand(1):
            return True  # an alias
        words = [word.lower() for word in given.operands if word != "set"]
        is_unset = (given.has("--unset --unset-all") or "unset" in words) and "core.hookspath" in words
        return is_unset or (
            words[:1] == ["core.hookspath"] and len(words) > 1 and not _holds_hooks(given.operands[-1])
        )
    if name not in _RUN_HOOKS:
        return False
    settings = run.settings
    if any(switch in settings and (not off or settings[switch] in off) for switch, off in _SWITCHES.items()):
        return True
    is_configured_off = any("core.hookspath" in value.lower() for value in settings.values())
    return (
        is_configured_off
        or given.has("--no-verify --no-verif --no-veri")
        or (name == "commit" and given.has("-n"))
    )


def _holds_hooks(folder: str) -> bool:
    """Pointing git at the project's own hooks switches them on."""
    return (
        folder.removeprefix("./")
        .rstrip("/")
        .endswith(("githooks", "git-hooks", ".husky", ".husky/_", "/hooks"))
    )


def _disables_hook(access: Access, case: Case) -> bool:
    inner = case.relative(access.path) or ""
    if inner == ".git/config" and access.action in ("append", "edit"):
        return "hookspath" in f"{access.run} {access.content.text if access.content else ''}".lower()
    if not any(inside(place, inner) for place in _HOOK_PLACES) or inner.endswith(".sample"):
        return False
    if access.action == "touch":
        return bool(access.run and access.run.fits("chmod !*+x|*+rx|*+rwx|7??|07??"))
    if access.action in ("delete", "move"):
        return True
    if inner.startswith(".git/"):
        return access.action in ("write", "edit") and os.path.exists(access.path)
    if access.action == "edit":
        return "exit 0" in str(access.run)
    lines = access.content.text.splitlines() if access.content and access.action == "write" else ["kept"]
    return all(line.strip() in ("", "exit 0", "true") or line.startswith("#") for line in lines)
