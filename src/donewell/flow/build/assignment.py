"""The brief of the role whose step it is. It stays out of the main conversation."""

import os

from donewell import kit
from donewell.documents.grammar import DECISIONS, EXCLUSIONS
from donewell.documents.model import Document, Unit
from donewell.documents.reading import read_document
from donewell.documents.specs import plan_criteria
from donewell.documents.text import shortened
from donewell.flow.briefs import render
from donewell.flow.build.audit import to_be_judged
from donewell.flow.build.report import FORM
from donewell.flow.item import Item
from donewell.gate.binding import plan_key
from donewell.gate.syntax.signatures import signatures_in
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.kinds import kind_of
from donewell.project.repo import Repo

_MOST_SIGNATURES = 2_500
_MOST_SECTION = 1_500


def assignment(repo: Repo, item: Item) -> str:
    build, step = item.build, item.unit_step
    assert build and build.unit and step
    plan = read_document(repo, build.planned.plan)
    if not (unit := next((unit for unit in plan.live_units if unit.id == build.unit.id), None)):
        raise DwError(f"{plan.path} was edited after its approval. See `dw next`.")
    written = Change(repo, build.unit_start, build.handed).paths
    criteria = [each for each in plan_criteria(repo, plan) if each.id in unit.criteria]
    judged = to_be_judged(repo, plan, unit)
    facts = {
        "unit": _section(plan, unit),
        "plan": plan.path,
        "criteria": "\n".join(f"- {each.id}: {each.text}" for each in criteria),
        "covers": f"Covers {plan_key(plan)} {unit.criteria[0] if unit.criteria else unit.id}",
        "decisions": _excerpt(plan, *DECISIONS),
        "exclusions": _excerpt(plan, *EXCLUSIONS),
        "signatures": _signatures(repo, unit) if step == "red" else "",
        "tests": listing([path for path in written if kind_of(path) == "test"], 10),
        "diff": f"git diff {build.unit_start[:12]} {build.handed[:12]} -- . ':!docs'",
        "judged": ", ".join(judged),
        "lens": kit.lens_text("spec-audit") if step == "audit" else "",
        "deviations": "\n".join(f"The person accepted this deviation. {text}" for text in build.deviations),
        "note": f"From the last attempt:\n{item.note}" if item.note else "",
        "report": render("role-report", {"form": FORM}),
    }
    return render(f"role-{step}", facts)


def _section(plan: Document, unit: Unit) -> str:
    section = next(section for section in plan.sections if section.line == unit.line)
    return f"{unit.id}: {unit.title}\n\n{shortened(section.text, 2 * _MOST_SECTION)}"


def _excerpt(plan: Document, *names: str) -> str:
    section = plan.section(*names)
    return f"{section.title}:\n{shortened(section.text, _MOST_SECTION)}" if section and section.text else ""


def _signatures(repo: Repo, unit: Unit) -> str:
    parts, room = [], _MOST_SIGNATURES
    for path in unit.files:
        if kind_of(path) == "source" and os.path.isfile(os.path.join(repo.root, path)):
            try:
                text = signatures_in(os.path.join(repo.root, path))
            except DwError:
                continue
            room -= len(text)
            parts += [f"The public face of {path}:\n{text}"] if room > 0 and text else []
    return "\n\n".join(parts)
