"""`dw status`: where the work stands, and what that rests on."""

import argparse
from typing import TYPE_CHECKING

import msgspec

from donewell.cli.output import print_json
from donewell.cli.progress import gate_display
from donewell.cli.steps import here
from donewell.flow.item import Item
from donewell.flow.items import current_item, paused_items
from donewell.flow.steps import Step, next_step
from donewell.gate.verdict import Trace
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.terminal import printable

if TYPE_CHECKING:
    from donewell.flow.units.progress import PlanProgress

_STATES = {"needs-person": "only a person can check this", "passing": "passes, but did so before too"}


def status_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plan", metavar="FILE", help="by default, the work item's plan or the latest one")
    parser.add_argument(
        "--verify", action="store_true", help="run each unit's checks; otherwise nothing runs"
    )


def status_command(options: argparse.Namespace) -> int:
    repo = here()
    item = current_item(repo)
    progress = _progress(repo, item, options)
    step = next_step(repo, item)
    paused = [other.id for other in paused_items(repo)]
    if options.json:
        facts = {"last_gate": item.gated.verdict if item and item.gated else None, "paused": paused}
        of_plan = msgspec.to_builtins(progress) or {"plan": None, "units": [], "criteria": []}
        print_json(msgspec.to_builtins(step) | facts | of_plan)
        return 0
    lines = _of_the_item(item, step) if item and item.is_open else [step.brief.partition("\n")[0]]
    lines += [f"Paused     {name}" for name in paused]
    print(printable("\n".join([*lines, *(_of_the_plan(progress) if progress else [])])))
    return 0


def _progress(repo: Repo, item: Item | None, options: argparse.Namespace) -> "PlanProgress | None":
    from donewell.flow.units.plans import plan_in_view

    plan = plan_in_view(repo, item, options.plan and repo.relative(options.plan))
    if not plan:
        if options.verify:
            raise DwError("there is no plan to verify. Name one with --plan FILE, or run `dw gate`.")
        return None
    from donewell.flow.units.progress import progress_of, withheld_units
    from donewell.project.snapshot import take_snapshot

    snapshot, withheld = take_snapshot(repo), withheld_units(item, plan)
    if options.verify:
        from donewell.flow.units.proving import verify_units

        with gate_display() as display:
            verify_units(repo, plan, snapshot, withheld=withheld, watcher=display)
    return progress_of(repo, plan, snapshot, withheld)


def _of_the_item(item: Item, step: Step) -> list[str]:
    verdict = item.gated.verdict if item.gated else "none yet"
    since = "; files have changed since" if step.step == "gate" and verdict != "fail" else ""
    return [
        f"Item       {item.id}",
        f"Ask        {item.started.ask.splitlines()[0][:100]}",
        f"Tier       {item.tier} ({'; '.join(item.reasons)})",
        f"Step       {step.step}{f' of {step.unit}' if step.unit else ''}",
        f"Last gate  {verdict}{since}",
        f"Refusals   {item.failed_attempts} of {item.attempts}",
        f"Waits for  {step.dialog.question if step.dialog else f'the {step.role or step.actor}'}",
        *([f"           {step.dialog.at_terminal}"] if step.dialog else []),
    ]


def _of_the_plan(progress: "PlanProgress") -> list[str]:
    lines = ["", f"Plan       {progress.plan}"]
    for unit in progress.units:
        lines.append(
            f"  {unit.id:<5}{unit.state:<9}{unit.title}{f'  [{unit.commit}]' if unit.commit else ''}"
        )
        lines += [f"{'':<16}{unit.why.splitlines()[0]}"] if unit.why else []
    if any(unit.state == "pending" and unit.commit for unit in progress.units):
        lines.append("  `dw status --verify` runs their checks.")
    lines += ["", "Criteria"] if progress.criteria else []
    return lines + [line for trace in progress.criteria for line in _of_a_criterion(trace)]


def _of_a_criterion(trace: Trace) -> list[str]:
    lines = [f"  {trace.criterion:<5}{_STATES.get(trace.state, trace.state)}: {trace.text[:120]}"]
    for test in trace.tests:
        before = "failed before" if test.failed_before else "did not fail before"
        lines.append(f"{'':<7}{test.name}: {f'{before}, passes now' if test.passes else 'does not pass'}")
    return lines
