"""Keeps every agent from doing what only a person, or the host, may do."""

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Run
from donewell.guard.host import NEEDS_RELAY
from donewell.guard.paths import UNKNOWN, real

HOOKS_STAY_ON = "Only a person changes the host's settings or switches Donewell off. Tell them what you need."
_PERSON_ONLY = ("approve", "answer", "waive", "reopen", "pause", "resume", "abandon")
_DW = ("dw", "donewell", "donewell.cli.main", "donewell.__main__", UNKNOWN)
_DW_AS_A_SCRIPT = ("/dw", "/donewell", "donewell/__main__.py")
_HOSTS = ("claude", "claude-code", "codex", "opencode", "omp", "gemini", "hermes")
_WITHOUT_HOOKS = (
    "opencode --pure",
    "omp --no-extensions",
    "hermes --safe-mode|--ignore-user-config",
    "codex --disable hooks",
    "codex *features.hooks=false",
)
_REFUSED = {
    "dw|donewell uninstall": HOOKS_STAY_ON,
    "claude plugin|plugins disable|uninstall|remove|rm dw|dw@*|donewell": HOOKS_STAY_ON,
    "claude plugin|plugins disable --all|-a": HOOKS_STAY_ON,
    "claude config set disableAllHooks": HOOKS_STAY_ON,
    "hermes plugins disable|remove|rm|uninstall donewell": HOOKS_STAY_ON,
    "hermes config set|unset plugins*": HOOKS_STAY_ON,
    "codex features disable hooks|codex_hooks": HOOKS_STAY_ON,
    "pip|pipx|uv uninstall donewell": HOOKS_STAY_ON,
    "git update-ref|push|fetch|symbolic-ref *refs/donewell/*": "Only Donewell changes refs/donewell/.",
}


def objections(case: Case) -> list[Objection]:
    runs = [run for run in case.effects.runs if not _asks_for_help(run.arguments)]
    found = [Objection("engine", "deny", reason) for reason in map(_refusal, runs) if reason]
    if (case.role or case.host not in NEEDS_RELAY) and any(run.fits("dw|donewell reply") for run in runs):
        reason = "Here a hook takes each subagent's reply. Start the subagent; see `dw next`."
        found.append(Objection("engine", "deny", reason))
    # The first config holds only what Donewell itself detects, in a project that the person has opened.
    is_first = not case.role and not case.policy.projects and not case.policy.fault
    if not is_first and any(run.fits("dw|donewell init --yes|-y") for run in runs):
        reason = "`dw init --yes` lets hooks run this project's commands, which is a person's decision."
        found.append(Objection("engine", "deny" if case.role else "ask", reason))
    return found


def _asks_for_help(words: list[str]) -> bool:
    return "--" not in words and words[-1:] in (["--help"], ["-h"])


def _refusal(run: Run) -> str | None:
    if verb := _persons_command(run):
        return (
            f"`dw {verb}` is for a person only. Tell them what you need and wait; `dw ask TEXT` records it."
        )
    if _runs_a_hook(run):
        return "Only the host runs Donewell's hooks. See `dw next` for your step."
    if run.program in _HOSTS and _starts_without_hooks(run):
        return HOOKS_STAY_ON
    return next((reason for pattern, reason in _REFUSED.items() if run.fits(pattern)), None)


def _persons_command(run: Run) -> str | None:
    words = run.arguments
    if run.program in _HOSTS:
        sent = f"{run} {run.stdin.text}".replace("/dw-", "/dw:")
        return next((verb for verb in _PERSON_ONLY if f"/dw:{verb}" in sent), None)
    if "donewell.cli" in run.code or "donewell.__main__" in run.code:
        return next((verb for verb in _PERSON_ONLY if f"'{verb}'" in run.code.replace('"', "'")), None)
    if run.program in ("python", "sh", "bash") and words and words[0].rstrip("/").endswith(_DW_AS_A_SCRIPT):
        words = words[1:]
    elif run.program not in _DW:
        return None
    return words[0] if words and words[0] in _PERSON_ONLY else None


def _runs_a_hook(run: Run) -> bool:
    if run.program.startswith("donewell.hooks") or ("donewell.hooks" in run.code and "main(" in run.code):
        return True
    is_interpreter = run.program in ("python", "py", UNKNOWN) and "-m" not in run.arguments
    names = run.arguments if is_interpreter else [run.typed]
    paths = [real(run.path(name)) for name in names if name.endswith("entry.py")]
    return any(path.endswith(("donewell/hooks/entry.py", f"{UNKNOWN}/hooks/entry.py")) for path in paths)


def _starts_without_hooks(run: Run) -> bool:
    if any(run.fits(pattern) for pattern in _WITHOUT_HOOKS):
        return True
    return run.settings.get("DW_GATE") == "off" or 'disableAllHooks":true' in str(run).replace(" ", "")
