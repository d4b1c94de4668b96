"""The evidence for one item, section by section. A section with nothing to show is empty."""

from markupsafe import Markup

from donewell.documents.defects import Defect
from donewell.documents.text import words
from donewell.flow.status.dossier import Criterion, Dossier
from donewell.flow.status.markup import Tone, badge, fill, folded, prose, quiet, row, rows, together, verbatim
from donewell.gate.verdict import BoundTest, Row
from donewell.project.findings import Finding, counted, listing
from donewell.review.record import Standing as Review
from donewell.review.remarks import Remark

_CRITERIA: dict[str, tuple[str, Tone]] = {
    "proven": ("Proven", "good"),
    "passing": ("Not proven", "wait"),
    "failing": ("Failing", "bad"),
    "unverified": ("No test", "wait"),
    "needs-person": ("Check by hand", "wait"),
}
_CHECKS: dict[str, tuple[str, Tone]] = {
    "pass": ("Passed", "good"),
    "fail": ("Failed", "bad"),
    "incomplete": ("No result", "wait"),
}
_PROOFS = {
    "proven": "Failed before, passes now.",
    "weakly proven": "Failed before, as what it calls was missing. Passes now.",
}
_MOST_TESTS = 8


def criteria(dossier: Dossier) -> Markup:
    is_stale = any(each.trace.tests and not each.is_current for each in dossier.criteria)
    stale = (
        quiet("These tests ran before the latest edits. The gate runs them again.") if is_stale else Markup()
    )
    return together([stale, rows([_criterion(each, dossier) for each in dossier.criteria])])


def new_tests(dossier: Dossier) -> Markup:
    """The evidence for a small change, which has no plan and so no criteria."""
    if dossier.criteria or not dossier.report or not dossier.standing.is_gate_current:
        return Markup()
    entries = []
    for name, result in (test for check in dossier.report.checks for test in check.tests.items()):
        is_proof = result in _PROOFS
        mark = badge("Proven", "good") if is_proof else badge("Not proven", "wait")
        said = {**_PROOFS, "unproven": "It passes without the change too."}.get(result, result.capitalize())
        entries.append(row(mark, fill("<code>{}</code>", name), quiet(said)))
    return rows(entries)


def defects(dossier: Dossier) -> Markup:
    return rows([_defect(defect) for defect in dossier.defects])


def design(dossier: Dossier) -> Markup:
    if not dossier.design_review or dossier.is_design_approved is None:
        return Markup()
    verdict = badge("Approved", "good") if dossier.is_design_approved else badge("To change", "bad")
    said = "matches" if dossier.is_design_approved else "departs from"
    text = prose(f"By the designer's last check, the interface {said} the UX spec.")
    return rows([row(verdict, text, folded("The designer's notes", verbatim(dossier.design_review.text)))])


def findings(dossier: Dossier) -> Markup:
    """Of the gate, the review and the build: what blocks first."""
    item, report, review = dossier.item, dossier.report, dossier.review
    found = dossier.findings
    earlier = "" if dossier.standing.is_gate_current else "on earlier files"
    remarks = review.remarks if review else []
    entries = [
        *(_finding(each, earlier) for each in found if each.level == "block"),
        *(_remark(each, review) for each in remarks if review and each.is_blocking),
        *(_finding(each, earlier) for each in found if each.level == "notice"),
        *(row(badge("Notice", "wait"), prose(each)) for each in dossier.notices),
        *(_remark(each, review) for each in remarks if review and not each.is_blocking),
    ]
    debt = [_finding(each, earlier) for each in found if each.level == "debt"]
    checks = [_check(check) for check in report.checks] if report else []
    return together(
        [
            rows(entries) or (quiet("Nothing was found.") if report and not earlier else Markup()),
            verbatim(item.gated.findings) if item.gated and not report else Markup(),
            folded(f"{counted(len(debt), 'fault')} from before this work", rows(debt)),
            folded(f"{counted(len(checks), 'check')} {earlier}", rows(checks)),
        ]
    )


def questions(dossier: Dossier) -> Markup:
    item = dossier.item
    unanswered = [row(badge("Open", "wait"), prose(item.asked.text))] if item.asked else []
    answered = (
        row(badge("Answered", "none"), prose(question), fill('<p class="answer">{}</p>', prose(answer)))
        for question, answer in reversed(item.dialogue)
    )
    return rows([*unanswered, *answered])


def particulars(dossier: Dossier) -> Markup:
    """For whoever wants to look closer."""
    item, build = dossier.item, dossier.item.build
    units = [
        row(
            badge("Built", "good") if unit.id in build.finished else badge("To do", "none"),
            _named(unit.id, unit.title),
        )
        for unit in (build.planned.units if build else [])
        if build and unit.is_the_plans
    ]
    files = item.gated.files if item.gated else []
    facts = {
        "The ask": item.started.ask,
        "Tier": f"{item.tier}: {'; '.join(item.reasons)}",
        "Approach": item.approach,
        "Branch": build.planned.branch if build else item.started.branch,
        "Worktree": dossier.repo.root,
        "Documents": "\n".join(item.documents),
        counted(len(files), "changed file"): "\n".join(files),
    }
    listed = together(fill("<dt>{}</dt><dd>{}</dd>", name, value) for name, value in facts.items() if value)
    return together(
        [
            folded("Why the last attempt was refused", verbatim(item.note if item.failed_attempts else "")),
            folded(f"{counted(len(units), 'unit')} of the plan", rows(units)),
            folded("The pull request's text", verbatim(item.preview.text if item.preview else "")),
            folded("The ask, the documents and the files", fill('<dl class="particulars">{}</dl>', listed)),
        ]
    )


def _named(name: str, text: str) -> Markup:
    return fill('<span class="ref">{}</span> {}', name, prose(text))


def _mark_of(criterion: Criterion, dossier: Dossier) -> Markup:
    state = criterion.trace.state
    if criterion.defects:
        return badge("Defect", "bad")
    if state == "proven" and not criterion.is_current:
        return badge("Proven earlier", "busy")
    if state == "unverified" and not dossier.item.gated and not dossier.item.ending:
        return badge("To prove", "none")
    return badge(*_CRITERIA[state])


def _criterion(criterion: Criterion, dossier: Dossier) -> Markup:
    trace = criterion.trace
    mark = _mark_of(criterion, dossier)
    tests = sorted(trace.tests, key=lambda test: (test.passes, not test.failed_before))
    rest = len(tests) - _MOST_TESTS
    return row(
        mark,
        _named(trace.criterion, trace.text),
        quiet(f"QA found that it does not hold: {listing(criterion.defects)}.")
        if criterion.defects
        else Markup(),
        *map(_test, tests[:_MOST_TESTS]),
        quiet(f"And {counted(rest, 'other test')}.") if rest > 0 else Markup(),
    )


def _test(test: BoundTest) -> Markup:
    before = "Failed before, passes now" if test.failed_before else "Passes, but did so before too"
    return fill(
        '<p class="quiet">{}: <code>{}</code></p>', before if test.passes else "Does not pass", test.name
    )


def _defect(defect: Defect) -> Markup:
    fields = defect.fields
    mark = (
        badge("Open", "bad") if defect.is_open else badge(words(fields["status"]).split()[0].title(), "good")
    )
    about = [
        f"{name.title()}: {fields[name]}" for name in ("severity", "area", "criterion") if fields.get(name)
    ]
    evidence = quiet(fields.get("evidence", ""))
    filed = evidence if defect.is_open else folded("What QA saw before the repair", evidence)
    return row(mark, _named(defect.id, defect.title), quiet(" · ".join(about)), filed)


def _finding(found: Finding, when: str) -> Markup:
    marks = {
        "block": badge("Blocks", "bad"),
        "notice": badge("Notice", "wait"),
        "debt": badge("Older", "none"),
    }
    mark = badge("No result", "wait") if found.rule.startswith("incomplete/") else marks[found.level]
    where = " · ".join(filter(None, [found.anchor, found.rule, f"id {found.id}", when]))
    return row(mark, prose(found.message), quiet(where), folded("Details", verbatim(found.detail)))


def _remark(remark: Remark, review: Review) -> Markup:
    reason = review.reasons.get(remark.id)
    tone: Tone = "bad" if remark in review.open_blocking else "none"
    where = f"{remark.anchor or f'{remark.path}:{remark.line}'} · review: {listing(remark.reviewers)}"
    accepted = quiet(f"Accepted: {reason}") if reason else Markup()
    return row(badge(remark.severity, tone), prose(remark.text), quiet(where), accepted)


def _check(check: Row) -> Markup:
    return row(badge(*_CHECKS.get(check.status, ("Not run", "none"))), _named(check.name, check.summary))
