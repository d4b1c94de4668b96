"""Scores a plan's sections. Each lens gets the weakest one that it could improve, if there is any."""

import posixpath
import re
from collections import Counter

from donewell.documents.model import Document, Section, Unit
from donewell.documents.text import without_code
from donewell.project.findings import listing
from donewell.project.kinds import kind_of
from donewell.review.selection import Work

_CAN_FAIL = re.compile(
    r"\b(?:network|http|requests?|database|uploads?|downloads?|pars(?:es?|ing|er)|subprocess|queue|webhooks?"
    r"|concurren\w+|user input|(?:reads?|writes?|loads?) (?:\w+ ){0,3}(?:files?|disk))\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"error|exception|\b(?:fail\w*|invalid|missing|empty|malformed|corrupt\w*|time.?outs?|retr(?:y|ies)"
    r"|reject\w*|refus\w+|rais\w+|throws?|unknown|[45]\d\d)\b",
    re.IGNORECASE,
)
_SPECULATIVE = re.compile(
    r"\b(?:future.proof\w*|in case we|for (?:the )?future|(?:may|might) (?:later |also )?(?:need|want)"
    r"|extensib\w+|pluggable|generic (?:framework|layer|engine))\b",
    re.IGNORECASE,
)
_THIN_LAYER = re.compile(
    r"\b(?:wrapper|facade|manager|base class|abstraction layer|pass.?through|helper (?:class|module))s?\b",
    re.IGNORECASE,
)
_UNSAFE = re.compile(r"\b(?:pickle|innerHTML|untrusted|encrypt\w*|cookies?|CORS)\b")
_ONLY_LOOKS = re.compile(r"(?:! ?)?(?:grep|rg|test|\[|ls|cat|find|echo|true)(?:\s|$)")
_MANY_FILES = 7
_MANY_FOLDERS = 4
_MANY_UNITS = 12
_MANY_VISITS = 4


def work_in_plan(plan: Document) -> dict[str, Work]:
    sections = {section.line: section for section in plan.sections}
    units = [(unit, sections[unit.line]) for unit in plan.live_units]
    return {
        "test-coverage": _test_coverage(plan, units),
        "error-handling": _error_handling(plan, units),
        "architecture": _architecture(plan),
        "simplification": _simplification(plan, units),
        "deep-modules": _deep_modules(units),
        "complexity": _complexity(plan),
        "security": _mention(_UNSAFE, units, 1) or Work(0, "no risk trigger"),
    }


def _sources(unit: Unit) -> list[str]:
    return [path for path in unit.files if kind_of(path) == "source"]


def _mention(pattern: re.Pattern[str], units: list[tuple[Unit, Section]], weight: float) -> Work | None:
    for unit, section in units:
        prose = [unit.title, *(block.text for block in section.blocks if block.label != "gate")]
        if found := pattern.search(without_code("\n".join(prose))):
            return Work(weight, f'{unit.id} speaks of "{found[0]}"')
    return None


def _test_coverage(plan: Document, units: list[tuple[Unit, Section]]) -> Work:
    coded = [(unit, section) for unit, section in units if _sources(unit) or not unit.files]
    covered = {name for unit, _ in units for name in unit.criteria}
    if not units:
        return Work(3, "the plan has no units, so nothing says how it is tested")
    if uncovered := [criterion.id for criterion in plan.criteria if criterion.id not in covered]:
        return Work(3, f"no unit covers {listing(uncovered)}")
    if bare := [unit.id for unit, section in coded if not section.labelled("scenarios")]:
        return Work(3, f"no test scenarios in {listing(bare)}")
    if unproven := [unit.id for unit, _ in coded if _runs_nothing(unit.verify)]:
        return Work(2, f"the check of {listing(unproven)} runs no code")
    return Work(0, "every unit has scenarios and a check")


def _runs_nothing(verify: str | None) -> bool:
    return not verify or all(_ONLY_LOOKS.match(part.strip()) for part in verify.split("&&"))


def _error_handling(plan: Document, units: list[tuple[Unit, Section]]) -> Work:
    said = [*(section.text for _, section in units), *(criterion.text for criterion in plan.criteria)]
    silent = [] if any(map(_FAILURE.search, said)) else [pair for pair in units if _sources(pair[0])]
    if work := _mention(_CAN_FAIL, silent, 2.5):
        return Work(work.weight, f"{work.reason}, and no unit of a failure")
    return Work(0, "failure is provided for, or unlikely")


def _architecture(plan: Document) -> Work:
    folders = {posixpath.dirname(path) for unit in plan.live_units for path in _sources(unit)}
    if len(folders) >= _MANY_FOLDERS and len(plan.decisions) < 2:
        return Work(2, f"the units span {len(folders)} folders, and Key Decisions says little")
    return Work(0, "the structure is local, or decided")


def _simplification(plan: Document, units: list[tuple[Unit, Section]]) -> Work:
    if len(units) >= _MANY_UNITS:
        return Work(1.5, f"{len(units)} units")
    idle = [unit.id for unit, _ in units if _sources(unit) and not unit.criteria]
    if plan.criteria and len(idle) > 1:
        return Work(1, f"{listing(idle)} serve no criterion")
    return _mention(_SPECULATIVE, units, 2) or Work(0, "nothing is built ahead of need")


def _deep_modules(units: list[tuple[Unit, Section]]) -> Work:
    unshaped = [(unit, section) for unit, section in units if not section.labelled("shape")]
    return _mention(_THIN_LAYER, unshaped, 1) or Work(0, "no thin layer is proposed")


def _complexity(plan: Document) -> Work:
    if wide := [unit for unit in plan.live_units if len(_sources(unit)) >= _MANY_FILES]:
        return Work(2, f"{wide[0].id} changes {len(_sources(wide[0]))} source files at once")
    visits = Counter(path for unit in plan.live_units for path in set(_sources(unit)))
    if busy := sorted(path for path, number in visits.items() if number >= _MANY_VISITS):
        return Work(1, f"{visits[busy[0]]} units all change {busy[0]}")
    return Work(0, "the units are small and apart")
