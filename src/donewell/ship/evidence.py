"""The gate's report, as the sections of a request that a reviewer can rely on."""

from donewell.gate.verdict import Report, Row, Trace
from donewell.project.findings import Finding, counted, listing
from donewell.ship.markdown import bullets, code, table, text
from donewell.ship.material import Material

_STATES = {
    "proven": "proven: red before, green now",
    "passing": "green, but never red",
    "failing": "**failing**",
    "unverified": "**no test**",
    "needs-person": "for a person to check",
}
_BEFORE_AND_AFTER = {
    "proven": ["red", "green"],
    "weakly proven": ["red: what it calls was missing", "green"],
    "unproven": ["green", "green"],
    "not run": ["could not run", "green"],
    "skipped": ["skipped", "skipped"],
}
_WAS_RED = ("proven", "weakly proven")
_MET = ("proven", "passing")
_MOST_TESTS = 10


def gate_line(report: Report) -> str:
    verdict = "pass" if report.verdict == "pass" else f"**{report.verdict}**"
    rows = [
        f"{text(row.name, 40)}{'' if row.status == 'pass' else f': {row.status}'}" for row in report.checks
    ]
    return f"Gate: {verdict} at tier {report.tier} ({listing(rows, 12) or 'no checks'})."


def evidence(material: Material, most: int) -> str:
    if not (report := material.report):
        return "The gate has not run on this tree, so nothing here is verified."
    checks = [[text(row.name, 60), row.status, text(row.summary, 120)] for row in _worst_first(report.checks)]
    verdict = f"Gate: **{report.verdict}** at tier {report.tier}, on tree `{report.tree[:10]}`."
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
        _capped(["Criterion", "Tests", "Result"], [_criterion(trace) for trace in criteria], most),
        _capped(["Test", "Old code", "New code"], tests, min(most, _MOST_TESTS)),
        _capped(["Check", "Result", "Summary"], checks, most),
    ]
    return "\n\n".join(filter(None, parts))


def notices(report: Report, most: int) -> str:
    """What a reviewer must not miss comes first, so that a long list cannot push it out."""
    shown = sorted((item for item in report.findings if item.level != "debt"), key=_label)
    rows = [
        " ".join(
            filter(
                None, [f"**{_label(item)[1]}:**", item.anchor and code(item.anchor), text(item.message, 600)]
            )
        )
        for item in shown
    ]
    return bullets(rows, most)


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
        f"[{'x' if row.status == 'pass' else ' '}] {code(material.commands[row.name])}"
        for row in _worst_first(report.checks)
        if row.name in material.commands
    ]
    if debt := sum(item.level == "debt" for item in report.findings):
        commands.append(f"Expect {counted(debt, 'finding')} that the base has too")
    return bullets([*by_hand, *commands, *unreached[:5]], most)


def met_criteria(report: Report) -> list[str]:
    return [trace.text for trace in report.criteria if trace.state in _MET]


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
