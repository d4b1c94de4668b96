"""`dw done` at a step of the build. No role's word counts: the engine reads the tree and runs the tests."""

import shlex
from collections.abc import Callable

from donewell.documents.paths import stem
from donewell.flow import events
from donewell.flow.answers import topic_of
from donewell.flow.build import report as reports
from donewell.flow.build import tdd, team
from donewell.flow.build.work import Work, frozen_in
from donewell.flow.build.workplaces import close_workplaces, merge_workplaces
from donewell.flow.item import Item
from donewell.flow.lanes.policy import policy_here
from donewell.flow.result import Result, not_yet
from donewell.flow.stages import NOTES, UnitStep
from donewell.flow.units.plans import approvals
from donewell.gate.syntax import with_tests_of
from donewell.gate.verdict import Watcher
from donewell.guard.sensitive import is_regenerable
from donewell.project.change import ChangedFile
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.replies import replies
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

_CHECKS: dict[UnitStep, Callable[[Work], Result]] = {
    "red": tdd.check_red,
    "green": tdd.check_green,
    "refactor": tdd.check_green,
    "unit": tdd.check_green,
    "audit": tdd.check_audit,
    "ux": team.check_ux,
    "qa": team.check_qa,
    "repair": team.check_repair,
    "design-check": team.check_design,
    "docs": team.check_quietly,
}


def check_handover(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> Result:
    assert item.build
    if item.roles[1:] and not item.build.is_merged:
        return merge_workplaces(repo, item, snapshot.tree)
    close_workplaces(repo, is_merged=item.build.is_merged)  # or the project's tools would find them
    work = Work(repo, item, snapshot, watcher)
    if _is_the_plan_edited(work):
        return work.refuse(
            f"{work.plan.path} was edited after its approval. If the person did that, leave it: they type "
            f"`/dw:approve reopen plan` to approve it anew. Otherwise {_put_back([work.plan.path])}"
        )
    if refusal := _about_the_roles(work) if item.roles else None:
        return refusal
    if strays := [file.path for file in work.change.files if not _is_expected(work, file)]:
        question = (
            f"{work.planned.id} departs from the plan. Expected: changes in {listing(work.planned.files)}. "
            f"Found: {listing(strays, 10)} changed too. Why it matters: you did not approve that."
        )
        return Result([events.Asked(question, "paths", paths=strays)])
    if work.step == "save":
        return tdd.check_green(work) if work.planned.is_the_plans else team.check_quietly(work)
    return _CHECKS[work.step](work)


def _is_the_plan_edited(work: Work) -> bool:
    if work.planned.is_the_plans and not work.has_its_unit:
        return True
    plan = work.plan
    return plan.path in work.change.paths and approvals(work.repo).get(stem(plan.path)) != plan.digest


def _about_the_roles(work: Work) -> Result | None:
    if work.build.is_merged:  # each has answered for its own worktree
        return work.refuse(fault) if (fault := _trespass(work, [])) else None
    [role] = work.item.roles
    reply = next((reply for reply in replies(work.repo) if reply.agent == role), None)
    if not reply or reply.tree != work.snapshot.identity:
        since = "Files have changed since the last one finished. " if reply else ""
        return not_yet(f"{since}This step is a `dw:{role}` subagent's, and it has not reported.")
    work.reply = reply.text
    if work.step == "audit":
        return work.refuse(fault) if (fault := _trespass(work, [])) else None
    if not (report := reports.read_report(reply.text)):
        return work.refuse(f"The {role} did not end with its report:\n{reports.FORM}")
    if report.question:
        return Result(
            [events.Asked(report.question, topic_of(report.question, work.step), work.snapshot.tree)]
        )
    attempt = reports.Attempt.in_the_checkout(work.repo, work.build, work.snapshot.tree)
    unlisted = report.leaves_out(attempt)
    # A file that nobody owns up to, and that the unit has nothing to do with, may be the person's.
    unexplained = [f.path for f in work.change.files if f.path in unlisted and not _is_expected(work, f)]
    if fault := _trespass(work, unexplained) or report.false_claims(attempt):
        return work.refuse(fault)
    if hidden := [path for path in unlisted if path not in {*unexplained, *work.build.accepted_paths}]:
        return work.refuse(f"{listing(hidden)} changed, and the {role}'s report does not list it.")
    return None


def _trespass(work: Work, unexplained: list[str]) -> str:
    policy, excused = policy_here(work.repo), {*unexplained, *work.build.accepted_paths}
    if frozen := frozen_in(work.change, work.step):
        said = f"The tests and their runner's settings are frozen, and {listing(frozen)} changed."
        return f"{said} If a test is wrong, say so under OPEN QUESTIONS. {_put_back(frozen)}"
    outside = [
        file.path
        for file in work.change.files
        if file.path not in excused and not _is_a_byproduct(file)
        if not any(policy.lets_write(role, file.path) for role in work.item.roles)
        or (work.step in ("red", "qa") and _edits_the_code_beside_its_tests(file))
    ]
    lane = f"the {' and the '.join(work.item.roles)}'s lane"
    return f"{listing(outside)} is outside {lane}. {_put_back(outside)}" if outside else ""


def _edits_the_code_beside_its_tests(file: ChangedFile) -> bool:
    """Rust keeps both in one file, which is therefore in the lane of those who write tests."""
    if file.language != "rust" or file.kind == "test":
        return False
    return with_tests_of("rust", file.new_text, file.old_text).split() != file.old_text.split()


def _is_expected(work: Work, file: ChangedFile) -> bool:
    """A test file that the plan does not name is told in the commit, and is not worth a question."""
    places = work.planned.files
    is_stated = not places or any(contains(place.rstrip("/"), file.path) for place in places)
    is_known = file.path in work.build.accepted_paths or file.path in work.item.documents
    return is_stated or is_known or file.kind == "test" or _is_a_byproduct(file)


def _is_a_byproduct(file: ChangedFile) -> bool:
    is_made_by_tools = file.kind == "lock" or (not file.old and is_regenerable(file.path))
    return is_made_by_tools or file.path.startswith(tuple(NOTES))


def _put_back(paths: list[str]) -> str:
    return f"`dw restore {shlex.join(paths[:10])}` puts it back, and keeps a copy."
