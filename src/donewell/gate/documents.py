"""Inside a work item: its approved documents still say what was approved, and its history is in order."""

import re

from msgspec.structs import replace

from donewell.gate.intent import SUBJECT
from donewell.gate.subject import Subject
from donewell.gate.verdict import Judgement, judged
from donewell.project.errors import DwError
from donewell.project.findings import Finding, counted, finding

EDITED_AFTER_APPROVAL = "document/edited-after-approval"


def judge_documents(subject: Subject) -> Judgement:
    from donewell.documents.checking import check_document
    from donewell.documents.paths import present_form
    from donewell.documents.reading import read_document

    findings: list[Finding] = []
    units: set[str] = set()
    for path in subject.request.documents:
        try:
            document = read_document(subject.repo, present_form(subject.repo, path) or path)
        except DwError as error:
            remedy = "Restore it, or have the person type `/dw:approve reopen plan`."
            findings.append(finding("document/missing", "block", str(error), remedy, path=path))
            continue
        units.update(unit.id for unit in document.live_units)
        # An approved document may not be edited, so what the change outdates in it cannot block.
        findings += [
            found if found.rule == EDITED_AFTER_APPROVAL else replace(found, level="notice", remedy="")
            for found in check_document(subject.repo, document)
            if found.level == "block"
        ]
    return judged(
        "documents",
        findings + _unknown_units(subject, units),
        counted(len(subject.request.documents), "file"),
    )


def history_notices(subject: Subject) -> list[Finding]:
    """Notices only: the person may have made these commits, and history is not the agent's to rewrite."""
    started_on, branch = subject.request.branch, subject.snapshot.branch
    if started_on is None:
        return []
    notices = [
        finding("commit/subject", "notice", f"`{text[:80]}` is not a Conventional Commit subject", "")
        for text in subject.subjects[:20]
        if not SUBJECT.match(text) and not text.startswith(("Revert ", "fixup! ", "squash! "))
    ]
    if not branch:
        notices.append(
            finding("branch/detached", "notice", "HEAD is detached, so the commit will be on no branch", "")
        )
    elif started_on and branch != started_on:
        notices.append(
            finding("branch/other", "notice", f"the item began on {started_on}, and is now on {branch}", "")
        )
    return notices


def _unknown_units(subject: Subject, units: set[str]) -> list[Finding]:
    tags = {tag[1] for text in subject.subjects if (tag := re.search(r": (U\d+)(?: |$)", text))}
    return [
        finding("commit/unit", "notice", f"a commit is tagged {tag}, which the plan does not have", "")
        for tag in sorted(tags - units)
    ]
