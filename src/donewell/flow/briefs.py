"""Fills a step's brief, a Markdown file of the kit, with the facts of a work item."""

import os

from donewell import kit
from donewell.flow import events
from donewell.flow.item import Item
from donewell.flow.stages import ROLES
from donewell.project.dialog import Dialog
from donewell.project.findings import listing

_GIST_CHARACTERS = 160
_CLOSE_A_GAP = "If one of those is a real gap that is quick to close, close it now, with a test."
_WITH_A_PAGE = (
    "If the feature has a page, say that a UX spec, a design system and browser tests come with it."
)


def brief_for(step: str, item: Item, is_gate_current: bool, dialog: Dialog | None) -> str:
    facts = {
        "ask": item.started.ask,
        "note": item.note,
        "message": item.message,
        "subject": item.message.partition("\n")[0],
        "attempts": str(item.failed_attempts),
        "attempts_left": str(item.attempts - item.failed_attempts),
        "dialog": dialog.instructions() if dialog else "",
        "ending": _ending(item),
        **_of_thinking(item),
        **_of_the_change(item, is_gate_current),
        **_of_the_roles(step, item),
    }
    return render(_variant(step, item), facts)


def render(name: str, facts: dict[str, str]) -> str:
    """A paragraph that comes out empty is left out."""
    with open(os.path.join(os.path.dirname(kit.__file__), "briefs", f"{name}.md"), encoding="utf-8") as file:
        paragraphs = (paragraph.format_map(facts).strip() for paragraph in file.read().split("\n\n"))
    return "\n\n".join(filter(None, paragraphs))


def documents_at(item: Item) -> list[str]:
    scaffold = item.scaffolds.get(item.stage) if item.stage else None
    return list(item.draft.documents if item.draft else scaffold.documents if scaffold else item.documents)


def roles_at(step: str, item: Item) -> list[str]:
    return item.roles if step == item.unit_step else [ROLES[step]] if step in ROLES else []


def lenses_at(step: str, item: Item) -> list[str]:
    if step == "study":
        return item.lenses_to_study
    pending = item.draft or item.gated
    return pending.reviewers if pending and step in ("review", "plan-review") else []


def _variant(step: str, item: Item) -> str:
    """A step that comes round again gets a shorter brief, or one that fits what went before."""
    if step == "clarify":
        return "clarify-fast" if item.tier <= 1 else "clarify-more" if item.dialogue else step
    if step == item.stage != "change":
        if step not in item.scaffolds:
            return "scaffold"
        if item.failed_attempts or item.draft or item.started.plan:
            return "redraft"
        return "plan-revise" if step == "plan" and item.plan_review and not item.note else step
    if step == "question" and item.asked and item.asked.topic == "reviewers":
        return "ledger"
    if step in ROLES and step != "study":
        return "review" if step != item.unit_step else "dispatch-both" if item.roles[1:] else "dispatch"
    return "finish" if step == "change" and item.build else step


def _of_thinking(item: Item) -> dict[str, str]:
    scaffold = item.scaffolds.get(item.stage) if item.stage else None
    unapproved = [path for path in item.started.unapproved if item.stage == "plan"]
    has_pages = scaffold and scaffold.has_pages
    approach = f"'{item.approach}', " if item.approach else ""
    return {
        "documents": ", ".join(documents_at(item)),
        "plan": item.documents[-1] if item.documents else "",
        "depth": item.depth,
        "facts": scaffold.facts if scaffold and scaffold.facts else item.started.facts,
        "dialogue": "\n".join(f"Asked: {question}\nAnswer: {answer}" for question, answer in item.dialogue),
        "design": f"The design is {approach}in {item.design}." if item.design else "",
        "spec": f"The spec is in {item.started.spec}. Cover each of its criteria with a unit."
        if item.started.spec
        else "",
        "unapproved": render("unapproved", {"paths": listing(unapproved)}) if unapproved else "",
        "of_pages": render("plan-pages", {}) if has_pages else "",
        "with_a_page": _WITH_A_PAGE if has_pages and item.tier >= 2 else "",
        "studied": render("studied", {}) if item.study else "",
        "ledger": item.draft.ledger if item.draft else "",
        "page": render("page", {}) if item.started.output == "html" and item.note else "",
    }


def _of_the_change(item: Item, is_gate_current: bool) -> dict[str, str]:
    gated = item.gated
    review = item.rounds.last if item.stage == "change" else item.plan_review
    findings = item.draft.findings if item.draft else ""
    if gated and not item.draft:
        is_current = is_gate_current or item.is_out_of_attempts
        findings = gated.findings if is_current else "The files have changed since the last gate."
    return {
        "tests": render("change-tests", {}) if item.tier else "",
        "findings": findings,
        "preview": item.preview.text if item.preview else "",
        "remarks": _remarks(item, review) if review and review.findings else "",
        "files": listing(sorted(gated.files, key=_is_paperwork), 15) if gated else "",
    }


def _remarks(item: Item, review: events.Reviewed) -> str:
    if not item.draft or item.draft.tree == review.tree:
        return f"The review found:\n{review.findings}"
    gists = (f"{row[:_GIST_CHARACTERS]}…" for row in review.findings.split("\n"))
    return "\n".join(["The plan was revised after a review. Say what became of these:", *gists])


def _is_paperwork(path: str) -> bool:
    return path.startswith("docs/")


def _of_the_roles(step: str, item: Item) -> dict[str, str]:
    """A role gets a refusal in full, in its own brief. The main conversation needs only its gist."""
    units = [unit for unit in item.build.planned.units if unit.is_the_plans] if item.build else []
    unit, notices = (item.build.unit, item.build.notices) if item.build else (None, [])
    place = f" ({units.index(unit) + 1} of {len(units)})" if unit in units else ""
    return {
        "unit": f"{unit.id}{place}: {unit.title}" if unit else "",
        "unit_files": listing(unit.files, 10) if unit and unit.files else "the files that it needs",
        "role": "` and a `dw:".join(roles_at(step, item)),
        "step": step,
        "build_notices": "\n".join([*notices, _CLOSE_A_GAP]) if notices else "",
        "for_the_request": render("finish-request", {"subject": item.message.partition("\n")[0]})
        if step == "change" and item.build and item.build.planned.has_remote
        else "",
        "gist": "\n".join(item.note.split("\n")[:2])[:400],
        "lenses": ", ".join(f"`Lens: {name}`" for name in lenses_at(step, item)),
    }


def _ending(item: Item) -> str:
    if isinstance(item.ending, events.Committed):
        place = f" on the branch {item.ending.branch}" if item.build and item.ending.branch else ""
        return f"committed as {item.ending.commit[:10]}{place}. {item.ending.notes}".strip(". ")
    if isinstance(item.ending, events.Abandoned):
        return "abandoned"
    return f"the person approved {listing(item.documents)}. Nothing is committed"
