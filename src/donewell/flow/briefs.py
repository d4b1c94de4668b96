"""Fills a step's brief, a Markdown file of the kit, with the facts of a work item."""

import os

from donewell import kit
from donewell.flow import events
from donewell.flow.item import Item
from donewell.project.dialog import Dialog
from donewell.project.findings import listing


def brief_for(step: str, item: Item, tree: str, dialog: Dialog | None) -> str:
    facts = {
        "ask": item.started.ask,
        "note": item.note,
        "message": item.message,
        "attempts": str(item.failed_attempts),
        "attempts_left": str(item.started.attempts - item.failed_attempts),
        "dialog": dialog.instructions() if dialog else "",
        "ending": _ending(item),
        **_of_thinking(item),
        **_of_the_change(item, tree),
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


def _variant(step: str, item: Item) -> str:
    """A step that comes round again gets a shorter brief, or one that fits what went before."""
    if step == "clarify":
        return "clarify-fast" if item.tier <= 1 else "clarify-more" if item.dialogue else step
    if step == item.stage != "change":
        return (
            "scaffold"
            if step not in item.scaffolds
            else "redraft"
            if item.failed_attempts or item.draft
            else step
        )
    return "change-planned" if step == "change" and "plan" in item.approved else step


def _of_thinking(item: Item) -> dict[str, str]:
    scaffold = item.scaffolds.get(item.stage) if item.stage else None
    is_risky = item.tier == 3 or item.started.risks
    return {
        "documents": ", ".join(documents_at(item)),
        "plan": item.documents[-1] if item.documents else "",
        "depth": item.depth,
        "facts": scaffold.facts if scaffold and scaffold.facts else item.started.facts,
        "dialogue": "\n".join(f"Asked: {question}\nAnswer: {answer}" for question, answer in item.dialogue),
        "design": f"The approved design is '{item.approach}', in {item.design}." if item.design else "",
        "outside": render("plan-outside", {"risks": listing(item.started.risks) or "high risk"})
        if is_risky
        else "",
        "page": render("page", {}) if item.started.output == "html" and item.note else "",
    }


def _of_the_change(item: Item, tree: str) -> dict[str, str]:
    gated = item.gated
    findings = item.draft.findings if item.draft else ""
    if gated:
        is_current = gated.tree == tree or item.is_out_of_attempts
        findings = gated.findings if is_current else "The files have changed since the last gate."
    return {
        "tests": render("change-tests", {}) if item.tier else "",
        "findings": findings,
        "files": listing(gated.files, 15) if gated else "",
    }


def _ending(item: Item) -> str:
    if isinstance(item.ending, events.Committed):
        return f"committed as {item.ending.commit[:10]}"
    if isinstance(item.ending, events.Abandoned):
        return "abandoned"
    return f"the person approved {listing(item.documents)}. Nothing is committed"
