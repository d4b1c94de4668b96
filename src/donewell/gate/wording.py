"""A report as short plain text: the first failures with their remedy, and where to read more."""

from donewell.gate.verdict import Report, Row
from donewell.project.findings import Finding, counted
from donewell.project.terminal import printable as printable

WAY_OUT = 'If a test or a rule is wrong here, do not work around it. Ask the person: dw ask "what you saw"'
_SHOWN = {"block": 5, "notice": 8}
_WITH_DETAIL = 2


def describe_report(report: Report) -> str:
    rows = "\n".join(f"  {describe_row(row, report)}" for row in report.checks)
    return "\n".join(
        filter(None, [describe_scope(report), rows, describe_findings(report), describe_verdict(report)])
    )


def describe_scope(report: Report) -> str:
    return (
        f"Base: {report.base}; {counted(report.files, 'file')} changed\n"
        f"Tier {report.tier}: {'; '.join(report.tier_reasons)}"
    )


def describe_row(row: Row, report: Report) -> str:
    width = max(len(other.name) for other in report.checks)
    return f"{row.status:<10} {row.name:<{width}}  {timing(row):>7}  {row.summary}".rstrip()


def timing(row: Row) -> str:
    return "cached" if row.cached else "" if row.status in ("stopped", "running") else f"{row.seconds:.1f} s"


def describe_findings(report: Report, levels: tuple[str, ...] = ("block", "notice")) -> str:
    parts = []
    for level in levels:
        findings = [item for item in report.findings if item.level == level]
        shown = findings[: _SHOWN[level]]
        for position, item in enumerate(shown):
            repeats = position + 1 < len(shown) and shown[position + 1].remedy == item.remedy
            parts.append(describe_finding(item, detail=position < _WITH_DETAIL, remedy=not repeats))
        if len(findings) > len(shown):
            parts.append(f"... and {len(findings) - len(shown)} more; `dw gate --json` lists them.")
    logs = [row for row in report.checks if row.log and row.status in ("fail", "incomplete")]
    parts += [f"Full log of {row.name}: {row.log}" for row in logs]
    return "\n" + "\n".join(parts) + "\n" if parts else ""


def describe_finding(item: Finding, *, detail: bool = False, remedy: bool = True) -> str:
    label = "incomplete" if item.rule.startswith("incomplete/") else item.level
    lines = [" ".join(filter(None, [f"{label} [{item.id}]", item.anchor, item.message]))]
    if detail and item.detail:
        import textwrap

        lines.append(textwrap.indent(textwrap.dedent(item.detail), "    | "))
    if remedy and item.remedy:
        lines.append(f"    -> {item.remedy}")
    return printable("\n".join(lines))


def describe_verdict(report: Report) -> str:
    if report.verdict == "fail":
        return f"FAIL: {counted(len(report.blocking), 'finding')} to fix. {WAY_OUT}"
    if report.verdict == "incomplete":
        return "INCOMPLETE: nothing new failed, but the change is not verified."
    debt = any(item.level == "debt" for item in report.findings)
    return "PASS" + (": what the base already fails is debt, and `dw gate --json` lists it." if debt else "")
