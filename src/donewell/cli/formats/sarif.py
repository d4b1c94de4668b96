"""SARIF 2.1.0, for code scanning."""

import json
import re
from urllib.parse import quote

from donewell import __version__
from donewell.gate.verdict import Report
from donewell.gate.wording import printable
from donewell.project.config import CONFIG_NAME
from donewell.project.findings import Finding

MOST_RESULTS = 5_000  # GitHub shows no more. Blocking findings come first in a report.
_LEVELS = {"block": "error", "notice": "warning", "debt": "note"}


def render(report: Report) -> str:
    findings = report.findings[:MOST_RESULTS]
    rules = [{"id": rule} for rule in sorted({item.rule for item in findings})]
    invocation = {
        "executionSuccessful": not report.gaps,
        "toolExecutionNotifications": [{"level": "error", "message": _message(item)} for item in report.gaps],
    }
    run = {
        "tool": {"driver": {"name": "Donewell", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(item) for item in findings],
        "properties": {
            "verdict": report.verdict,
            "tier": report.tier,
            "findingsLeftOut": len(report.findings) - len(findings),
        },
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(item: Finding) -> dict[str, object]:
    # GitHub refuses a result that has no place, so one about the whole change points at the config.
    place = {
        "artifactLocation": {"uri": quote(item.path or CONFIG_NAME, errors="surrogateescape")},
        "region": {"startLine": max(1, item.line or 1)},
    }
    return {
        "ruleId": item.rule,
        "level": _LEVELS[item.level],
        "message": _message(item),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"donewell/v1": item.id},
        "baselineState": "unchanged" if item.level == "debt" else "new",
    }


def _message(item: Finding) -> dict[str, str]:
    """Even plain SARIF text has placeholders, `{0}`, and links, `[text](target)`."""
    text = printable("\n".join(filter(None, [item.message, item.remedy])))
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}
