"""Everything that the gate learns from the diff alone, without running the project's tools."""

import time
from collections.abc import Callable

import msgspec

from donewell.gate.receipts import Receipts, engine_version
from donewell.gate.subject import Subject
from donewell.gate.tiers import Floor
from donewell.gate.verdict import Judgement, judged
from donewell.project.config import CONFIG_NAME
from donewell.project.findings import Finding, counted, digest, finding


class Inspection(msgspec.Struct, frozen=True):
    floor: Floor
    judgements: list[Judgement]


def inspect(subject: Subject, receipts: Receipts) -> Inspection:
    change = subject.change
    key = digest("inspection", engine_version(), change.base, change.tree, subject.policy)
    if known := receipts.get(key, Inspection):
        return Inspection(known.floor, [judgement.from_receipt() for judgement in known.judgements])

    from donewell.gate.dependencies import dependency_findings
    from donewell.gate.rules import inspect_change
    from donewell.gate.secrets import secret_findings
    from donewell.gate.tiers import floor_of_change
    from donewell.gate.tokens import token_findings

    judgements = []
    looks: dict[str, Callable[[], list[Finding]]] = {
        "secrets": lambda: secret_findings(change),
        "tamper": lambda: inspect_change(change),
        "dependencies": lambda: dependency_findings(change, subject.policy),
        "tokens": lambda: token_findings(change),
    }
    for name, look in looks.items():
        started = time.monotonic()
        findings = look()
        if findings or name in ("secrets", "tamper"):
            summary = counted(len(findings), "finding") if findings else ""
            judgements.append(judged(name, findings, summary).taking(time.monotonic() - started))
    inspection = Inspection(floor_of_change(change), judgements)
    receipts.put(key, inspection)
    return inspection


def scanner_notices(subject: Subject, tier: int, risks: list[str]) -> list[Finding]:
    """Where security is at stake, a pass must not be taken for a clean scan."""
    wanted = ["security", "audit"] if tier == 3 else ["security"] if tier == 2 and risks else []
    lacking = [kind for kind in wanted if not any(check.kind == kind for check in subject.checks)]
    if not lacking or subject.request.narrowed_to:
        return []
    message = f"no {' or '.join(lacking)} check is configured, so no such scanner has read this change"
    return [finding("policy/no-scanner", "notice", message, f"A person can add one to {CONFIG_NAME}.")]


def policy_notices(subject: Subject) -> list[Finding]:
    if not subject.unapproved_policy:
        return []
    remedy = (
        "It applies in CI once it is merged."
        if subject.request.ci
        else "A person applies it with `dw approve`."
    )
    message = f"{CONFIG_NAME} is edited, and the base's version judged this change"
    return [finding("policy/unapproved", "notice", message, remedy)]
