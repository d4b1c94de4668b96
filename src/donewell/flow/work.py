"""The agent's commands: start an item, have a step checked, ask the person, raise the tier."""

import os
from typing import NamedTuple

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.gating import item_request
from donewell.flow.item import Item
from donewell.flow.items import create_item, current_item, one_at_a_time, open_item, record, working_on
from donewell.flow.messages import checked_message, message_from_ask
from donewell.flow.stages import WRITABLE, Stage
from donewell.flow.steps import Step, next_step, row_for
from donewell.gate.engine import Watcher, run_gate
from donewell.gate.intent import intent_of
from donewell.gate.subject import NotSetUp, Request, Subject
from donewell.gate.tiers import floor_of_ask
from donewell.gate.verdict import EXIT_CODES, Report
from donewell.gate.wording import describe_findings
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.config import GateSettings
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


def start(
    repo: Repo, ask: str, *, folder: str = "", tier: int = 0, only: Stage | None = None, output: str = "md"
) -> Step:
    from donewell.project.committing import refuse_during_git_operation
    from donewell.project.trees import keep

    ask = checked_text(ask, "the ask")
    if plain := " ".join(word for word in ask.split(" ") if word.lower() != "output:html").strip():
        ask, output = plain, output if plain == ask else "html"
    with one_at_a_time(repo):
        if item := open_item(repo):
            if (item.started.ask, item.started.only) == (ask, only):
                return next_step(repo, item)
            raise DwError(
                f"item {item.id} is still open here. Finish it (see `dw next`), or have the person "
                "type `/dw:approve pause` or `/dw:approve abandon`."
            )
        refuse_during_git_operation(repo)
        started = replace(_started(repo, ask, folder, tier, only), output=output)
        item = create_item(repo, _with_what_is_known(repo, started) if only or started.tier >= 2 else started)
        keep(repo, f"items/{item.id}", item.base.tree)
        _enter_stage(repo, item)
    return next_step(repo, item)


def done(repo: Repo, message: str | None = None, watcher: Watcher | None = None) -> Progress:
    if (item := current_item(repo)) and item.ending:
        return Progress(next_step(repo, item))
    with working_on(repo) as item:
        snapshot = take_snapshot(repo)
        step = row_for(item, snapshot.identity).step
        if step in ("question", "stuck"):
            return Progress(next_step(repo, item), 1, remark="This step is the person's.")
        if item.stage != "change":
            from donewell.flow.drafting import check_draft

            refusals, refusal = item.failed_attempts, check_draft(repo, item, snapshot)
            return Progress(
                next_step(repo, item), int(bool(refusal) or item.failed_attempts > refusals), remark=refusal
            )
        message = checked_message(checked_text(message, "the message")) if message is not None else None
        if step == "commit" and message in (None, item.message):
            from donewell.flow.commit import commit

            committed = commit(repo, item, snapshot)
            return Progress(next_step(repo, item), 0 if committed else 1)
    if refusal := _nothing_to_gate(repo, item, snapshot):
        return Progress(next_step(repo, item), 1, remark=refusal)
    message = message or item.message or message_from_ask(item.started.ask)
    request = item_request(item, message)
    if item.gated and (item.gated.tree, item.gated.verdict) == (snapshot.identity, "fail"):
        request = replace(request, reuse_receipts=False)  # the cause may have been outside the tree
    return _gate(repo, item, request, message, watcher)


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
            change_tier(repo, item, tier, None)
        return next_step(repo, item)


def change_tier(repo: Repo, item: Item, tier: int, lowered_from: int | None) -> None:
    """The stages follow the tier only while no code is written."""
    replans = item.stage != "change" or not (
        item.documents or _has_code(repo, item, take_snapshot(repo).tree)
    )
    record(repo, item, events.TierSet(tier, lowered_from, replans))
    if item.scaffolds:
        from donewell.flow.drafting import remove_untouched_scaffolds

        remove_untouched_scaffolds(repo, item)
    _enter_stage(repo, item)


def checked_text(text: str, what: str) -> str:
    from donewell.project.secrets import scrub

    if not text.strip():
        raise DwError(f"{what} is empty.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise DwError(
            f"{what} is over {MAX_TEXT_CHARACTERS:,} characters. Put the detail in a file, and name that."
        )
    return scrub(os.fsencode(text).decode(errors="replace").strip())  # it may end up in a commit


def _started(repo: Repo, ask: str, folder: str, tier: int, only: Stage | None) -> events.Started:
    try:
        subject = Subject(repo, Request(folder=folder))
        snapshot, settings, policy_tree = subject.snapshot, subject.settings, subject.base.tree
    except NotSetUp:
        if not only:
            raise
        snapshot, settings, policy_tree = (
            take_snapshot(repo),
            GateSettings(),
            None,
        )  # thinking needs no checks
    floor = floor_of_ask(ask)
    return events.Started(
        ask=ask,
        tier=max(tier, floor.tier),
        reasons=floor.reasons if floor.tier >= tier else ["set by hand"],
        base=Base(snapshot.tree, "the working tree at `dw start`", policy_tree, snapshot.head),
        folder=folder,
        attempts=settings.attempts,
        dirty_submodules=snapshot.dirty_submodules,
        branch=snapshot.branch or "",
        risks=floor.risks,
        only=only,
    )


def _with_what_is_known(repo: Repo, started: events.Started) -> events.Started:
    from donewell.flow.drafting import approved_design
    from donewell.flow.facts import facts_about

    design = approved_design(repo, started.ask) if started.only in ("spec", "plan") else None
    started = replace(started, design=design.path, approach=design.approach) if design else started
    return replace(started, facts=facts_about(repo, started.ask))


def _enter_stage(repo: Repo, item: Item) -> None:
    if item.stage != "change":  # the documents' machinery is slow to load, and tiers 0 and 1 never need it
        from donewell.flow.drafting import enter_stage

        enter_stage(repo, item)


def _has_code(repo: Repo, item: Item, tree: str) -> bool:
    """Whether anything but the item's own documents has changed."""
    own = tuple(WRITABLE["plan"]) if item.scaffolds else ()
    return any(not path.startswith(own) for path in Change(repo, item.base.tree, tree).paths)


def _nothing_to_gate(repo: Repo, item: Item, snapshot: Snapshot) -> str:
    before = item.started.dirty_submodules
    if inside := [path for path, state in snapshot.dirty_submodules.items() if before.get(path) != state]:
        return f"The submodule {listing(inside)} has uncommitted edits. Commit them there first."
    if not _has_code(repo, item, snapshot.tree):
        return "Nothing has changed yet. If nothing needs to, tell the person with `dw ask`."
    return ""


def _gate(repo: Repo, item: Item, request: Request, message: str, watcher: Watcher | None) -> Progress:
    from donewell.flow.ownership import persons_files_needed

    report = run_gate(repo, request, watcher)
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
