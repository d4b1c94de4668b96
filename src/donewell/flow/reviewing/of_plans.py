"""Chooses who reads a work item's plan before the person does."""

import re

from donewell.documents.conventions import project_rules
from donewell.documents.model import Document
from donewell.flow.answers import RUN_REVIEWERS, SKIP_REVIEWERS
from donewell.flow.item import Item
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.review.selection import LENSES, choose_plan_reviewers
from donewell.review.wording import describe_ledger

_CONVENTIONS = "conventions"


def plan_reviewers(repo: Repo, item: Item, plan: Document) -> tuple[list[str], str]:
    """The lenses of its one round, and their ledger if the person is to confirm them first."""
    if item.stage != "plan" or item.plan_review or (item.tier < 2 and not item.started.only):
        return [], ""
    if item.plan_reviewers is not None:
        return item.plan_reviewers, ""
    ledger = choose_plan_reviewers(plan, tier=item.tier, risks=item.started.risks)
    chosen = [choice.name for choice in ledger if choice.selected]
    # That the plan keeps the project's rules is otherwise only its author's word.
    files = [path for unit in plan.live_units for path in unit.files]
    has_rules = item.tier >= 2 and project_rules(repo, files)
    is_asked = chosen and item.started.only
    return [*chosen, *([_CONVENTIONS] if has_rules else [])], describe_ledger(ledger) if is_asked else ""


def reviewers_confirmed(item: Item, answer: str) -> list[str]:
    """The answer is an option, or the names of those to run. The conventions are checked in any case."""
    offered = item.draft.reviewers if item.draft else []
    if answer == RUN_REVIEWERS:
        return offered
    named = [] if answer == SKIP_REVIEWERS else _lenses_in(answer)
    return [*named, *(name for name in offered if name == _CONVENTIONS)]


def _lenses_in(answer: str) -> list[str]:
    """Any other word might turn the meaning round, as in "not security"."""
    said = "-".join(word for word in re.findall(r"\w+", answer.lower()) if word != "and")
    names = re.findall(f"{'|'.join(sorted(LENSES, key=len, reverse=True))}|[^-]+", said)
    if unknown := [name for name in names or [answer] if name not in LENSES]:
        raise DwError(
            f"{listing(unknown)} names no reviewer. Pick an option, or answer with just the names of "
            f"those to run, from {', '.join(LENSES)}."
        )
    return list(dict.fromkeys(names))
