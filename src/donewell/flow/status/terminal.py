"""The board, and a plan's progress, as plain lines."""

from typing import TYPE_CHECKING

from donewell.flow import events
from donewell.flow.status import wording
from donewell.flow.status.board import STATES, Board, Standing
from donewell.gate.verdict import Trace

if TYPE_CHECKING:
    from donewell.flow.units.progress import PlanProgress

_MOST_QUEUED = 5
_CRITERIA = {"needs-person": "only a person can check this", "passing": "passes, but did so before too"}


def describe_board(board: Board) -> str:
    groups = {state: [_item(board, standing) for standing in board.those(state)] for state in STATES}
    for root, dialog in board.offers.items():
        asked = [wording.untagged(dialog), *_place(board, root), *_choices(wording.choices_in(dialog))]
        groups["needs-you"].insert(0, "  " + "\n    ".join(asked))
    parts = [f"{wording.TITLES[state]}\n" + "\n\n".join(groups[state]) for state in STATES if groups[state]]
    if not parts:
        parts.append("No work item is open. Open one with `dw start ASK`.")
    if board.queued:
        rows = [f"  {at}. {wording.headline(ask)}" for at, ask in enumerate(board.queued[:_MOST_QUEUED], 1)]
        rest = len(board.queued) - len(rows)
        parts.append("\n".join(["Queued", *rows, *[f"  and {rest:,} more: `dw backlog list`"] * bool(rest)]))
    return "\n\n".join([*parts, *board.warnings[:3]])


def describe_plan(progress: "PlanProgress") -> str:
    lines = [f"Plan {progress.plan}"]
    for unit in progress.units:
        commit = f"  [{unit.commit}]" if unit.commit else ""
        lines.append(f"  {unit.id:<5}{unit.state:<9}{unit.title}{commit}")
        lines += [f"{'':<16}{unit.why.splitlines()[0]}"] if unit.why else []
    if any(unit.state == "pending" and unit.commit for unit in progress.units):
        lines.append("  `dw status --verify` runs their checks.")
    lines += ["", "Criteria"] if progress.criteria else []
    return "\n".join([*lines, *(line for trace in progress.criteria for line in _criterion(trace))])


def _item(board: Board, standing: Standing) -> str:
    item = standing.item
    lines = [wording.sentence_for(standing) + "."]
    if isinstance(item.ending, events.Committed) and item.ending.url:
        lines.append(item.ending.url)
    if not item.ending:
        phases = (f"[{phase.name}]" if phase.state == "now" else phase.name for phase in standing.phases)
        lines += [" > ".join(phases), _facts(standing)]
    lines += _place(board, standing.checkout.root)
    if standing.step in ("stuck", "go", "unverified"):
        reason = item.note or (item.gated.findings if item.gated else "")
        gist = [line for line in reason.splitlines() if line[:1].strip()]  # details are indented
        lines += [f"| {line[:200]}" for line in gist[:3]]
    if standing.state == "needs-you":
        lines.append(wording.headline(" ".join(wording.question_of(standing).split()), 600))
    lines += _choices(wording.choices_for(standing))
    return "\n    ".join([f"  {item.id}: {wording.headline(item.started.ask)}", *lines])


def _place(board: Board, root: str) -> list[str]:
    return [] if root == board.repo.root else [f"In {root}"]


def _facts(standing: Standing) -> str:
    item = standing.item
    facts = [f"Tier {item.tier}", f"step {standing.step}"]
    if item.gated:
        facts.append(
            f"last gate {item.gated.verdict}" + ", on earlier files" * (not standing.is_gate_current)
        )
    if item.failed_attempts:
        facts.append(f"{item.failed_attempts} of {item.attempts} attempts refused")
    return "; ".join(facts)


def _choices(choices: list[wording.Choice]) -> list[str]:
    width = max((len(choice.command) for choice in choices), default=0)
    return [f"  {choice.command:<{width}}  {choice.label}" for choice in choices]


def _criterion(trace: Trace) -> list[str]:
    lines = [f"  {trace.criterion:<5}{_CRITERIA.get(trace.state, trace.state)}: {trace.text[:120]}"]
    for test in trace.tests:
        before = "failed before" if test.failed_before else "did not fail before"
        lines.append(f"{'':<7}{test.name}: {f'{before}, passes now' if test.passes else 'does not pass'}")
    return lines
