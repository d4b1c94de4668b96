"""The checks of the designer's, QA's and the writer's steps, and of the repairs that they ask for."""

import re
from pathlib import Path

from donewell.documents.defects import Defect, is_design_approved, read_defects
from donewell.documents.model import Document
from donewell.documents.paths import present_form
from donewell.documents.reading import parse_document, read_document
from donewell.documents.specs import plan_criteria
from donewell.flow import events
from donewell.flow.build.captures import hide_uncited, put_away_uncited
from donewell.flow.build.lineup import has_lanes
from donewell.flow.build.papers import papers_of
from donewell.flow.build.work import Work, blocks_in, replay_frozen
from donewell.flow.lanes.policy import policy_here
from donewell.flow.result import Result
from donewell.gate.wording import describe_finding
from donewell.project.errors import DwError
from donewell.project.findings import Finding, listing
from donewell.project.snapshot import take_snapshot

_MOST_PAGES = 4


def check_ux(work: Work) -> Result:
    path = papers_of(work.item.id).ux
    if not (spec := _read(work, path)) or not spec.blocks:
        return work.refuse(f"Write the UX spec in {path}.")
    return check_quietly(work)


def check_quietly(work: Work) -> Result:
    """For a step that changes no behaviour, so that no test need run."""
    fault = blocks_in(work.gate("no tests"), lambda found: found.path in work.change.paths)
    return work.refuse(fault) if fault else work.accept()


def check_qa(work: Work) -> Result:
    """A pass is this run of the tests, with no defect open."""
    papers = papers_of(work.item.id)
    if not _read(work, papers.test_plan):
        return work.refuse(f"Write the test plan in {papers.test_plan}.")
    defects = read_defects(document) if (document := _read(work, papers.defects)) else []
    if fault := _fault_in(work, defects, papers.defects) or _bends_a_test(work):
        return work.refuse(fault)
    report = work.gate("suite")
    if fault := blocks_in(report, lambda found: not _is_a_failing_test(found)):
        return work.refuse(fault)
    if still_open := [defect for defect in defects if defect.is_open]:
        text = "; ".join(f"{defect.id} ({defect.area}) {defect.title}" for defect in still_open)
        found = _found(work, f"{text}. See {papers.defects}.", {defect.area for defect in still_open})
        return _with_its_evidence(work, [], found)
    if failing := blocks_in(report):
        return work.refuse(f"Tests fail, and no defect is open. File one, or correct your test.\n{failing}")
    notices = [f"notice: QA is incomplete. {found.message}" for found in report.gaps]
    notices += _take_pictures(work) if work.build.awaits_the_designer else []
    return _with_its_evidence(work, notices, None)


def check_repair(work: Work) -> Result:
    """Tests that still fail are for QA to find, which counts as a round."""
    if not work.change.files:
        return work.refuse("Nothing has changed. If a defect is no defect, say why under OPEN QUESTIONS.")
    report = work.gate("suite")
    if fault := blocks_in(report, lambda found: not _is_a_failing_test(found)):
        return work.refuse(fault)
    put_away_uncited(work.repo, papers_of(work.item.id), work.snapshot.tree)  # they show the old app
    return Result([events.HandedOver("repair", work.snapshot.tree, has_red_tests=bool(report.blocking))])


def check_design(work: Work) -> Result:
    path = papers_of(work.item.id).design_review
    review = _read(work, path)
    if not review or (is_approved := is_design_approved(review)) is None or path not in work.change.paths:
        return work.refuse(
            f"End {path} with `Verdict: APPROVED` or `Verdict: CHANGES REQUIRED` for this round."
        )
    changes = _found(work, f"the design review asks for changes. See {path}.", {"frontend"})
    return _with_its_evidence(work, [], None if is_approved else changes)


def _with_its_evidence(work: Work, notices: list[str], found: events.Found | None) -> Result:
    hide_uncited(work.repo, papers_of(work.item.id))
    return Result([events.HandedOver(work.step, take_snapshot(work.repo).tree, notices, found)])


def _read(work: Work, path: str) -> Document | None:
    return read_document(work.repo, path) if present_form(work.repo, path) else None


def _found(work: Work, text: str, areas: set[str | None]) -> events.Found:
    owners = sorted(filter(None, areas), reverse=True)
    return events.Found(text, owners if has_lanes(policy_here(work.repo)) else [])


def _is_a_failing_test(found: Finding) -> bool:
    return found.rule.endswith("/failed")


def _fault_in(work: Work, defects: list[Defect], path: str) -> str:
    criteria = {criterion.id for criterion in plan_criteria(work.repo, work.plan)}
    earlier = parse_document(path, work.change.read(work.change.base, [path]).get(path, ""))
    gone = {defect.id for defect in read_defects(earlier)} - {defect.id for defect in defects}
    faults = [fault for defect in defects for fault in defect.faults(criteria)]
    faults += [f"{listing(sorted(gone))} is gone. Keep a defect, with `Status: verified`."] if gone else []
    return f"In {path}: {' '.join(faults[:8])}" if faults else ""


def _bends_a_test(work: Work) -> str:
    edited = [file.path for file in work.change.files if file.kind == "test" and file.removed_lines]
    if work.build.has_red_tests and edited:
        return (
            f"Tests still failed after the repair, and now {listing(edited)} is edited. "
            "Keep the defect open, or say under OPEN QUESTIONS why the test is wrong."
        )
    return replay_frozen(work.repo, work.item, work.snapshot, work.watcher)[0]


def _take_pictures(work: Work) -> list[str]:
    """For the designer. Returns what a person should know of the pages."""
    from donewell.browser.evidence import capture

    papers = papers_of(work.item.id)
    spec = _read(work, papers.ux)
    named = re.search(r"^[\W_]*pages?[*_ ]*:(.*)", spec.text if spec else "", re.IGNORECASE | re.MULTILINE)
    pages = re.findall(r"(?<![\w:/])/[^\s,`*]*", named[1] if named else "") or ["/"]
    notices = []
    for number, page in enumerate(pages[:_MOST_PAGES], 1):
        out = Path(work.repo.root, papers.evidence, f"page-{number}")
        try:
            evidence = capture(
                work.repo, work.item.started.folder, path_or_url=page, out=out, pinned=work.item.base
            )
        except DwError as error:
            return [f"notice: the design was checked without pictures: {error}"]
        notices += [describe_finding(found, remedy=False) for found in evidence.findings[:5]]
    return notices
