"""Reads an auditor's verdicts: one for the unit, and one for each criterion that it completes."""

import re
from typing import NamedTuple

from donewell.documents.model import Document, Unit
from donewell.documents.specs import plan_criteria
from donewell.documents.text import shortened
from donewell.project.findings import listing
from donewell.project.repo import Repo

_VERDICT = re.compile(r"^[\W_]*(AC\d+|U\d+)[\W_]+(done|partial|missing)\b[\W_]*?(\s.*)?$", re.I | re.M)


class Audit(NamedTuple):
    fault: str  # of the reply itself
    missing: list[str]
    partial: list[str]


def to_be_judged(repo: Repo, plan: Document, unit: Unit) -> list[str]:
    later = {name for other in plan.live_units if other.line > unit.line for name in other.criteria}
    known = {each.id for each in plan_criteria(repo, plan)}
    return [unit.id, *(name for name in unit.criteria if name in known - later)]


def read_audit(text: str, wanted: list[str]) -> Audit:
    verdicts = {
        name.upper(): (word.lower(), why.strip(" *-:\u2014\r")) for name, word, why in _VERDICT.findall(text)
    }
    if absent := [name for name in wanted if name not in verdicts or not verdicts[name][1]]:
        form = f"`{absent[0]}: DONE path:line, how you know`, with DONE, PARTIAL or MISSING"
        return Audit(f"There is no verdict with its evidence for {listing(absent)}. Write {form}.", [], [])

    def those(word: str) -> list[str]:
        return [
            f"{name} is {word}: {shortened(verdicts[name][1], 700)}"
            for name in wanted
            if verdicts[name][0] == word
        ]

    return Audit("", those("missing"), those("partial"))
