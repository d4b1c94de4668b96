"""`dw status`: where the work stands, and what that rests on."""

import argparse
import os
from typing import TYPE_CHECKING

import msgspec

from donewell.cli.output import print_json
from donewell.flow.item import Item
from donewell.flow.items import current_item, paused_items
from donewell.flow.status.board import Board, board_of
from donewell.flow.status.terminal import describe_board, describe_plan
from donewell.flow.status.wording import sentence_for
from donewell.flow.steps import next_step
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.terminal import printable

if TYPE_CHECKING:
    from donewell.flow.units.progress import PlanProgress


def status_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plan", metavar="FILE", help="by default, the work item's plan or the latest one")
    parser.add_argument(
        "--verify", action="store_true", help="run each unit's checks; otherwise nothing runs"
    )
    parser.add_argument("--html", metavar="FILE", help="write one self-contained page, with the evidence")


def status_command(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    item = current_item(repo)
    board, page = board_of(repo), None
    shows_the_plan = options.html is None or options.json or options.verify or options.plan
    progress = _progress(board, item, options) if shows_the_plan else None
    if options.html is not None:
        from donewell.flow.status.saving import save_page

        page = str(save_page(board, options.html))
    if options.json:
        of_plan = msgspec.to_builtins(progress) or {"plan": None, "units": [], "criteria": []}
        print_json(_of_the_item(repo, item) | of_plan | _of_the_board(board) | {"html": page})
    elif page:
        print(printable(f"Wrote {page}"))
    else:
        print(
            printable("\n\n".join([describe_board(board), *([describe_plan(progress)] if progress else [])]))
        )
    return 0


def _progress(board: Board, item: Item | None, options: argparse.Namespace) -> "PlanProgress | None":
    repo, plan = board.repo, None
    if options.plan or not item or item.ending or "plan" in item.approved:
        from donewell.flow.units.plans import plan_in_view

        plan = plan_in_view(repo, item, options.plan and repo.relative(options.plan))
    if not plan:
        if options.verify:
            raise DwError("there is no plan to verify. Name one with --plan FILE, or run `dw gate`.")
        return None
    from donewell.flow.units.progress import progress_of, withheld_units
    from donewell.project.snapshot import take_snapshot

    taken = (each.now for each in board.standings if each.checkout is repo and each.item.is_open)
    snapshot, withheld = next(taken, None) or take_snapshot(repo), withheld_units(item, plan)
    if options.verify:
        from donewell.cli.progress import gate_display
        from donewell.flow.units.proving import verify_units

        with gate_display() as display:
            verify_units(repo, plan, snapshot, withheld=withheld, watcher=display)
    return progress_of(repo, plan, snapshot, withheld)


def _of_the_item(repo: Repo, item: Item | None) -> dict[str, object]:
    return {
        **msgspec.to_builtins(next_step(repo, item)),
        "last_gate": item.gated.verdict if item and item.gated else None,
        "paused": [other.id for other in paused_items(repo)],
    }


def _of_the_board(board: Board) -> dict[str, object]:
    items = [
        {
            "item": standing.item.id,
            "ask": standing.item.started.ask,
            "state": standing.state,
            "step": standing.step,
            "summary": sentence_for(standing),
            "worktree": standing.checkout.root,
            "phases": [{"name": phase.name, "state": phase.state} for phase in standing.phases],
        }
        for standing in board.standings
    ]
    return {"items": items, "queued": board.queued, "warnings": board.warnings}
