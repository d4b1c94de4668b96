"""JUnit XML, for a CI service's test tab: one case for each check, and one for each finding."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from donewell.gate.verdict import Report, Row
from donewell.gate.wording import describe_finding, printable
from donewell.project.findings import Finding

_OUTCOMES = {"pass": None, "fail": "failure", "incomplete": "error"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    root = Element("testsuites", name="Donewell")
    SubElement(root, "testsuite", name="checks").extend([_check(row) for row in report.checks])
    SubElement(root, "testsuite", name="findings").extend([_finding(item) for item in report.findings])
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for attribute, tag in _COUNTS.items():
            group.set(attribute, str(len(group.findall(f".//{tag}"))))
    indent(root)
    # ASCII with character references reads the same whatever encoding the shell redirects it in.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _check(row: Row) -> Element:
    case = Element("testcase", classname="checks", name=printable(row.name), time=f"{row.seconds:.2f}")
    if outcome := _OUTCOMES.get(row.status, "skipped"):
        SubElement(case, outcome, message=printable(row.summary or row.status))
    return case


def _finding(item: Finding) -> Element:
    name = printable(f"{item.id} {item.anchor}".rstrip())
    case = Element("testcase", classname=printable(item.rule), name=name)
    if item.path:
        case.set("file", printable(item.path))
    is_gap = item.rule.startswith("incomplete/")
    outcome = "failure" if item.level == "block" else "error" if is_gap else "skipped"
    SubElement(case, outcome, message=printable(item.message)).text = describe_finding(item, detail=True)
    return case
