"""Keeps every agent away from Donewell's own records and hooks, and from what only a person may do."""

import os

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import UNKNOWN, inside, name_of, real
from donewell.guard.policy import CONFIG_NAME

_PERSON_ONLY = ("approve", "answer", "waive", "reopen", "pause", "resume", "abandon")
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", "/managed-settings.json")
_HOSTS = ("claude", "claude-code", "codex", "opencode", "omp", "gemini", "hermes")
_SWITCHING_OFF = (
    "dw|donewell uninstall",
    "claude plugin|plugins disable|uninstall|remove|rm dw|dw@*|donewell",
    "claude plugin|plugins disable --all|-a",
    "claude config set disableAllHooks",
    "pip|pipx|uv uninstall donewell",
)
_HOOKS_STAY_ON = (
    "Only a person may change the host's hook settings or switch Donewell off. Tell them what you need."
)


def objections(case: Case) -> list[Objection]:
    found = [_about_run(run, case) for run in case.effects.runs]
    if changes := case.effects.changes:
        guarded = _guarded_places(case)
        found += [_about_change(access, guarded, case) for access in changes]
    return [objection for objection in found if objection]


def _about_run(run: Run, case: Case) -> Objection | None:
    if verb := _persons_command(run):
        reason = (
            f"`dw {verb}` is for a person only. Tell them what you need and wait; `dw ask TEXT` records it."
        )
        return Objection("engine", "deny", reason)
    if _runs_a_hook(run):
        return Objection(
            "engine", "deny", "Only the host runs Donewell's hooks. See `dw next` for your step."
        )
    if "--help" in run.arguments:
        return None
    if run.program in ("dw", "donewell", "claude", "pip", "pipx", "uv") and any(
        map(run.fits, _SWITCHING_OFF)
    ):
        return Objection("engine", "deny", _HOOKS_STAY_ON)
    if run.program in _HOSTS and (
        run.settings.get("DW_GATE") == "off" or 'disableAllHooks":true' in "".join(str(run).split())
    ):
        return Objection("engine", "deny", _HOOKS_STAY_ON)
    if run.program == "git" and run.fits("git update-ref|push|fetch|symbolic-ref *refs/donewell/*"):
        return Objection("engine", "deny", "Only Donewell changes the refs under refs/donewell/.")
    if run.program in ("dw", "donewell") and run.fits("dw|donewell init --yes|-y"):
        reason = "`dw init --yes` lets hooks run this project's commands, which is a person's decision."
        return Objection("engine", "deny" if case.role else "ask", reason)
    return None


def _persons_command(run: Run) -> str | None:
    if run.program in ("dw", "donewell", "donewell.cli.main", "donewell.__main__", UNKNOWN):
        words = run.arguments
    elif run.arguments and run.arguments[0].rstrip("/").endswith(
        ("/dw", "/donewell", "donewell/__main__.py")
    ):
        words = run.arguments[1:] if run.program in ("python", "sh", "bash") else []
    elif run.program in _HOSTS:
        typed = f"{run} {run.stdin.text}"
        return next((verb for verb in _PERSON_ONLY if f"/dw:{verb}" in typed), None)
    elif "donewell.cli" in run.code or "donewell.__main__" in run.code:
        return next((verb for verb in _PERSON_ONLY if f"'{verb}'" in run.code.replace('"', "'")), None)
    else:
        return None
    asks_for_help = words[1:2] in (["--help"], ["-h"]) or ("--" not in words and words[-1:] == ["--help"])
    return words[0] if words and words[0] in _PERSON_ONLY and not asks_for_help else None


def _runs_a_hook(run: Run) -> bool:
    if run.program.startswith("donewell.hooks") or (
        "import" in run.code and "donewell.hooks" in run.code and "main(" in run.code
    ):
        return True
    scripts = (
        [word for word in run.arguments if word[:1] != "-"][:1]
        if run.program in ("python", "py", UNKNOWN)
        else [run.typed]
    )
    paths = [real(run.path(name)) for name in scripts if name.endswith("entry.py")]
    return any(
        path.endswith("hooks/entry.py") and ("/donewell/" in path or UNKNOWN in path) for path in paths
    )


def _guarded_places(case: Case) -> dict[str, str]:
    """Each folder or file, with the reason."""
    host = os.environ.get("CLAUDE_CONFIG_DIR") or f"{case.home}/.claude"
    hooks = [f"{host}/settings.json", f"{host}/plugins", *(f"{case.root}/{name}" for name in _SETTINGS[:2])]
    for code in (
        os.environ.get("CLAUDE_PLUGIN_ROOT"),
        os.path.dirname(os.path.dirname(os.path.dirname(__file__))),
    ):
        if code and (
            "site-packages" in code or not inside(case.root, real(code))
        ):  # unless it is the project
            hooks.append(code)
    places = dict.fromkeys(hooks, _HOOKS_STAY_ON)
    if checkout := case.checkout:
        records = (checkout.local_state(), checkout.shared_state(), f"{checkout.common_dir}/refs/donewell")
        places |= dict.fromkeys(records, "Only Donewell writes its journal and receipts. See `dw next`.")
    return {real(place).lower(): reason for place, reason in places.items()}


def _about_change(access: Access, guarded: dict[str, str], case: Case) -> Objection | None:
    path = access.path.lower()  # macOS and Windows ignore case
    takes_folder = access.tree and access.action in ("delete", "move")
    for place, reason in guarded.items():
        # An environment that holds Donewell may be rebuilt, and the rules on deletion cover the root.
        holds_it = (
            takes_folder
            and inside(path, place)
            and name_of(path) in (".claude", "refs")
            and os.path.exists(place)
        )
        if access.action != "mkdir" and (inside(place, path) or holds_it):
            return Objection(
                "engine", "deny", f"{case.shown(access.path)} is not for an agent to change. {reason}"
            )
    if path.endswith(_SETTINGS) and case.place_of(access.path) != "scratch":
        return Objection("engine", "deny", _HOOKS_STAY_ON)
    if name_of(path) == CONFIG_NAME and case.place_of(access.path) == "project":
        if case.role or case.call.agent_id:
            return Objection(
                "engine", "deny", f"Only a person changes {CONFIG_NAME}. Ask with `dw ask TEXT`."
            )
        reason = (
            f"This changes {CONFIG_NAME}, the rules that judge the agent. An edit applies after `dw approve`."
        )
        return Objection("engine", "ask", reason)
    return None
