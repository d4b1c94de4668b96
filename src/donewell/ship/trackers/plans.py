"""Writes a ticket's side of the criteria into a plan that is still a draft."""

import re

from donewell.documents.editing import rewrite
from donewell.documents.model import Document
from donewell.documents.paths import is_page
from donewell.project.repo import Repo
from donewell.ship.markdown import one_line
from donewell.ship.trackers.criteria import Pair, unlabelled

_ROW = re.compile(r"(\s*[-*+] (?:\[[ xX]\] )?)[*_]*AC-?\d", re.IGNORECASE)
_WRAPPED = re.compile(r"\s+(?![-*+] )\S")


def take_from_ticket(
    repo: Repo, drafts: list[Document], pairs: list[Pair], last_number: int
) -> dict[Pair, str]:
    """The id of each pair that was written. Only criteria in a Markdown list can be."""
    written: dict[Pair, str] = {}
    for document in (draft for draft in reversed(drafts) if not is_page(draft.path)):
        lines: list[str | None] = list(document.text.split("\n"))
        rows = {
            criterion.id: (criterion.line - 1, row[1])
            for criterion in document.criteria
            if (row := _ROW.match(lines[criterion.line - 1] or ""))
        }
        added = []
        for pair in (pair for pair in pairs if rows and pair not in written):
            text = one_line(unlabelled(pair.ticket or pair.plan or ""), 5_000)
            if pair.id in rows:
                at, bullet = rows[pair.id]
                end = _end_of_row(lines, at)
                row_text = f"{pair.id}: {text}" if pair.ticket else f"~~{pair.id}: {text}~~"
                lines[at:end] = [bullet + row_text, *[None] * (end - at - 1)]
                written[pair] = pair.id
            elif pair.plan is None:
                last_number += 1  # a number is never used twice
                written[pair] = f"AC{last_number}"
                added.append(f"{max(rows.values())[1].lower().replace('[x]', '[ ]')}{written[pair]}: {text}")
        if added:
            end = max(rows.values())[0] + 1
            while end < len(lines) and ((line := lines[end]) is None or re.match(r"\s+\S|[-*+] ", line)):
                end += 1
            lines[end:end] = added
        if (edited := "\n".join(line for line in lines if line is not None)) != document.text:
            rewrite(repo, document.path, edited)
    return written


def _end_of_row(lines: list[str | None], start: int) -> int:
    end = start + 1
    while end < len(lines) and _WRAPPED.match(lines[end] or ""):
        end += 1
    return end
