"""The transition table. The next step is the first row that applies; no check is run to find it."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import msgspec

from donewell.flow.briefs import brief_for, documents_at, lenses_at, render, roles_at
from donewell.flow.item import Item
from donewell.flow.items import current_item
from donewell.flow.questions import dialog_for
from donewell.project.dialog import Dialog
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot

Actor = Literal["agent", "person", "none"]


class Now(Protocol):
    """All that a step depends on outside the journal."""

    @property
    def identity(self) -> str: ...

    @property
    def head(self) -> str | None: ...


class _Present:
    """Looks only when a row asks, since most steps depend on the journal alone."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def identity(self) -> str:
        return take_snapshot(self._repo).identity

    @cached_property
    def head(self) -> str | None:
        return self._repo.resolve("HEAD")


class Row(NamedTuple):
    step: str
    actor: Actor
    applies: Callable[[Item, Now], bool]


def _verdict(item: Item, now: Now) -> str | None:
    """A verdict holds only for the tree that it judged."""
    return item.gated.verdict if item.gated and item.gated.tree == now.identity else None


def _is_drafted(item: Item, now: Now) -> bool:
    return bool(item.draft and item.draft.tree == now.identity)


def _awaits_plan_review(item: Item, now: Now) -> bool:
    return bool(_is_drafted(item, now) and item.draft and item.draft.reviewers and not item.plan_review)


def _awaits_review(item: Item, now: Now) -> bool:
    has_reviewers = item.gated and item.gated.reviewers
    return bool(_verdict(item, now) and has_reviewers and not item.rounds.have_read(now.identity))


def _awaits_fixes(item: Item, now: Now) -> bool:
    return bool(
        _verdict(item, now) and item.rounds.open and item.rounds.have_read(now.identity) and item.tier > 1
    )


def _awaits_preview(item: Item, now: Now) -> bool:
    return bool(_verdict(item, now) and item.gated and item.gated.has_remote and not item.preview)


def _has_the_go(item: Item, now: Now) -> bool:
    is_approved = item.go and item.go.code == item.go_code
    is_settled = not _awaits_review(item, now) and not _awaits_fixes(item, now) and not item.unit_step
    return bool(_verdict(item, now) and is_approved and is_settled)


def _has_moved(item: Item, now: Now) -> bool:
    return bool(item.build and (item.build.needs_survey or item.build.head != now.head))


def _unit_is_at(step: str) -> Row:
    return Row(step, "agent", lambda item, _: item.unit_step == step)


TABLE = (
    Row("closed", "none", lambda item, _: bool(item.ending) or not item.stage),
    Row("paused", "person", lambda item, _: bool(item.paused)),
    Row("question", "person", lambda item, _: bool(item.asked)),
    Row("stuck", "person", lambda item, _: item.is_out_of_attempts),
    # Thinking
    Row("design", "person", lambda item, now: _is_drafted(item, now) and item.stage == "brainstorm"),
    Row("plan-review", "agent", _awaits_plan_review),
    Row("approval", "person", _is_drafted),
    Row("clarify", "agent", lambda item, _: item.stage == "brainstorm" and item.stage not in item.scaffolds),
    Row("brainstorm", "agent", lambda item, _: item.stage == "brainstorm"),
    Row("spec", "agent", lambda item, _: item.stage == "spec"),
    Row("study", "agent", lambda item, _: bool(item.lenses_to_study)),
    Row("plan", "agent", lambda item, _: item.stage == "plan"),
    # The engine's own commits move HEAD, so finishing them comes before asking why it moved.
    Row("prepare", "agent", lambda item, _: item.awaits_preparing),
    Row("commit", "agent", _has_the_go),
    _unit_is_at("save"),
    # Building
    Row("survey", "agent", _has_moved),
    *map(_unit_is_at, ("red", "green", "refactor", "audit", "unit")),
    *map(_unit_is_at, ("ux", "qa", "repair", "design-check", "docs")),
    # Shipping
    Row("review", "agent", _awaits_review),
    Row("fix", "agent", _awaits_fixes),
    Row("preview", "agent", _awaits_preview),
    Row("go", "person", lambda item, now: _verdict(item, now) == "pass"),
    Row("unverified", "person", lambda item, now: _verdict(item, now) == "incomplete"),
    Row("gate", "agent", lambda item, _: item.gated is not None),
    Row("change", "agent", lambda item, _: True),
)
# Where an item begins, and where the agent may find that its tier is too low.
_SAYS_WHY_ITS_TIER = ("clarify", "spec", "study", "plan", "change", "gate")


class Step(msgspec.Struct, frozen=True, kw_only=True):
    item: str | None = None
    tier: int | None = None
    step: str = "none"
    actor: Actor = "none"
    role: str | None = None
    roles: list[str] = []  # with `role` first. Several work side by side
    lenses: list[str] = []  # one subagent of the role for each
    unit: str | None = None
    brief: str
    ask: str | None = None
    documents: list[str] = []  # that this step writes, or asks a person to approve
    tier_reasons: list[str] = []
    dialog: Dialog | None = None


def row_for(item: Item, now: Now) -> Row:
    return next(row for row in TABLE if row.applies(item, now))


def next_step(repo: Repo, item: Item | None = None, snapshot: Snapshot | None = None) -> Step:
    """Give a snapshot only if nothing that could edit a file or move HEAD has run since it was taken."""
    item = item or current_item(repo)
    if not item:
        return Step(brief=render("none", {}))
    now: Now = (snapshot or _Present(repo)) if item.is_open else Snapshot()
    row = row_for(item, now)
    roles = roles_at(row.step, item)
    dialog = dialog_for(row.step, item)
    return Step(
        item=item.id,
        tier=item.tier,
        step=row.step,
        actor=row.actor,
        brief=brief_for(row.step, item, bool(_verdict(item, now)), dialog),
        role=roles[0] if roles else None,
        roles=roles,
        lenses=lenses_at(row.step, item),
        unit=item.build.unit.id if item.build and item.build.unit else None,
        ask=item.started.ask,
        documents=documents_at(item),
        tier_reasons=item.reasons,
        dialog=dialog,
    )


def describe_step(step: Step) -> str:
    if not step.item:
        return step.brief
    why = f" ({'; '.join(step.tier_reasons)})" if step.step in _SAYS_WHY_ITS_TIER else ""
    return f"Item {step.item}, tier {step.tier}{why}\nStep: {step.step}\n\n{step.brief}"
