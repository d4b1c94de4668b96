"""How far an approved plan has been built, folded from the item's events."""

from collections import Counter

from msgspec.structs import replace

from donewell.flow import answers, events
from donewell.flow.stages import ROLES, UnitStep

ATTEMPTS_PER_ROLE = 2
_RELAPSES = 2
_AFTER: dict[UnitStep, UnitStep] = {"red": "green", "green": "refactor", "refactor": "audit", "repair": "qa"}
# A step that finds something sends the work back. step: where to, and how often before a person is asked
_LOOPS: dict[UnitStep, tuple[UnitStep, int]] = {
    "audit": ("red", 1),
    "qa": ("repair", 2),
    "design-check": ("repair", 2),
}
AUDIT_NOTICE = "notice: the audit says that "


class Build:
    def __init__(self, planned: events.Planned, base: str) -> None:
        self.finished: set[str] = set()
        self.joined: set[str] = set()  # the stages that a finished change has called for
        self.withheld: list[events.UnitFinished] = []
        self.notices: list[str] = []  # for the person, at the go
        self.unit_start = base  # what the present unit's commit is measured from
        self.relapses = 0
        self.saved: dict[str, events.UnitFinished] = {}  # in order, and kept when a unit comes undone
        self.has_begun = False
        self._take_plan(planned)
        self._begin_unit()

    def follow(self, planned: events.Planned) -> None:
        """The person reopened the plan, and approved it anew. A unit that reads as it did keeps its step."""
        before = self.unit
        self.finished -= self._checks_of_the_whole
        self._take_plan(planned)
        if not (before and before.digest and before == self.unit):
            self._begin_unit()

    def _take_plan(self, planned: events.Planned) -> None:
        self.planned, self.head, self.needs_survey = planned, planned.head, planned.needs_survey
        self.handed = planned.tree  # as the present step found it, so its tests are the frozen ones
        self.seen = planned.tree  # as the present attempt found it

    @property
    def unit(self) -> events.PlannedUnit | None:
        return next((unit for unit in self.planned.units if unit.id not in self.finished), None)

    @property
    def awaits_the_designer(self) -> bool:
        ahead = (unit for unit in self.planned.units if unit.id not in self.finished)
        return any(unit.first == "design-check" for unit in ahead)

    @property
    def trees(self) -> list[str]:
        """Those that git must not prune."""
        units = (tree for unit in (*self.saved.values(), *self.withheld) for tree in (unit.before, unit.tree))
        return [self.unit_start, self.handed, self.seen, *units]

    def step(self, tier: int) -> UnitStep | None:
        if not self.unit:
            return None
        return "unit" if self._step != "save" and tier < 2 else self._step

    def roles(self, tier: int) -> list[str]:
        """More than one work side by side."""
        step = self.step(tier)
        lanes = (
            self.found.owners
            if step == "repair"
            else self.unit.lanes
            if self.unit and step == "green"
            else []
        )
        return lanes or ([ROLES[step]] if step in ROLES else [])

    def go_back_to(self, step: UnitStep) -> None:
        self._step, self.is_merged = step, False
        self.loops: Counter[UnitStep] = Counter()

    def apply(self, event: events.ItemEvent) -> events.Asked | None:
        """Returns the question that a used-up budget ends in."""
        match event:
            case events.HandedOver():
                return self._take_handover(event)
            case events.Surveyed():
                return self._take_survey(event)
            case events.LanesMerged():
                self.is_merged = True
            case events.UnitFinished():
                self.finished.add(event.unit)
                self.saved.pop(event.unit, None)
                self.saved[event.unit] = event
                self.withheld += [event] if event.is_withheld else []
                self.unit_start = self.handed = self.seen = event.tree
                self.head = event.head
                self._let_join(event.joins)
                self._begin_unit()
            case events.UnitReleased(_, head):
                self.withheld, self.head = self.withheld[1:], head
            case events.BaseMoved(_, unit_start, handed) if unit_start and handed:
                self.unit_start, self.handed = unit_start, handed
            case events.Asked(tree=str(tree)) | events.Refused(tree=str(tree)):
                self.seen, self.is_merged = tree, False
            case events.TierSet(tier) if tier < 2 and self.unit:  # no subagents, so no team
                was_the_teams = not self.unit.is_the_plans
                self.finished |= {unit.id for unit in self.planned.units if not unit.is_the_plans}
                if was_the_teams:
                    self._begin_unit()
        return None

    def take_answer(self, asked: events.Asked, answer: str) -> None:
        self.has_red_tests = False  # the person has been heard, so QA may correct a test of its own
        match asked.topic, answer:
            case "deviation", _:
                self.deviations += filter(None, [answers.deviation_in(asked.text, answer)])
            case "paths", answers.ACCEPT:
                self.accepted_paths.update(asked.paths)
            case "tests", answers.REWRITE:
                self.go_back_to("qa" if self._step == "repair" else "red")
            case "loop", answers.GO_ON:
                left = " ".join(f"Left out, as the person chose: {self.found.text}".split())
                self.deviations.append(left)
                self.notices.append(f"notice: {left}")
                self._step = "save"

    @property
    def _checks_of_the_whole(self) -> set[str]:
        """They hold only for the units as they were."""
        return {unit.id for unit in self.planned.units if unit.first in ("qa", "design-check", "docs")}

    def _let_join(self, stage: events.PlannedUnit | None) -> None:
        if stage:
            self.joined.add(stage.id)
            self.planned = replace(self.planned, units=[*self.planned.units, stage])

    def _begin_unit(self) -> None:
        self.go_back_to(self.unit.first if self.unit else "save")
        self.deviations: list[str] = []
        self.accepted_paths: set[str] = set()
        self.found = events.Found("")
        self.has_red_tests = False

    def _take_handover(self, handover: events.HandedOver) -> events.Asked | None:
        step, self.is_merged, self.has_begun = handover.step, False, True
        self.handed = self.seen = handover.tree
        self.notices = list(dict.fromkeys([*self.notices, *handover.notices]))
        self.has_red_tests = handover.has_red_tests
        if handover.adds_no_code:
            self._step = "audit"
            return None
        if not handover.found:
            was_a_regression_run = step == "qa" and self.unit and self.unit.first == "design-check"
            self._step = "design-check" if was_a_regression_run else _AFTER.get(step, "save")
            return None
        self.found, (self._step, most) = handover.found, _LOOPS[step]
        self.loops[step] += 1
        if self.loops[step] <= most:
            return None
        tries = "a retry" if most == 1 else "two rounds of fixes"
        return events.Asked(f"After {tries}, the {step} step still finds this: {self.found.text}", "loop")

    def _take_survey(self, survey: events.Surveyed) -> events.Asked | None:
        before, of_the_plan = self.unit, {unit.id for unit in self.planned.units if unit.is_the_plans}
        undone = self.finished & of_the_plan - set(survey.done)
        self.finished = self.finished - of_the_plan - (self._checks_of_the_whole if undone else set())
        self.finished |= set(survey.done)
        self.head, self.needs_survey = survey.head, False
        self.withheld = [*(self.saved[name] for name in survey.uncommitted), *self.withheld]
        self._let_join(survey.joins)
        if self.unit != before:
            self._begin_unit()
        self.relapses += bool(undone)
        if undone and self.relapses > _RELAPSES:
            return events.Asked(f"Finished units keep coming undone. {survey.note} How should I go on?")
        return None
