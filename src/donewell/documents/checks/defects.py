"""Each of QA's defects says where it stands, whose it is, and how it is known."""

from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.defects import FIELDS, read_defects
from donewell.project.findings import Finding


def check(subject: Subject) -> Iterator[Finding]:
    remedy = f"Under its heading, write a line for each of: {', '.join(FIELDS)}."
    for defect in read_defects(subject.document):
        yield from (subject.block("defect", defect.line, fault, remedy) for fault in defect.faults())
