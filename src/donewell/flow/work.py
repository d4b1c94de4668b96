"""The agent's commands inside a work item: have a step checked, ask the person, raise the tier."""

import os
from typing import NamedTuple

from donewell.flow import events
from donewell.flow.answers import topic_of
from donewell.flow.item import Item
from donewell.flow.items import current_item, one_at_a_time, open_item, record, working_on
from donewell.flow.messages import checked_message
from donewell.flow.result import Result
from donewell.flow.steps import Step, next_step, row_for
from donewell.gate.verdict import EXIT_CODES, Report, Watcher
from donewell.project.errors import DwError
from donewell.project.files import write_json
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot

MAX_TEXT_CHARACTERS = 20_000
_THE_ENGINES_OWN = ("save", "preview")  # steps that need nobody, and so follow at once
_CLEARED_TO_PUBLISH = Result([])


class Progress(NamedTuple):
    step: Step
    exit_code: int = 0
    report: Report | None = None
    remark: str = ""
    answer: str = ""  # all that is new to an agent that asked in the middle of this step


def done(repo: Repo, message: str | None = None, watcher: Watcher | None = None) -> Progress:
    if (item := current_item(repo)) and item.ending:
        return Progress(next_step(repo, item))
    message = checked_message(checked_text(message, "the message")) if message is not None else None
    with working_on(repo) as item:
        snapshot = take_snapshot(repo)
        catch_up(repo, item, snapshot)
        step = row_for(item, snapshot).step
        if step in ("question", "stuck"):
            return Progress(next_step(repo, item, snapshot), 1, remark="This step is the person's.")
        if progress := _act(repo, item, step, snapshot, message):
            return progress
    result = _check(repo, item, step, snapshot, message, watcher)
    with working_on(repo) as latest:  # the person may have acted while the checks ran
        if (latest.id, latest.version) != (item.id, item.version):
            raise DwError("the work item changed while its checks ran. See `dw next`.")
        for event in result.events:
            record(repo, latest, event)
        if result is _CLEARED_TO_PUBLISH:
            return commit_approved(repo, latest, snapshot)
        progress = Progress(next_step(repo, latest), _exit_code(result, latest), result.report, result.remark)
    is_merged = result.events and isinstance(result.events[-1], events.LanesMerged)
    has_passed = result.events and not isinstance(result.events[-1], events.Refused)
    if is_merged or (has_passed and progress.step.step in _THE_ENGINES_OWN):
        then = done(repo, None, watcher)
        remark = " ".join(filter(None, [progress.remark, then.remark]))
        return then._replace(
            exit_code=then.exit_code or progress.exit_code, report=result.report, remark=remark
        )
    return progress


def catch_up(repo: Repo, item: Item, snapshot: Snapshot) -> None:
    """With what git has done to the working tree, which is not the agent's work."""
    if not item.build and item.head != snapshot.head:
        from donewell.flow.history import follow_head

        follow_head(repo, item, snapshot)
    if item.stashes:
        from donewell.flow.stashes import take_back

        take_back(repo, item, snapshot.tree, snapshot.tree)


def _act(repo: Repo, item: Item, step: str, snapshot: Snapshot, message: str | None) -> Progress | None:
    """The steps that write, and so hold the item throughout. Each loads only what it needs."""
    if item.stage != "change" and step not in ("study", "plan-review"):
        from donewell.flow.drafting import check_draft

        refusals, scaffolds = item.failed_attempts, dict(item.scaffolds)
        refusal = check_draft(repo, item, snapshot)
        may_have_written = item.scaffolds != scaffolds or item.started.output == "html"
        has_failed = bool(refusal) or item.failed_attempts > refusals
        return Progress(
            next_step(repo, item, None if may_have_written else snapshot), int(has_failed), remark=refusal
        )
    if step == "prepare":
        enter_stage(repo, item, snapshot)
        return Progress(next_step(repo, item))
    if step == "save" and item.build and item.build.handed == snapshot.tree:
        return _save(repo, item)
    if step == "commit" and message in (None, item.message) and not (item.go and item.go.publishes):
        return commit_approved(repo, item, snapshot)
    return None


def _check(
    repo: Repo, item: Item, step: str, snapshot: Snapshot, message: str | None, watcher: Watcher | None
) -> Result:
    """The steps that run the project's tools, or read replies."""
    if step == "study":
        from donewell.flow.studying import check_study

        return check_study(repo, item)
    if step == "survey":
        from donewell.flow.build.surveying import survey

        return survey(repo, item, snapshot, watcher)
    if step == item.unit_step:
        from donewell.flow.build.handover import check_handover

        return check_handover(repo, item, snapshot, watcher)
    if step in ("preview", "commit") and message in (None, item.message):
        from donewell.flow.proposing.in_item import fault_of_a_fresh_gate, has_moved_since_preview, preview

        if step == "preview":
            return preview(repo, item, snapshot)
        if has_moved_since_preview(repo, item, snapshot):
            note = "Nothing was pushed: the branch has changed since the last preview, so it needs a new go."
            return Result([events.Reopened("go", note), *preview(repo, item, snapshot).events])
        fault = fault_of_a_fresh_gate(repo, item, snapshot, watcher)
        return (
            Result([events.Reopened("change", ""), events.Refused(fault)]) if fault else _CLEARED_TO_PUBLISH
        )
    if step in ("review", "plan-review"):
        from donewell.flow.reviewing.in_item import check_review

        return check_review(repo, item, snapshot)
    if step == "fix":
        return Result([], "Nothing has changed. If you think that a finding is wrong, say why with `dw ask`.")
    from donewell.flow.finishing import finish

    return finish(repo, item, snapshot, message, watcher)


def commit_approved(repo: Repo, item: Item, snapshot: Snapshot) -> Progress:
    if item.go and item.go.publishes:
        from donewell.flow.proposing.in_item import commit_and_publish as commit
    else:
        from donewell.flow.commit import commit

    is_made = commit(repo, item, snapshot)
    return Progress(next_step(repo, item), 0 if is_made else 1)


def _save(repo: Repo, item: Item) -> Progress:
    from donewell.flow.build.saving import save_unit

    assert item.build and item.build.unit
    unit = item.build.unit.id
    save_unit(repo, item)
    if unit not in item.build.finished:
        return Progress(next_step(repo, item), 1)
    kept = "Its commit waits for the go." if item.build.withheld else f"Committed as {item.build.head:.10}."
    return Progress(next_step(repo, item), remark=f"Finished {unit}. {kept}")


def _exit_code(result: Result, item: Item) -> int:
    if result.report:
        return EXIT_CODES[result.report.verdict]
    return int(not result.events or isinstance(result.events[-1], events.Refused) or bool(item.asked))


def ask(repo: Repo, text: str) -> Step:
    text = checked_text(text, "the question")
    with one_at_a_time(repo):
        if item := open_item(repo):
            snapshot = take_snapshot(repo)
            if not item.asked:
                record(repo, item, _question(repo, item, snapshot, text))
            elif text not in item.asked.text and item.asked.topic == "open":
                record(repo, item, events.Asked(f"{item.asked.text}\n{text}"))
            return next_step(repo, item, snapshot)
    write_json(repo.local_state("question.json"), text)  # lets the Stop hook end this turn
    return Step(
        step="question", actor="person", brief="End your turn with the question. Nothing will block that."
    )


def _question(repo: Repo, item: Item, snapshot: Snapshot, text: str) -> events.Asked:
    if item.stage != "change" and item.failed_attempts:
        from donewell.flow.drafting import written_too_early

        if paths := written_too_early(repo, item, snapshot):  # only the person can say that it is theirs
            text = f"{text}\nChanged before your approval: {listing(paths, 10)}."
            return events.Asked(text, "whose", snapshot.tree, paths)
    return events.Asked(text, topic_of(text, row_for(item, snapshot).step), snapshot.tree)


def raise_tier(repo: Repo, tier: int) -> Step:
    with working_on(repo) as item:
        if tier < item.tier:
            raise DwError(
                f"only a person lowers a tier: `/dw:approve tier {tier}`, or `dw tier {tier}` at a terminal."
            )
        if tier > item.tier:
            change_tier(repo, item, tier, None)
        return next_step(repo, item)


def change_tier(repo: Repo, item: Item, tier: int, lowered_from: int | None) -> None:
    """The stages follow the tier only while no code is written."""
    from donewell.flow.ownership import has_code

    replans = item.stage != "change" or not (item.documents or has_code(repo, item, take_snapshot(repo).tree))
    record(repo, item, events.TierSet(tier, lowered_from, replans))
    if item.scaffolds:
        from donewell.flow.drafting import remove_untouched_scaffolds

        remove_untouched_scaffolds(repo, item)
    enter_stage(repo, item)


def enter_stage(repo: Repo, item: Item, snapshot: Snapshot | None = None) -> None:
    """The documents' machinery is slow to load, and tiers 0 and 1 never need it."""
    if item.awaits_preparing:
        from donewell.flow.build.preparing import prepare

        prepare(repo, item, snapshot or take_snapshot(repo))
    elif item.stage != "change":
        from donewell.flow.drafting import scaffold_if_due

        scaffold_if_due(repo, item)


def checked_text(text: str, what: str) -> str:
    from donewell.project.secrets import scrub

    if not text.strip():
        raise DwError(f"{what} is empty.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise DwError(
            f"{what} is over {MAX_TEXT_CHARACTERS:,} characters. Put the detail in a file, and name that."
        )
    return scrub(os.fsencode(text).decode(errors="replace").strip())  # it may end up in a commit
