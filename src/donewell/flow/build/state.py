"""How far an approved plan has been built, folded from the item's events."""

from donewell.flow import answers, events
from donewell.flow.stages import UnitStep

ATTEMPTS_PER_ROLE = 2
_AUDITS = 2  # the first, and one retry
_RELAPSES = 2
_AFTER: dict[UnitStep, UnitStep] = {"red": "green", "green": "refactor", "refactor": "audit"}


class Build:
    def __init__(self, planned: events.Planned, base: str) -> None:
        self.finished: set[str] = set()
        self.withheld: list[events.UnitFinished] = []
        self.notices: list[str] = []  # for the person, at the go
        self.unit_start = base  # what the present unit's commit is measured from
        self.relapses = 0
        self.follow(planned)

    def follow(self, planned: events.Planned) -> None:
        """Also for a plan that the person reopened, and approved anew."""
        self.planned, self.head, self.needs_survey = planned, planned.head, planned.needs_survey
        self.handed = planned.tree  # as the present step found it, so its tests are the frozen ones
        self.seen = planned.tree  # as the present attempt found it
        self._begin_unit()

    @property
    def unit(self) -> events.PlannedUnit | None:
        return next((unit for unit in self.planned.units if unit.id not in self.finished), None)

    def step(self, tier: int) -> UnitStep | None:
        if not (unit := self.unit):
            return None
        return "unit" if self._step != "save" and (unit.is_solo or tier < 2) else self._step

    @property
    def trees(self) -> list[str]:
        """Those that git must not prune."""
        withheld = (tree for unit in self.withheld for tree in (unit.before, unit.tree))
        return [self.unit_start, self.handed, self.seen, *withheld]

    def go_back_to(self, step: UnitStep) -> None:
        self._step, self.audits = step, 0

    def apply(self, event: events.ItemEvent) -> events.Asked | None:
        """Returns the question that a used-up budget ends in."""
        match event:
            case events.HandedOver():
                return self._take_handover(event)
            case events.Surveyed():
                return self._take_survey(event)
            case events.UnitFinished():
                self.finished.add(event.unit)
                self.withheld += [event] if event.is_withheld else []
                self.unit_start = self.handed = self.seen = event.tree
                self.head = event.head
                self._begin_unit()
            case events.UnitReleased(_, head):
                self.withheld, self.head = self.withheld[1:], head
            case events.BaseMoved(_, unit_start, handed) if unit_start and handed:
                self.unit_start, self.handed = unit_start, handed
            case events.Asked(tree=str(tree)) | events.Refused(tree=str(tree)):
                self.seen = tree
        return None

    def take_answer(self, asked: events.Asked, answer: str) -> None:
        match asked.topic, answer:
            case "deviation", _:
                self.deviations += filter(None, [answers.deviation_in(asked.text, answer)])
            case "paths", answers.ACCEPT:
                self.accepted_paths.update(asked.paths)
            case "tests", answers.REWRITE:
                self.go_back_to("red")
            case "audit", answers.GO_ON:
                self.deviations.append(" ".join(f"Left out, as the person chose: {self.missing}".split()))
                self._step = "save"

    def _begin_unit(self) -> None:
        self.go_back_to("red")
        self.deviations: list[str] = []
        self.accepted_paths: set[str] = set()
        self.missing = ""

    def _take_handover(self, handover: events.HandedOver) -> events.Asked | None:
        self.handed = self.seen = handover.tree
        self.notices = list(dict.fromkeys([*self.notices, *handover.notices]))
        self._step = "red" if handover.missing else _AFTER.get(handover.step, "save")
        if handover.step == "audit":
            self.audits, self.missing = self.audits + 1, handover.missing
        if handover.missing and self.audits >= _AUDITS:
            return events.Asked(f"After a retry, the audit still misses this: {self.missing}", "audit")
        return None

    def _take_survey(self, survey: events.Surveyed) -> events.Asked | None:
        before, undone = self.unit, self.finished - set(survey.done)
        self.finished, self.head, self.needs_survey = set(survey.done), survey.head, False
        if self.unit != before:
            self._begin_unit()
        self.relapses += bool(undone)
        if undone and self.relapses > _RELAPSES:
            return events.Asked(f"Finished units keep coming undone. {survey.note} How should I go on?")
        return None
