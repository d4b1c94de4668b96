"""Lets only an installer role change the dependencies, and add only those that the project allows."""

from donewell.guard.case import Case, Objection
from donewell.guard.effects import Access, Run
from donewell.guard.paths import UNKNOWN, name_of
from donewell.guard.policy import DEPENDENCY_FILES
from donewell.guard.programs.packages import MANAGERS, package_change


def objections(case: Case) -> list[Objection]:
    role = case.role or ""
    reasons = [_about_run(run, role, case) for run in case.effects.runs if run.program in MANAGERS]
    reasons += [_about_edit(access, role, case) for access in case.effects.changes]
    way_back = "Use what the project already has, or ask for it with `dw ask TEXT`."
    return [Objection("dependency", "deny", f"{reason} {way_back}") for reason in reasons if reason]


def _about_run(run: Run, role: str, case: Case) -> str:
    change = package_change(run)
    if not change:
        return ""
    folder = case.relative(case.effects.resolve(run.cwd)) or ""
    if change.adds:
        return case.engine.package_fault(role, folder, change.ecosystem, change.adds)
    return "" if role in case.policy.installers(folder) else f"The {role} may not change the dependencies."


def _about_edit(access: Access, role: str, case: Case) -> str:
    path = case.relative(access.path)
    if (
        not path
        or not access.content
        or not (name_of(path).lower() in DEPENDENCY_FILES or "requirements" in path)
    ):
        return ""
    text = case.effects.content_of(access.path).text if access.action == "append" else access.content.text
    return "" if UNKNOWN in text else case.engine.manifest_fault(role, path, text)
