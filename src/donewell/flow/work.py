"""The agent's commands: start an item, have a step checked, ask the person, raise the tier."""

import os
from typing import NamedTuple

from donewell.flow import events
from donewell.flow.gating import item_request
from donewell.flow.item import Item
from donewell.flow.items import create_item, current_item, one_at_a_time, open_item, record, working_on
from donewell.flow.messages import checked_message, message_from_ask
from donewell.flow.steps import Step, next_step, row_for
from donewell.gate.engine import Watcher, run_gate
from donewell.gate.intent import intent_of
from donewell.gate.subject import Request, Subject
from donewell.gate.tiers import floor_of_ask
from donewell.gate.verdict import EXIT_CODES, Report
from donewell.gate.wording import describe_findings
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.files import write_json
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot

MAX_TEXT_CHARACTERS = 20_000
_UNPROVEN_BY_CHOICE = "notice: the message calls this neither fix nor feature, so no test had to fail first."


class Progress(NamedTuple):
    step: Step
    exit_code: int = 0
    report: Report | None = None
    remark: str = ""


def start(repo: Repo, ask: str, *, folder: str = "", tier: int = 0) -> Step:
    from donewell.project.trees import keep

    ask = checked_text(ask, "the ask")
    with one_at_a_time(repo):
        if item := open_item(repo):
            if item.started.ask == ask:
                return next_step(repo, item)
            raise DwError(
                f"item {item.id} is still open here. Finish it (see `dw next`), or have the person "
                "type `/dw:approve pause` or `/dw:approve abandon`."
            )
        refuse_during_git_operation(repo)
        subject = Subject(repo, Request(folder=folder))
        floor = floor_of_ask(ask)
        started = events.Started(
            ask=ask,
            tier=max(tier, floor.tier),
            reasons=floor.reasons if floor.tier >= tier else ["set by hand"],
            base=Base(subject.snapshot.tree, "the working tree at `dw start`", subject.base.tree),
            folder=folder,
            attempts=subject.settings.attempts,
            dirty_submodules=subject.snapshot.dirty_submodules,
        )
        item = create_item(repo, started)
        keep(repo, f"items/{item.id}", item.base.tree)
    return next_step(repo, item)


def done(repo: Repo, message: str | None = None, watcher: Watcher | None = None) -> Progress:
    if (item := current_item(repo)) and item.ending:
        return Progress(next_step(repo, item))
    message = checked_message(checked_text(message, "the message")) if message is not None else None
    with working_on(repo) as item:
        snapshot = take_snapshot(repo)
        step = row_for(item, snapshot.identity).step
        if step in ("question", "stuck"):
            return Progress(next_step(repo, item), 1, remark="This step is the person's.")
        if step == "commit" and message in (None, item.message):
            from donewell.flow.commit import commit

            committed = commit(repo, item, snapshot)
            return Progress(next_step(repo, item), 0 if committed else 1)
    if refusal := _nothing_to_gate(item, snapshot):
        return Progress(next_step(repo, item), 1, remark=refusal)
    return _gate(repo, item, message or item.message or message_from_ask(item.started.ask), watcher)


def ask(repo: Repo, text: str) -> Step:
    text = checked_text(text, "the question")
    with one_at_a_time(repo):
        if item := open_item(repo):
            record(
                repo,
                item,
                events.Asked(f"{item.question}\n{text}" if item.question not in (None, text) else text),
            )
            return next_step(repo, item)
    write_json(repo.local_state("question.json"), text)  # lets the Stop hook end this turn
    return Step(
        step="question", actor="person", brief="End your turn with the question. Nothing will block that."
    )


def raise_tier(repo: Repo, tier: int) -> Step:
    with working_on(repo) as item:
        if tier < item.tier:
            raise DwError(
                f"only a person lowers a tier: `/dw:approve tier {tier}`, or `dw tier {tier}` at a terminal."
            )
        if tier > item.tier:
            record(repo, item, events.TierSet(tier, None))
        return next_step(repo, item)


def checked_text(text: str, what: str) -> str:
    from donewell.project.secrets import scrub

    if not text.strip():
        raise DwError(f"{what} is empty.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise DwError(
            f"{what} is over {MAX_TEXT_CHARACTERS:,} characters. Put the detail in a file, and name that."
        )
    return scrub(os.fsencode(text).decode(errors="replace").strip())  # it may end up in a commit


def refuse_during_git_operation(repo: Repo) -> None:
    if operation := repo.operation_in_progress():
        raise DwError(
            f"a {operation} is in progress. Finish it, or run `git {operation} --abort`, then try again."
        )


def _nothing_to_gate(item: Item, snapshot: Snapshot) -> str:
    before = item.started.dirty_submodules
    if inside := [path for path, state in snapshot.dirty_submodules.items() if before.get(path) != state]:
        return f"The submodule {listing(inside)} has uncommitted edits. Commit them there first."
    if snapshot.tree == item.base.tree:
        return "Nothing has changed since `dw start`. If nothing needs to, tell the person with `dw ask`."
    return ""


def _gate(repo: Repo, item: Item, message: str, watcher: Watcher | None) -> Progress:
    from donewell.flow.ownership import persons_files_needed

    report = run_gate(repo, item_request(item, message), watcher)
    tree = report.tree.partition("+")[0]
    findings = describe_findings(report).strip()
    if report.tier > 0 and intent_of([message_from_ask(item.started.ask)]) == "behaviour" != intent_of(
        [message]
    ):
        findings += f"\n{_UNPROVEN_BY_CHOICE}"
    gated = events.Gated(
        tree=report.tree,
        verdict=report.verdict,
        tier=report.tier,
        floor=report.tier_floor,
        reasons=report.tier_reasons,
        message=message,
        findings=findings.strip(),
        files=Change(repo, item.base.tree, tree).paths,
        unchecked=[row.name for row in report.checks if row.status == "incomplete"]
        or ["the gate"] * bool(report.gaps),
        persons_files=[] if report.verdict == "fail" else persons_files_needed(repo, item, tree),
    )
    remark = (
        f"The change outgrew tier {item.tier}, and is now tier {report.tier}."
        if report.tier > item.tier
        else ""
    )
    with working_on(repo) as latest:  # the person may have acted while the gate ran
        if (latest.id, latest.tier, latest.base) != (item.id, item.tier, item.base):
            raise DwError("the work item changed while the gate ran. See `dw next`.")
        record(repo, latest, gated)
        return Progress(next_step(repo, latest), EXIT_CODES[report.verdict], report, remark)
