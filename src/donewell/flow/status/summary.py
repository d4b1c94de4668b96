"""An item at a glance: its pipeline, and four figures."""

from typing import NamedTuple

from markupsafe import Markup

from donewell.flow import events
from donewell.flow.status.board import Standing
from donewell.flow.status.dossier import Dossier
from donewell.flow.status.markup import Tone, badge, fill, together
from donewell.flow.status.wording import TITLES
from donewell.project.findings import counted, listing

_TONES: dict[str, Tone] = {"needs-you": "wait", "working": "busy", "paused": "none", "closed": "good"}
_SAID = {"done": "done", "now": "the present phase", "ahead": "not reached"}


class Figure(NamedTuple):
    name: str
    value: str
    note: str
    tone: Tone = "none"


def tone_of(standing: Standing) -> Tone:
    if isinstance(standing.item.ending, events.Abandoned):
        return "none"
    return "bad" if standing.step == "stuck" else _TONES[standing.state]


def state_badge(standing: Standing) -> Markup:
    label = "Stuck" if standing.step == "stuck" else TITLES[standing.state]
    if standing.item.ending:
        label = "Abandoned" if isinstance(standing.item.ending, events.Abandoned) else "Done"
    return badge(label, tone_of(standing))


def pipeline(standing: Standing) -> Markup:
    phase = '<li class="{}"{}>{}<span class="unseen">: {}</span></li>'
    current = Markup(' aria-current="step"')
    phases = (
        fill(phase, each.state, current if each.state == "now" else "", each.name, _SAID[each.state])
        for each in standing.phases
    )
    return fill('<ol class="pipeline {}" aria-label="Pipeline">{}</ol>', tone_of(standing), together(phases))


def meter(standing: Standing) -> Markup:
    """The pipeline in small, for a list of items."""
    phases = standing.phases
    done = sum(phase.state == "done" for phase in phases)
    return fill(
        '<span class="meter {}" role="img" aria-label="{}">{}</span>',
        tone_of(standing),
        f"{done} of {counted(len(phases), 'phase')} done",
        together(fill('<i class="{}"></i>', phase.state) for phase in phases),
    )


def figures(dossier: Dossier) -> Markup:
    shown = [figure for make in (_criteria, _checks, _defects, _review) if (figure := make(dossier))]
    tile = '<div class="{}"><dt>{}</dt><dd><strong>{}</strong> {}</dd></div>'
    tiles = together(fill(tile, each.tone, each.name, each.value, each.note) for each in shown)
    return (
        fill('<dl class="figures">{}</dl>', tiles) if any(each.tone != "none" for each in shown) else Markup()
    )


def _criteria(dossier: Dossier) -> Figure | None:
    if not (criteria := dossier.criteria):
        return None
    proven = sum(criterion.is_proven for criterion in criteria)
    value = f"{proven} of {len(criteria)}"
    if failing := [c.trace.criterion for c in criteria if c.defects or c.trace.state == "failing"]:
        return Figure("Criteria", value, f"proven; {listing(failing, 3)} not met", "bad")
    if proven and not criteria[0].is_current:
        return Figure("Criteria", value, "proven on earlier files", "busy")
    return Figure("Criteria", value, "proven by tests", "good" if proven == len(criteria) else "none")


def _checks(dossier: Dossier) -> Figure | None:
    if not (gated := dossier.item.gated):
        return Figure("Checks", "Not run", "on the whole change") if "change" in dossier.item.stages else None
    if not dossier.standing.is_gate_current:
        return Figure("Checks", "Out of date", f"the last result was {gated.verdict}", "wait")
    if gated.verdict == "incomplete":
        return Figure("Checks", "Incomplete", f"no result from {listing(gated.unchecked, 2)}", "wait")
    checks = dossier.report.checks if dossier.report else []
    if gated.verdict == "fail":
        return Figure(
            "Checks", "Failed", listing([row.name for row in checks if row.status == "fail"], 3), "bad"
        )
    passed = sum(row.status == "pass" for row in checks)
    return Figure("Checks", "Passed", f"{passed} checks and proofs" if passed else "", "good")


def _defects(dossier: Dossier) -> Figure | None:
    build, still_open = dossier.item.build, len(dossier.open_defects)
    found = f"of {len(dossier.defects)} found by QA"
    if dossier.defects:
        return Figure("Defects", f"{still_open or 'None'} open", found, "bad" if still_open else "good")
    if not build or all(unit.first != "qa" for unit in build.planned.units):
        return None
    if "QA" in build.finished and dossier.item.tier >= 2 and not dossier.unread:
        return Figure("Defects", "None", "found by QA", "good")
    return Figure("Defects", "Not known", "no result from QA")


def _review(dossier: Dossier) -> Figure | None:
    if not (review := dossier.review):
        is_due = dossier.item.tier >= 2 and "change" in dossier.item.stages
        return Figure("Review", "None yet", "of the code") if is_due else None
    note = counted(len(review.reviewers), "reviewer")
    note += f", {counted(len(review.remarks), 'remark')}" if review.remarks else ""
    if not dossier.is_review_current:
        return Figure("Review", "Out of date", note, "wait")
    blocking = len(review.open_blocking)
    return Figure(
        "Review", f"{blocking} to fix" if blocking else "Clear", note, "bad" if blocking else "good"
    )
