"""The checks of RED, GREEN, REFACTOR and AUDIT."""

import re

from msgspec.structs import replace

from donewell.flow.build.audit import read_audit, to_be_judged
from donewell.flow.build.red import red_fault
from donewell.flow.build.state import AUDIT_NOTICE
from donewell.flow.build.work import Work, blocks_in, replay_frozen
from donewell.flow.events import Found
from donewell.flow.result import Result, not_yet
from donewell.flow.units.progress import keep_evidence
from donewell.project.change import Change
from donewell.project.findings import Finding

# What a linter or a compiler says of a test for code that is not written yet.
_NOT_THERE_YET = re.compile(
    r"undefined|unresolved|cannot find|not found|has no|no such|unknown|does not exist|argument|unsafe|"
    r"no method|mismatched types|unable to resolve",
    re.IGNORECASE,
)


def check_red(work: Work) -> Result:
    def is_the_writers(found: Finding) -> bool:
        is_early = found.rule.startswith(("type", "build")) or _NOT_THERE_YET.search(found.message)
        return found.path in work.change.paths and not is_early

    if not work.change.files and work.build.has_begun:  # before that, an abandoned item may have left tests
        return work.refuse("No test has changed. Write one for each criterion.")
    with work.prover() as prover:
        fault = red_fault(prover, work.unit, marks_every_criterion=not work.planned.has_ui)
    # Once the tests are frozen, nobody could mend what a linter says about them.
    fault = fault or blocks_in(work.gate("no tests"), is_the_writers)
    return work.refuse(fault) if fault else work.accept()


def check_green(work: Work) -> Result:
    """Also after a refactoring, for a unit that one agent did, and after a commit hook's refusal."""
    name = work.unit.id
    written = Change(work.repo, work.build.unit_start, work.snapshot.tree).paths
    if all(path in work.item.documents for path in written):
        return not_yet(f"Nothing has changed for {name} yet.")
    if fault := blocks_in(work.gate("suite" if work.planned.ends_phase else "nearest tests")):
        return work.refuse(fault)
    with work.prover() as prover:
        proof = prover.prove([work.unit], owns_new_tests=True)[name]
    if proof.result == "failing":
        return work.refuse(f"{name} is not done: {proof.why}")
    if work.step == "save" and (fault := replay_frozen(work.repo, work.item, work.snapshot, work.watcher)[0]):
        return work.refuse(fault)
    if proof.result == "proven":
        return work.accept()
    keep_evidence(work.repo, work.plan, {name: replace(proof, result="gated")}, [])
    return work.accept([f"notice: {name} rests on its commit and the gate: {proof.why}."])


def check_audit(work: Work) -> Result:
    audit = read_audit(work.reply, to_be_judged(work.repo, work.plan, work.unit))
    if audit.fault:
        return work.refuse(audit.fault)
    notices = [AUDIT_NOTICE + verdict for verdict in audit.partial]
    return work.accept(notices, Found("\n".join(audit.missing)) if audit.missing else None)
