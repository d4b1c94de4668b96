"""Every clause of the ask leads to a criterion, or is openly left out."""

import re
from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Block
from donewell.documents.specs import plan_criteria
from donewell.documents.text import numbered, shortened, words
from donewell.project.findings import Finding

_ROW = re.compile(
    r'["“](.*?)["”]\s*(?::|->|→|[-\u2013\u2014]+)(?=\s*[*_\[]*(?:AC|excl|context|TODO|$))(.*)', re.I
)
_REMEDY = (
    'Under `## The Ask`, write `- "clause": AC1`, or `excluded, REASON`, or `context` if it asks for nothing.'
)


def check(subject: Subject) -> Iterator[Finding]:
    plan = subject.document
    if not (subject.ask or plan.field("ask")):
        return
    from donewell.documents.clauses import clauses, without_secrets

    ask = without_secrets(subject.ask) if subject.ask else plan.field("ask")
    ledger = plan.section("The ask", "Ask ledger", "Requirement ledger", "Ledger")
    rows = {
        words(row[1]): (b, row[2]) for b in (ledger.blocks if ledger else ()) if (row := _ROW.match(b.text))
    }
    criteria = {criterion.id for criterion in plan_criteria(subject.repo, plan)}
    for clause in clauses(ask):
        if words(clause) in rows:
            yield from _answer(subject, clause, *rows[words(clause)], criteria)
        else:
            line = ledger.line if ledger else plan.front_lines.get("ask", 1)
            yield subject.block(
                "unmapped-clause", line, f'Nothing answers this part of the ask: "{clause}"', _REMEDY
            )


def _answer(subject: Subject, clause: str, row: Block, answer: str, criteria: set[str]) -> Iterator[Finding]:
    quoted = f'"{shortened(clause)}"'
    verdict, _, reason = words(answer).partition(" ")
    named = [f"AC{number}" for number in numbered("AC", answer)]
    if verdict == "todo":
        return  # reported as a placeholder
    if verdict == "excluded" and reason:
        yield subject.notice(
            "excluded-clause", row.line, f"The plan leaves out {quoted}.", "Check that this is wanted."
        )
    elif verdict == "context":
        message = f"The plan takes {quoted} as background, and does nothing for it."
        yield subject.notice("excluded-clause", row.line, message, "Check that it asks for nothing.")
    elif not named:
        message = f"{quoted} has neither a criterion nor an exclusion with a reason."
        yield subject.block("unmapped-clause", row.line, message, _REMEDY)
    elif unknown := [name for name in named if name not in criteria]:
        yield subject.block(
            "unmapped-clause", row.line, f"{quoted} maps to {unknown[0]}, which is not a criterion.", _REMEDY
        )
