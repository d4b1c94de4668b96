"""The transition table. The next step is the first row that applies; no check is run to find it."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

import msgspec

from donewell import kit
from donewell.flow.events import Committed
from donewell.flow.item import Item
from donewell.flow.items import current_item
from donewell.flow.questions import Dialog, dialog_for
from donewell.project.findings import listing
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


def _has_the_go(item: Item, tree: str) -> bool:
    return bool(_verdict(item, tree) and item.gated and item.gated.code == item.approved_code)


TABLE = (
    Row("closed", "none", lambda item, _: bool(item.ending)),
    Row("paused", "person", lambda item, _: bool(item.paused)),
    Row("question", "person", lambda item, _: item.question is not None),
    Row("stuck", "person", lambda item, _: item.is_out_of_attempts),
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
    tier_reasons: list[str] = []
    dialog: Dialog | None = None


def row_for(item: Item, tree: str) -> Row:
    return next(row for row in TABLE if row.applies(item, tree))


def next_step(repo: Repo, item: Item | None = None) -> Step:
    item = item or current_item(repo)
    if not item:
        return Step(brief=_brief("none", {}))
    tree = take_snapshot(repo).identity if item.is_open else ""
    row = row_for(item, tree)
    dialog = dialog_for(row.step, item)
    return Step(
        item=item.id,
        tier=item.tier,
        step=row.step,
        actor=row.actor,
        brief=_brief(row.step, _facts(item, tree) | {"dialog": dialog.instructions() if dialog else ""}),
        ask=item.started.ask,
        tier_reasons=item.reasons,
        dialog=dialog,
    )


def describe_step(step: Step) -> str:
    if not step.item:
        return step.brief
    why = "; ".join(step.tier_reasons)
    return f"Item {step.item}, tier {step.tier} ({why})\nStep: {step.step}\n\n{step.brief}"


def _facts(item: Item, tree: str) -> dict[str, str]:
    facts = {
        "ask": item.started.ask,
        "note": item.note,
        "message": item.message,
        "question": item.question or "",
        "attempts": str(item.failed_attempts),
        "attempts_left": str(item.started.attempts - item.failed_attempts),
        "tests": "" if item.tier == 0 else _brief("change-tests", {}),
        "ending": f"committed as {item.ending.commit[:10]}"
        if isinstance(item.ending, Committed)
        else "abandoned",
        "findings": "",
    }
    if gated := item.gated:
        moved_on = "The files have changed since the last gate."
        facts["findings"] = gated.findings if gated.tree == tree or item.is_out_of_attempts else moved_on
        facts["files"] = listing(gated.files, 15)
    return facts


def _brief(name: str, facts: dict[str, str]) -> str:
    with open(os.path.join(os.path.dirname(kit.__file__), "briefs", f"{name}.md"), encoding="utf-8") as file:
        paragraphs = (paragraph.format_map(facts).strip() for paragraph in file.read().split("\n\n"))
    return "\n\n".join(filter(None, paragraphs))
