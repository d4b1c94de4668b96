"""Decides who builds each unit of a plan, and whether the plan alone calls for the designer and QA."""

from msgspec.structs import replace

from donewell.documents.model import Document, Unit
from donewell.flow.events import PlannedUnit
from donewell.flow.stages import UnitStep
from donewell.guard.policy import GuardPolicy
from donewell.project.findings import digest
from donewell.project.kinds import kind_of, language_of

QA = PlannedUnit("QA", "Try it as a user would", "qa")
DOCS = PlannedUnit("Docs", "Bring the docs up to date", "docs")

_LANES = ("frontend", "backend")
_OF_A_PAGE = ("markup", "style", "tsx")


def line_up(plan: Document, change_type: str, tier: int, policy: GuardPolicy) -> list[PlannedUnit]:
    units = plan.live_units
    own = [
        PlannedUnit(
            unit.id,
            unit.title,
            _first_step(unit, change_type, policy),
            unit.files,
            _lanes(unit, policy),
            ends_phase=bool(after and unit.phase and after.phase != unit.phase),
            has_ui=any(_is_ui(path, policy) for path in _product(unit)),
            digest=_digest(plan, unit),
        )
        for unit, after in zip(units, [*units[1:], None], strict=False)
    ]
    has_ui = any(unit.has_ui for unit in own)
    has_two_lanes = len({name for unit in own for name in unit.lanes}) > 1
    if tier < 2 or change_type not in ("feat", "fix") or not (has_ui or has_two_lanes):
        return own
    qa = replace(QA, has_ui=has_ui)
    if change_type == "fix" or not has_ui:  # nothing new to design
        return [*own, qa]
    ux = PlannedUnit("UX", "Specify the interface", "ux")
    return [ux, *own, qa, PlannedUnit("Design", "Check the look", "design-check", has_ui=True)]


def _digest(plan: Document, unit: Unit) -> str:
    text = "\n".join(plan.text.split("\n")[unit.line - 1 : unit.end]).split()
    return digest(text, [each.text for each in plan.criteria if each.id in unit.criteria])[:12]


def has_lanes(policy: GuardPolicy) -> bool:
    return "frontend" in policy.configured_roles


def _first_step(unit: Unit, change_type: str, policy: GuardPolicy) -> UnitStep:
    """A refactoring, or a unit of docs, settings or tests alone, has no test that could fail first."""
    if unit.has_one_agent or change_type not in ("feat", "fix") or (unit.files and not _product(unit)):
        return "unit"
    is_all_ui = unit.files and all(_is_ui(path, policy) for path in unit.files)
    return "green" if is_all_ui and change_type == "feat" else "red"  # QA tests it, in a browser


def _lanes(unit: Unit, policy: GuardPolicy) -> list[str]:
    if not has_lanes(policy):
        return []
    paths = [path for path in unit.files if kind_of(path) != "test"]
    owners = {next((role for role in _LANES if policy.lets_write(role, path)), None) for path in paths}
    return [] if None in owners else [role for role in _LANES if role in owners]


def _product(unit: Unit) -> list[str]:
    return [path for path in unit.files if kind_of(path) in ("source", "asset")]


def _is_ui(path: str, policy: GuardPolicy) -> bool:
    if kind_of(path) != "source":
        return False
    is_script = language_of(path) in ("javascript", "typescript")
    in_the_lane = has_lanes(policy) and policy.lets_write("frontend", path)
    return language_of(path) in _OF_A_PAGE or path.endswith(".jsx") or (is_script and in_the_lane)
