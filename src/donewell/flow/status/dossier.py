"""Gathers what is known of one item, from receipts and documents. Nothing is run for it."""

import re
from typing import NamedTuple

from donewell.browser.evidence import Evidence, evidence_for
from donewell.documents.defects import Defect, is_design_approved, read_defects
from donewell.documents.model import Document
from donewell.documents.paths import present_form
from donewell.documents.reading import read_document
from donewell.documents.specs import plan_criteria
from donewell.documents.text import numbered
from donewell.flow.build.papers import papers_of
from donewell.flow.gating import item_report
from donewell.flow.status.board import Standing
from donewell.flow.units.progress import load_receipt
from donewell.gate.verdict import Report, Trace, in_reading_order
from donewell.project.errors import DwError
from donewell.review import record


class Criterion(NamedTuple):
    trace: Trace
    is_current: bool  # its tests ran on the files as they are
    defects: list[str]  # the open ones that name it

    @property
    def is_proven(self) -> bool:
        return self.trace.state == "proven" and not self.defects


class Dossier:
    def __init__(self, standing: Standing) -> None:
        self.standing, self.item, self.repo = standing, standing.item, standing.checkout
        self.unread: list[str] = []  # why a document is missing from the page
        self.papers = papers_of(self.item.id)
        self.report: Report | None = item_report(self.repo, self.item)
        self.findings = in_reading_order(self.report.findings) if self.report else []
        self.plan = self._plan()
        filed = self._read(self.papers.defects)
        self.defects: list[Defect] = sorted(read_defects(filed), key=lambda d: not d.is_open) if filed else []
        self.design_review = self._read(self.papers.design_review)
        self.is_design_approved = is_design_approved(self.design_review) if self.design_review else None
        self.criteria = self._criteria(self.plan) if self.plan else []
        self.review, self.is_review_current = self._review()
        self.looks = self._looks()

    @property
    def open_defects(self) -> list[Defect]:
        return [defect for defect in self.defects if defect.is_open]

    @property
    def has_ui(self) -> bool:
        return bool(self.item.build and any(unit.has_ui for unit in self.item.build.planned.units))

    @property
    def notices(self) -> list[str]:
        """Those of the build's steps and of its last checks, which the gate's report does not hold."""
        gated, build = self.item.gated, self.item.build
        said = list(build.notices) if build else []
        if gated and self.report and self.standing.is_gate_current:
            said += re.findall(r"^notice: .*", gated.findings, re.MULTILINE)
        bare = dict.fromkeys(re.sub(r"^notice(?::| \[\w+\]) ", "", notice) for notice in said)
        return [text for text in bare if not any(found.message in text for found in self.findings)]

    def _read(self, path: str) -> Document | None:
        try:
            return read_document(self.repo, path) if present_form(self.repo, path) else None
        except DwError as error:
            self.unread.append(str(error))
            return None

    def _plan(self) -> Document | None:
        """Also one that awaits its approval, since its criteria are what the person is asked about."""
        draft = self.item.draft
        paths = list(draft.documents) if draft and draft.stage == "plan" else self.item.approved.get("plan")
        return self._read(paths[-1]) if paths else None

    def _criteria(self, plan: Document) -> list[Criterion]:
        gated = {trace.criterion: trace for trace in self.report.criteria} if self.report else {}
        receipt = load_receipt(self.repo, plan)
        trees = {proof.tree for proof in receipt.proofs.values()}
        is_current = trees == {self.standing.tree}
        known = receipt.traces if is_current else receipt.traces | gated
        if gated and self.standing.is_gate_current:
            known, is_current = gated, True
        broken = [(d.id, numbered("AC", d.fields.get("criterion", ""))) for d in self.open_defects]
        try:
            wanted = plan_criteria(self.repo, plan)
        except DwError as error:
            self.unread.append(str(error))
            wanted = plan.criteria
        criteria = []
        for each in wanted:
            trace = known.get(each.id)
            if not trace or trace.text != each.text:  # reworded since, so that evidence is for something else
                trace = Trace(each.id, each.text, "needs-person" if each.needs_a_person else "unverified")
            defects = [name for name, numbers in broken if each.id in (f"AC{number}" for number in numbers)]
            criteria.append(Criterion(trace, is_current, defects))
        return criteria

    def _review(self) -> tuple[record.Standing | None, bool]:
        """Of the files as they are, or else the last one that this item had."""
        last = self.item.rounds.last
        if not last and not self.item.gated:
            return None, False
        if review := record.standing_review(self.repo, self.standing.tree, self.item.base.tree):
            return review, True
        if not last:
            return None, False
        return record.standing_review(self.repo, last.tree), last.tree == self.standing.tree

    def _looks(self) -> list[Evidence]:
        """One from before the item began shows the app without its work."""
        looks = evidence_for(self.repo, self.standing.tree) if self.standing.tree else []
        return [look for look in looks if look.at >= self.item.started.at and look.screenshots]
