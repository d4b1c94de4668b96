"""The gate's report, as the sections of a request that a reviewer can rely on."""

from donewell.gate.verdict import Report, Row, Trace
from donewell.project.findings import Finding, counted, listing
from donewell.ship.markdown import bullets, code, table, text
from donewell.ship.material import Material
from donewell.ship.portable import portable_message

# The reader may never have heard of Donewell, so none of its terms goes unexplained.
_STATES = {
    "proven": "proven: fails without this change, passes with it",
    "passing": "passes, but was not seen to fail without this change",
    "failing": "**failing**",
    "unverified": "**no test**",
    "needs-person": "for a person to check",
}
_BEFORE_AND_AFTER = {
    "proven": ["fails (red)", "passes (green)"],
    "weakly proven": ["fails (red), but only because what it calls is missing", "passes (green)"],
    "unproven": ["passes too, so it does not test the change", "passes (green)"],
    "not run": ["could not run", "passes (green)"],
    "skipped": ["skipped", "skipped"],
}
_OWN_CHECKS = {
    "secrets": "scan for secrets",
    "tamper": "scan for weakened tests and checks",
    "dependencies": "new dependencies",
    "tokens": "styles use the design tokens",
    "documents": "plans and specs well formed",
    "replay": "earlier tests still hold",
    "red": "tests fail without the change",
    "coverage": "changed lines run by tests",
    "criteria": "acceptance criteria tested",
    "mutations": "tests notice planted bugs",
}
_TIERS = (
    "no change of behaviour",
    "a local change",
    "a feature-sized or sensitive change",
    "a high-risk change",
)
_IN_THE_BROWSER = "The browser tests (`*.steps` files), which `dw gate` follows in the running app"
_WAS_RED = ("proven", "weakly proven")
_MET = ("proven", "passing")
_MOST_TESTS = 10


def gate_line(report: Report, material: Material) -> str:
    verdict = "pass" if report.verdict == "pass" else f"**{report.verdict}**"
    rows = [
        _name(row, material) + ("" if row.status == "pass" else f": {row.status}") for row in report.checks
    ]
    return f"Gate: {verdict} (Donewell's automated checks: {listing(rows, 12) or 'none'})."


def evidence(material: Material, most: int) -> str:
    if not (report := material.report):
        return "Donewell's gate, its automated checks, has not judged this whole change, so it is unverified."
    checks = [[_name(row, material), row.status, _summary(row)] for row in _worst_first(report.checks)]
    verdict = (
        f"Gate: **{report.verdict}**. Donewell, a tool, ran the checks below on exactly this code (git tree "
        f"`{report.tree[:10]}`), chosen for {_TIERS[report.tier]} (tier {report.tier} of 3)."
    )
    if report.verdict == "incomplete":
        verdict += " The change is not fully verified; the notices say what is missing."
    criteria = sorted(
        report.criteria, key=lambda trace: trace.state == "proven" and len(report.criteria) > most
    )
    standings = {name: standing for row in report.checks for name, standing in row.tests.items()}
    # Beside a test that was red, the other rows of its table say nothing.
    were_red = {name: standing for name, standing in standings.items() if standing in _WAS_RED}
    tests = [
        [code(name), *_BEFORE_AND_AFTER.get(standing, [standing, ""])]
        for name, standing in sorted((were_red or standings).items(), key=lambda test: test[1] != "proven")
    ]
    parts = [
        f"{verdict} {material.review}".strip(),
        _capped(["Acceptance criterion", "Tests", "Result"], [_criterion(trace) for trace in criteria], most),
        _capped(["Test", "Without the change", "With it"], tests, min(most, _MOST_TESTS)),
        _capped(["Check", "Result", "Summary"], checks, most),
    ]
    return "\n\n".join(filter(None, parts))


def notices(report: Report, most: int) -> str:
    """What a reviewer must not miss comes first, so that a long list cannot push it out."""
    shown = sorted((item for item in report.findings if item.level != "debt"), key=_label)
    return bullets([_notice(item) for item in shown], most)


def test_plan(material: Material, most: int) -> str:
    """A tick stands for something that the gate ran. The rest is for a person."""
    if not (report := material.report):
        return "- [ ] Run `dw gate`"
    by_hand = [
        f"[ ] Check {trace.criterion}: {text(trace.text)}"
        for trace in report.criteria
        if trace.state not in _MET
    ]
    unreached = [
        f"[ ] Try {code(f'{path}:{min(lines)}')}, where no test reaches {counted(len(lines), 'changed line')}"
        for row in report.checks
        for path, lines in row.uncovered.items()
        if lines
    ]
    commands = [
        f"[{'x' if row.status == 'pass' else ' '}] "
        + (code(command) if (command := material.commands[row.name]) else _IN_THE_BROWSER)
        for row in _worst_first(report.checks)
        if row.name in material.commands
    ]
    if debt := sum(item.level == "debt" for item in report.findings):
        commands.append(f"Expect {counted(debt, 'problem')} that the base branch has too")
    return bullets([*by_hand, *commands, *unreached[:5]], most)


def met_criteria(report: Report) -> list[str]:
    return [trace.text for trace in report.criteria if trace.state in _MET]


def _name(row: Row, material: Material) -> str:
    return text(row.name if row.name in material.commands else _OWN_CHECKS.get(row.name, row.name), 60)


def _summary(row: Row) -> str:
    if row.tests:
        red = sum(standing in _WAS_RED for standing in row.tests.values())
        return f"{red:,} of {counted(len(row.tests), 'test')}"
    return text(portable_message(row.summary).replace(" debt", " already on the base branch"), 120)


def _notice(item: Finding) -> str:
    parts = [f"**{_label(item)[1]}:**", item.anchor and code(portable_message(item.anchor))]
    return " ".join(filter(None, [*parts, text(portable_message(item.message), 600)]))


def _criterion(trace: Trace) -> list[str]:
    tests = listing([code(test.name) for test in trace.tests], 3)
    return [f"{trace.criterion}: {text(trace.text, 200)}", tests, _STATES[trace.state]]


def _label(item: Finding) -> tuple[int, str]:
    if item.level == "block":
        return 0, "Failing"
    if item.rule.startswith("incomplete/"):
        return 1, "Not verified"
    return (2, "Waived") if "(waived by " in item.message else (3, "Notice")


def _worst_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.status == "pass")


def _capped(header: list[str], rows: list[list[str]], most: int) -> str:
    rest = [[f"and {len(rows) - most:,} more", "", ""]] if len(rows) > most else []
    return table(header, [*rows[:most], *rest]) if rows else ""
