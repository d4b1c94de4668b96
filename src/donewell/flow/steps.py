"""The transition table. The next step is the first row that applies; no check is run to find it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec

from donewell.flow.briefs import brief_for, documents_at, render
from donewell.flow.item import Item
from donewell.flow.items import current_item
from donewell.flow.questions import dialog_for
from donewell.project.dialog import Dialog
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot

Actor = Literal["agent", "person", "none"]


class Row(NamedTuple):
    step: str
    actor: Actor
    applies: Callable[[Item, str], bool]  # to the item and the identity of the working tree


def _verdict(item: Item, tree: str) -> str | None:
    """A verdict holds only for the tree that it judged."""
    return item.gated.verdict if item.gated and item.gated.tree == tree else None


def _is_drafted(item: Item, tree: str) -> bool:
    return bool(item.draft and item.draft.tree == tree)


def _has_the_go(item: Item, tree: str) -> bool:
    return bool(_verdict(item, tree) and item.gated and item.gated.code == item.approved_code)


TABLE = (
    Row("closed", "none", lambda item, _: bool(item.ending) or not item.stage),
    Row("paused", "person", lambda item, _: bool(item.paused)),
    Row("question", "person", lambda item, _: item.question is not None),
    Row("stuck", "person", lambda item, _: item.is_out_of_attempts),
    Row("design", "person", lambda item, tree: _is_drafted(item, tree) and item.stage == "brainstorm"),
    Row("approval", "person", _is_drafted),
    Row(
        "clarify", "agent", lambda item, _: item.stage == "brainstorm" and "brainstorm" not in item.scaffolds
    ),
    Row("brainstorm", "agent", lambda item, _: item.stage == "brainstorm"),
    Row("spec", "agent", lambda item, _: item.stage == "spec"),
    Row("plan", "agent", lambda item, _: item.stage == "plan"),
    Row("commit", "agent", _has_the_go),
    Row("go", "person", lambda item, tree: _verdict(item, tree) == "pass"),
    Row("unverified", "person", lambda item, tree: _verdict(item, tree) == "incomplete"),
    Row("gate", "agent", lambda item, _: item.gated is not None),
    Row("change", "agent", lambda item, _: True),
)


class Step(msgspec.Struct, frozen=True, kw_only=True):
    item: str | None = None
    tier: int | None = None
    step: str = "none"
    actor: Actor = "none"
    role: str | None = None
    brief: str
    ask: str | None = None
    documents: list[str] = []  # that this step writes, or asks a person to approve
    tier_reasons: list[str] = []
    dialog: Dialog | None = None


def row_for(item: Item, tree: str) -> Row:
    return next(row for row in TABLE if row.applies(item, tree))


def next_step(repo: Repo, item: Item | None = None) -> Step:
    item = item or current_item(repo)
    if not item:
        return Step(brief=render("none", {}))
    tree = take_snapshot(repo).identity if item.is_open else ""
    row = row_for(item, tree)
    dialog = dialog_for(row.step, item)
    return Step(
        item=item.id,
        tier=item.tier,
        step=row.step,
        actor=row.actor,
        brief=brief_for(row.step, item, tree, dialog),
        ask=item.started.ask,
        documents=documents_at(item),
        tier_reasons=item.reasons,
        dialog=dialog,
    )


def describe_step(step: Step) -> str:
    if not step.item:
        return step.brief
    why = "; ".join(step.tier_reasons)
    return f"Item {step.item}, tier {step.tier} ({why})\nStep: {step.step}\n\n{step.brief}"
