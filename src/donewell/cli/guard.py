"""`dw guard explain` shows how a command would be judged; `dw guard undo` reverts a role's stray changes."""

import argparse
import os
import sys

from donewell.cli.output import print_json
from donewell.flow.lanes.answers import Answers
from donewell.guard.case import Case, ToolCall
from donewell.guard.judge import judge
from donewell.guard.paths import readable
from donewell.guard.policy import GuardPolicy, compiled_policy
from donewell.guard.roles import DEFAULT_LANES
from donewell.project.errors import DwError
from donewell.project.repo import Repo

_HEADINGS = {
    "read": "Reads",
    "load": "Loads",
    "peek": "Checks",
    "revert": "Reverts",
    "move": "Moves",
    "delete": "Deletes",
}
_MOST_ROWS = 20


def guard_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("explain", "undo"))
    parser.add_argument(
        "subject",
        metavar="COMMAND|AGENT",
        help="a quoted command, which is never run (`-` reads standard input), or the id from a refusal",
    )
    parser.add_argument("--role", default="", help="judge it as this role's command")


def guard_command(options: argparse.Namespace) -> int:
    return _explain(options) if options.action == "explain" else _undo(options)


def _explain(options: argparse.Namespace) -> int:
    case = _case_for(sys.stdin.read() if options.subject == "-" else options.subject, options.role)
    objections = judge(case)
    decision = objections[0].decision if objections else "allow"
    runs = [readable(str(run)) for run in case.effects.runs]
    paths = list(dict.fromkeys((access.action, case.shown(access.path)) for access in case.effects.accesses))
    reasons = list(dict.fromkeys((found.rule, found.decision, found.reason) for found in objections))
    if options.json:
        print_json(
            {
                "decision": decision,
                "runs": runs,
                "paths": [{"action": action, "path": path} for action, path in paths],
                "objections": [
                    dict(zip(("rule", "decision", "reason"), row, strict=True)) for row in reasons
                ],
            }
        )
        return 0
    _print_rows([("Runs", run) for run in runs])
    _print_rows([(_HEADINGS.get(action, "Writes"), path) for action, path in paths])
    print(f"\nDecision: {decision}" + ("" if objections else " (the host's own permissions still apply)"))
    for rule, _, reason in reasons[:_MOST_ROWS]:
        print(f"  {rule}: {reason}")
    return 0


def _case_for(command: str, role: str) -> Case:
    cwd = os.getcwd()
    repo = Repo.find(cwd)
    policy = compiled_policy(repo, cwd, for_role=bool(role)) if repo else GuardPolicy()
    if not policy:
        from donewell.flow.lanes.policy import compile_policy

        policy = compile_policy(Repo.around(cwd), cwd)
    if policy.fault:
        raise DwError(policy.fault)
    case = Case(ToolCall("shell", command, cwd, role, role), repo, policy, Answers(cwd, policy))
    if role and not case.role:
        known = ", ".join(sorted({*DEFAULT_LANES, *policy.configured_roles}))
        raise DwError(f"there is no role `{role}`. The roles are: {known}.")
    return case


def _print_rows(rows: list[tuple[str, str]]) -> None:
    for heading, text in rows[:_MOST_ROWS]:
        print(f"{heading:<9}{text if text.isprintable() else repr(text)}")
    if len(rows) > _MOST_ROWS:
        print(f"{'':<9}and {len(rows) - _MOST_ROWS} more; --json lists all")


def _undo(options: argparse.Namespace) -> int:
    from donewell.flow.lanes.watch import undo_strays
    from donewell.project.findings import listing

    paths, ref = undo_strays(Repo.around(os.getcwd()), options.subject)
    if options.json:
        print_json({"restored": paths, "recovery": ref})
    else:
        print(f"Put back: {listing(paths, 20) or 'nothing'}. What was there is kept in {ref}.")
    return 0
