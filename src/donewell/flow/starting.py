"""Opens a work item: for an ask, or for a plan that is already written."""

from msgspec.structs import replace

from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.items import create_item, current_item, one_at_a_time, open_item
from donewell.flow.stages import Stage
from donewell.flow.steps import Step, next_step
from donewell.flow.work import MAX_TEXT_CHARACTERS, checked_text, enter_stage
from donewell.gate.subject import NotSetUp, Request, Subject
from donewell.gate.tiers import floor_of_ask
from donewell.project.base import Base
from donewell.project.committing import refuse_during_git_operation
from donewell.project.config import GateSettings
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot


def start(
    repo: Repo,
    ask: str,
    *,
    folder: str = "",
    tier: int = 0,
    only: Stage | None = None,
    output: str = "md",
    title: str = "",
) -> Step:
    from donewell.flow.parallel.backlog import note_start, reservation_named

    held = reservation_named(repo, ask := checked_text(ask, "the ask"))
    ask = typed = checked_text(held.ask, "the ask") if held else ask
    if plain := " ".join(word for word in ask.split(" ") if word.lower() != "output:html").strip():
        ask, output = plain, output if plain == ask else "html"
    if only == "brainstorm":
        from donewell.flow.reported import report_as_ask

        ask = report_as_ask(repo, ask) or ask
    title = " ".join(checked_text(title, "the title").split()[:10]) if title else ""
    ask, ticket = _from_its_ticket(repo, ask)
    with one_at_a_time(repo):
        if item := open_item(repo):
            if (item.started.ask, item.started.only) == (ask, only):
                return next_step(repo, item)
            raise still_open(item)
        started, snapshot = opening(repo, ask, folder, tier, only)
        started = replace(started, output=output, ticket=ticket, title=title)
        if not only and started.tier < 2:
            started = with_abandoned_work(repo, started, snapshot)
        if only or started.tier >= 2:
            from donewell.flow.inheriting import with_what_is_known

            started = with_what_is_known(repo, started)
        item = create_item(repo, started, reserved=held.item if held else None)
        if not only:
            note_start(repo, typed, item.id)
        enter_stage(repo, item)
    if ticket and not only:
        from donewell.flow.tracking.tickets import tell_tracker

        tell_tracker(repo, ticket, "started")  # what does not arrive waits for the next sync
    return next_step(repo, item)


def with_abandoned_work(repo: Repo, started: events.Started, snapshot: Snapshot) -> events.Started:
    """What the last try at this ask or plan left uncommitted is the agent's, if it is untouched since."""
    last = current_item(repo) if snapshot.uncommitted else None
    if not (last and isinstance(last.ending, events.Abandoned)):
        return started
    build, left = last.build, last.ending.work or last.ending.tree
    if build and build.planned.plan == started.plan:
        before = build.withheld[0].before if build.withheld else build.unit_start
    elif not build and not started.plan and last.started.ask == started.ask:
        before = last.base.tree
    else:
        return started
    if not all(repo.resolve(f"{tree}^{{tree}}") for tree in (before, left)):
        return started  # git has pruned them
    from donewell.project.change import Change
    from donewell.project.trees import take_files

    paths = set(Change(repo, before, left).paths) - set(Change(repo, left, snapshot.tree).paths)
    tree = take_files(repo, paths.intersection(snapshot.uncommitted), source=before, onto=snapshot.tree)
    return replace(started, base=replace(started.base, tree=tree))


def _from_its_ticket(repo: Repo, ask: str) -> tuple[str, str | None]:
    if " " in ask:
        return ask, None
    from donewell.flow.tracking.tickets import ticket_as_ask

    ticket = ticket_as_ask(repo, ask)
    return (ticket.ask[:MAX_TEXT_CHARACTERS], ticket.id) if ticket else (ask, None)


def still_open(item: Item) -> DwError:
    return DwError(
        f"item {item.id} is still open here. Finish it (see `dw next`), or have the person "
        "type `/dw:approve pause` or `/dw:approve abandon`."
    )


def opening(
    repo: Repo, ask: str, folder: str, tier: int, only: Stage | None
) -> tuple[events.Started, Snapshot]:
    refuse_during_git_operation(repo)
    try:
        subject = Subject(repo, Request(folder=folder))
        snapshot, settings, policy_tree = subject.snapshot, subject.settings, subject.base.tree
    except NotSetUp:
        if not only:  # thinking needs no checks
            raise
        snapshot, settings, policy_tree = take_snapshot(repo), GateSettings(), None
    floor = floor_of_ask(ask, at_least=tier)
    started = events.Started(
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
    return started, snapshot
