"""Whatever the order of events, shipping needs its approvals and its gate, and the agent's loops end."""

from collections import namedtuple
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from donewell.flow import answers, events
from donewell.flow.item import Item
from donewell.flow.steps import row_for
from donewell.project.base import Base

Now = namedtuple("Now", "identity head")
FIRST_STEPS = {"UX": "ux", "U1": "red", "U2": "unit", "QA": "qa", "Design": "design-check", "Docs": "docs"}
UNITS = [events.PlannedUnit(name, "", first) for name, first in FIRST_STEPS.items()]
MOST_STEPS_ALONE = 120


class World:
    """Records what the engine may record at each step. The outcomes of its checks are left to chance."""

    def __init__(self, random):
        self.random = random
        started = events.Started(ask="x", tier=2, reasons=[], base=Base("t", ""), folder="", attempts=3)
        self.item, self.now = Item("001", started), Now("t", "h")
        self.approved, self.gated, self.reviewed, self.gos = set(), {}, set(), set()

    @property
    def row(self):
        return row_for(self.item, self.now)

    def edit(self):
        self.now = self.now._replace(identity=self.random.choice("abc"))

    def agents_turn(self):
        step, item, chance = self.row.step, self.item, self.random.random
        if step in ("brainstorm", "plan", "red", "green", "unit", "change", "gate", "fix"):
            self.edit()
        tree, head = self.now
        if step == "clarify":
            return events.Scaffolded("brainstorm", {}, "")
        if step == "plan" and step not in item.scaffolds:
            return events.Scaffolded("plan", {}, "", ["repo"])
        if step == "study":
            return events.Studied({})
        if step == "prepare":
            settled = {"change_type": "", "message": "m", "branch": "", "commits_units": True}
            return events.Planned(plan="p", tree=tree, units=UNITS, head=head, needs_survey=False, **settled)
        if step == "survey":
            return events.Surveyed(
                head, [name for name in sorted(item.build.finished & {"U1", "U2"}) if chance() < 0.7]
            )
        if chance() < 0.15:
            return events.Refused("no")
        if step in ("brainstorm", "plan"):
            return events.Drafted(
                stage=step,
                tree=tree,
                documents={step: tree},
                approaches=[],
                findings="",
                reviewers=["x"] * (step == "plan"),
            )
        if step == "save":
            return events.UnitFinished(
                unit=item.build.unit.id, before="", tree=tree, message="", head=head, is_withheld=False
            )
        if step == item.unit_step:
            finds = step in ("audit", "qa", "design-check") and chance() < 0.4
            return events.HandedOver(step, tree, found=events.Found("AC1") if finds else None)
        if step in ("review", "plan-review"):
            self.reviewed |= {tree} if step == "review" else set()
            classes = [self.random.choice("pq")] * (chance() < 0.6)
            return events.Reviewed(
                tree=tree, blocking=dict.fromkeys(classes, ()), classes=classes, findings=""
            )
        return (
            self.gate(tree)
            if not item.rounds.have_read(tree) or step != "fix"
            else events.Asked("?", "findings")
        )

    def gate(self, tree):
        verdict = self.gated[tree] = self.random.choice(["pass", "pass", "fail", "incomplete"])
        due = verdict != "fail" and not self.item.rounds.have_read(tree)
        left = bool(self.item.rounds.left)
        plain = {"tier": 2, "floor": 2, "reasons": [], "message": "m", "findings": ""}
        return events.Gated(
            tree=tree,
            verdict=verdict,
            reviewers=["x"] * (due and left),
            is_unreviewed=due and not left,
            **plain,
        )

    def persons_turn(self):
        step, item = self.row.step, self.item
        if step in ("design", "approval"):
            self.approved.add(item.stage)
            return events.DraftApproved(item.stage, "", "")
        if step in ("go", "unverified"):
            self.gos.add((self.now.identity, item.gated.verdict, item.gated.is_unreviewed))
            return events.Approved(item.go_code, "")
        options = answers.OPTIONS[item.asked.topic] if item.asked else []
        return events.Answered(self.random.choice([*options, "so"]), "")

    def disturb(self):
        match self.random.choice(["edit", "move", "ask", "reopen"]):
            case "edit":
                self.edit()
            case "move":
                self.now = self.now._replace(head=self.now.head + "h")
            case "ask":
                self.item.apply(events.Asked("?"))
            case "reopen" if self.item.stage == "change":
                step = self.random.choice(["plan", "red" if self.item.unit_step else "gate", "change"])
                self.approved -= {step}
                self.item.apply(events.Reopened(step, ""))

    def check_the_way_to_shipping(self):
        item, tree = self.item, self.now.identity
        assert self.approved == {"brainstorm", "plan"}
        assert item.study
        assert item.build.finished == FIRST_STEPS.keys()
        assert (tree, self.gated[tree], item.gated.is_unreviewed) in self.gos and self.gated[tree] != "fail"
        assert item.gated.is_unreviewed or (tree in self.reviewed and not item.rounds.open)


def play(random, noise):
    world, alone, has_shipped = World(random), 0, False
    for _ in range(400):
        if world.row.step == "commit":
            world.check_the_way_to_shipping()
            has_shipped = True
        if world.row.step == "commit" or random.random() < noise:
            world.disturb()
        elif world.row.actor == "person":
            alone = 0
            world.item.apply(world.persons_turn())
        else:
            alone += 1
            assert alone < MOST_STEPS_ALONE
            world.item.apply(world.agents_turn())
    return has_shipped


@settings(max_examples=150)
@given(st.integers().map(Random), st.sampled_from([0, 0.05, 0.3]))
def test_no_order_of_events_ships_without_its_approvals_or_never_ends(random, noise):
    play(random, noise)


def test_those_orders_do_reach_the_shipping_step():
    assert sum(play(Random(seed), 0.05) for seed in range(20)) >= 15
