"""Every item in flight in any worktree, with its step. It reads no past item, and runs no check."""

import os
from typing import Literal, NamedTuple

from donewell.flow.checkouts import all_checkouts, backlog_holders
from donewell.flow.item import Item
from donewell.flow.items import current_item, paused_items
from donewell.flow.questions import dialog_for
from donewell.flow.status.phases import Phase, phases_of
from donewell.flow.steps import row_for
from donewell.flow.worktrees import items_in_flight
from donewell.project import consent
from donewell.project.dialog import Dialog
from donewell.project.errors import DwError
from donewell.project.repo import GitError, Repo
from donewell.project.snapshot import BACKLOG, Snapshot, take_snapshot

State = Literal["needs-you", "working", "paused", "closed"]
STATES: tuple[State, ...] = ("needs-you", "working", "paused", "closed")  # the most pressing first


class Standing(NamedTuple):
    item: Item
    checkout: Repo
    now: Snapshot  # empty unless the item is open
    step: str
    state: State
    dialog: Dialog | None

    @property
    def tree(self) -> str:
        """The item's files as they are, or as it left them."""
        item = self.item
        if item.is_open:
            return self.now.identity
        if item.paused:
            return item.paused.tree
        return getattr(item.ending, "tree", item.gated.tree if item.gated else "")

    @property
    def is_gate_current(self) -> bool:
        return bool(self.item.gated and self.item.gated.tree == self.tree)

    @property
    def phases(self) -> list[Phase]:
        """With the plan's units as one phase, and with the gate ahead again once the files have changed."""
        phases = phases_of(self.item)
        if self.item.gated and not self.is_gate_current and self.item.stage == "change" and self.item.is_open:
            gate = next(at for at, phase in enumerate(phases) if phase.name in ("Gate", "Change"))
            phases[gate:] = [Phase(phase.name, "ahead") for phase in phases[gate:]]
            if all(phase.state == "done" for phase in phases[:gate]):
                phases[gate] = Phase(phases[gate].name, "now")
        planned = self.item.build.planned.units if self.item.build else []
        own = {unit.id for unit in planned if unit.is_the_plans}
        if not (units := [phase for phase in phases if phase.name in own]):
            return phases
        states = [unit.state for unit in units]
        build = Phase("Build", "now" if "now" in states else units[-1].state, "")
        start = phases.index(units[0])
        return [*phases[:start], build, *phases[start + len(units) :]]


class Board(NamedTuple):
    repo: Repo
    standings: list[Standing]  # the most pressing first
    queued: list[str]  # asks, the next one first
    offers: dict[str, Dialog]  # by worktree: what a command that is used outside the steps has asked
    warnings: list[str]

    def those(self, state: State) -> list[Standing]:
        return [standing for standing in self.standings if standing.state == state]


def board_of(repo: Repo) -> Board:
    """With the item that was last closed here, until another one starts."""
    checkouts = {checkout.root: checkout for checkout in (*all_checkouts(repo), repo)}
    found = [(checkouts[root], item) for root, item in items_in_flight(repo) if root in checkouts]
    # Git's files do not lead to every checkout: a submodule is one that they miss.
    own = [*filter(None, [current_item(repo)]), *paused_items(repo)]
    found = list({item.id: (at, item) for at, item in [*found, *((repo, item) for item in own)]}.values())
    standings, warnings, queued = [], [], []
    for checkout, item in found:
        try:
            standings.append(_standing(checkout, item))
        except GitError as error:
            warnings.append(f"Warning: item {item.id} is left out, as {checkout.root} is broken: {error}")
    standings.sort(key=lambda standing: (STATES.index(standing.state), standing.item.id))
    if sum(bool(item.build or item.draft) for _, item in found) > 1:
        from donewell.flow.parallel.overlaps import overlap_warnings

        warnings += overlap_warnings(repo)
    try:
        queued = _queued(repo)
    except DwError as error:
        warnings.append(f"Warning: {error}")
    offers = {
        root: offer.dialog for root, each in checkouts.items() if (offer := consent.waiting_offer(each))
    }
    return Board(repo, standings, queued, offers, warnings)


def _standing(checkout: Repo, item: Item) -> Standing:
    now = take_snapshot(checkout) if item.is_open else Snapshot()
    row = row_for(item, now)
    by_actor: dict[str, State] = {"person": "needs-you", "agent": "working", "none": "closed"}
    state = "paused" if row.step == "paused" else by_actor[row.actor]
    return Standing(item, checkout, now, row.step, state, dialog_for(row.step, item))


def _queued(repo: Repo) -> list[str]:
    if not any(os.path.exists(os.path.join(holder.root, BACKLOG)) for holder in backlog_holders(repo)):
        return []
    from donewell.flow.parallel.backlog import asks_of

    asks = asks_of(repo)
    taken = [f"{ask.ask} (taken as {ask.item})" for ask in asks if ask.state == "taken"]
    return [*taken, *(ask.ask for ask in asks if ask.state == "queued")]
