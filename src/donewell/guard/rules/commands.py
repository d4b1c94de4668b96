"""Stops commands that are dangerous whatever their paths, and those that the project has rules for."""

from donewell.guard.arguments import fits
from donewell.guard.case import Case, Objection
from donewell.guard.effects import Run
from donewell.guard.paths import DOWNLOADED, readable
from donewell.guard.rules.dangerous import DANGEROUS, DATABASE_CLIENTS
from donewell.guard.shell.analyser import FORK_BOMB

_REHEARSALS = (
    "--help",
    "-help",
    "help",
    "--dry-run",
    "--dryrun",
    "--dry-run=client",
    "--dry-run=server",
    "--dry-run=true",
    "can-i",
)
_WHY = {
    "database": "wipes a database or its tables.",
    "infrastructure": "destroys something that cannot be brought back.",
    "system": "can damage the machine, or stop other people's work on it.",
    "secret-file": "prints a credential into the conversation.",
    "shared-history": "rewrites the whole history.",
}


def objections(case: Case) -> list[Objection]:
    found = [_about(run) for run in case.effects.runs]
    return [objection for objection in found if objection] + _project_rules(case)


def _about(run: Run) -> Objection | None:
    if run.program == DOWNLOADED:
        reason = "This runs a download that nobody has read. Save it to a file and read it, then run it."
        return Objection("download-run", "ask", reason, run)
    if run.program == FORK_BOMB:
        return Objection("system", "deny", "This starts copies of itself without end.", run)
    if run.program == "kill" and run.arguments[1:][-1:] == ["-1"]:
        return Objection("system", "deny", "This ends every process. Name the one that you started.", run)
    if any(word in _REHEARSALS for word in run.arguments):
        return None
    rule = _rule_against(run)
    if rule == "database" and any(
        name.endswith("ENV") and value == "test" for name, value in run.settings.items()
    ):
        return None
    return Objection(rule, "ask", f"`{readable(str(run), 120)}` {_WHY[rule]}", run) if rule else None


def _rule_against(run: Run) -> str | None:
    if run.program in DATABASE_CLIENTS.split() or "execute" in run.code or "drop" in run.code:
        from donewell.guard.rules.statements import wipes_data

        if wipes_data(run):
            return "database"
    program = run.program.partition(".")[0] if run.program.startswith("mkfs") else run.program
    for rule, rows in DANGEROUS.items():
        for programs, patterns in rows.items():
            if program in programs.split() and any(fits(p, run.arguments) for p in patterns):
                return None if rule == "secret-file" and run.is_captured else rule
    return None


def _project_rules(case: Case) -> list[Objection]:
    rules = case.policy.listed(case.folder, "guard", "rules")
    return [
        Objection("project-rule", rule["decision"], f"The project has a rule against this: {rule['why']}")
        for rule in rules
        if (case.role or not rule["roles_only"]) and _breaks(rule["command"], rule["regex"], case)
    ]


def _breaks(command: str | None, regex: str | None, case: Case) -> bool:
    if command:
        return any(run.fits(command) for run in case.effects.runs)
    import re

    return any(
        re.search(regex or "", text[:10_000]) for text in (case.call.subject, *map(str, case.effects.runs))
    )
