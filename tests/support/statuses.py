"""A work item with every kind of evidence, stored as the engine stores it, with one text in every field."""

import base64
import html
import re
import time
from pathlib import Path

from msgspec.structs import replace

from donewell.browser.evidence import REPORT, Evidence
from donewell.browser.model import Screenshot
from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.build.papers import papers_of
from donewell.flow.items import create_item, record
from donewell.flow.starting import opening
from donewell.gate.verdict import BoundTest, Report, Row, Trace
from donewell.project import store
from donewell.project.findings import finding
from donewell.project.snapshot import take_snapshot
from donewell.review.record import record_review
from donewell.review.remarks import Merged, Remark
from support.projects import configure

PLAN = "docs/plans/2027-01-04-feat-a-plan.md"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def at_the_go(box, text="plain"):
    repo = configure(box, lint="true").commit({"app.py": "old\n"}).repo
    started = replace(opening(repo, "Show it", "", 2, None)[0], plan=PLAN, reasons=[text], approach=text)
    item = create_item(repo, replace(started, ask=f"Show {text}"))
    papers = papers_of(item.id)
    criteria = f"- AC1: first {text}\n- AC2: second {text}\n- AC3: {text} (manual)"
    fields = f"Area: ui {text}\nSeverity: {text}\nCriterion: AC2 {text}\nEvidence: {text}"
    box.write(
        {
            "app.py": "new\n",
            PLAN: f"---\nplan_schema: 2\n---\n# A\n\n## Acceptance Criteria\n\n{criteria}\n",
            papers.defects: f"## D1 — {text}\nStatus: open\n{fields}\n\n## D2 — {text}\nStatus: verified {text}\n{fields}\n",
            papers.design_review: f"{text}\n\nVerdict: APPROVED\n",
        }
    )
    now = take_snapshot(repo)
    for event in _history(now, text):
        record(repo, item, event)
    _keep_evidence(repo, item, now.tree, text)
    return item


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("<body>")[2])).split())


def _history(now, text):
    tree = now.tree
    units = [events.PlannedUnit("U1", text, "unit", has_ui=True), events.PlannedUnit("QA", text, "qa")]
    planned = {"change_type": "feat", "commits_units": True, "needs_survey": False}
    gated = {"verdict": "pass", "tier": 2, "floor": 2, "reasons": [text], "findings": ""}
    finished = {"before": tree, "tree": tree, "message": text, "head": now.head, "is_withheld": False}
    return [
        events.Asked(text),
        events.Answered(text, "test"),
        events.Drafted(stage="plan", tree=tree, documents={PLAN: ""}, approaches=[], findings=""),
        events.DraftApproved("plan", "", "test"),
        events.Planned(
            plan=PLAN, tree=tree, units=units, message=text, branch=text, head=now.head, **planned
        ),
        events.HandedOver("unit", tree, [f"notice: of the build: {text}"]),
        *(events.UnitFinished(unit=unit.id, **finished) for unit in units),
        events.Reviewed(tree=tree, blocking={}, classes=[], findings=""),
        events.Gated(tree=tree, message=text, files=[text], **gated),
        events.Previewed("digest", text, text),
    ]


def _keep_evidence(repo, item, tree, text):
    findings = [
        finding(text, level, f"{level}: {text}", text, path=text, detail=text) for level in ("notice", "debt")
    ]
    report = Report(
        verdict="pass",
        tier=2,
        tier_floor=2,
        tier_reasons=[],
        risks=[],
        files=1,
        base="",
        base_tree=item.base.tree,
        tree=tree,
        checks=[Row(name=text, status="pass", summary=text)],
        findings=findings,
        criteria=[
            Trace(each.id, each.text, "proven", [BoundTest(text, True, True)])
            for each in read_document(repo, PLAN).criteria[:2]
        ],
    )
    store.save(repo.local_state("item-gate.json"), report)
    merged = Merged(findings=[Remark("r1", text, 1, "Low", 100, [text], text)])
    record_review(repo, base_tree=item.base.tree, tree=tree, reviewers=[text], merged=merged, relayed=False)
    folder = Path(repo.shared_state("evidence", "1"))
    folder.mkdir(parents=True)
    (folder / "screenshot.png").write_bytes(PIXEL)
    look = Evidence(
        verdict="fail",
        tree=tree,
        page=text,
        steps_file=text,
        out="",
        at=time.time(),
        findings=[finding("browser/failed", "block", text, text)],
        screenshots=[Screenshot("screenshot.png", 1280, str(folder / "screenshot.png"))],
    )
    store.save(str(folder / REPORT), look)
