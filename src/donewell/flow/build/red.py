"""Whether a unit's new tests fail, and for the right reason: because the behaviour is missing."""

import difflib
import re

from donewell.documents.model import Unit
from donewell.documents.specs import plan_criteria, plan_key
from donewell.flow.units.proving import Prover
from donewell.gate.outcome import TestResult
from donewell.gate.syntax import nodes
from donewell.gate.syntax.model import Test
from donewell.gate.trial import failed, passed
from donewell.project.findings import listing
from donewell.project.secrets import scrub

# No change to the source could make these pass.
_SLIP = re.compile(
    r"^(Syntax|Indentation|Tab|Name|Reference|UnboundLocal)Error\b|fixture '\w+' not found|syntax error"
    r"|Transform failed|Unexpected token|imported and not used|declared and not used|unclosed delimiter"
)
_ALWAYS_FAILS = re.compile(
    r"assert\W+(False|false|0)\b(?! *[=!<>])|raise\b|throw\b|(\w+\.)?fail\(|t\.(Fail|Fatal|Error)\w*\(|"
    r"(panic|todo|unimplemented)!?\("
)
_MISSING = re.compile(
    r"(?:import name|attribute|keyword argument|export named|method named|undefined:|find function) \W?(\w+)"
    r"|(\w+)\)? is not a (?:function|constructor)"
)
_MISSING_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([^']+)'")


def red_fault(prover: Prover, unit: Unit, *, marks_every_criterion: bool) -> str:
    """What shows only on a page is left for QA to test."""
    trial = prover.trial
    if not trial.suites or not trial.written.new.changed_files:
        return _without_results(prover, unit)
    if not (tests := trial.written.tests):
        return "There is no new test, or its file does not parse. Write one for each criterion."
    if marks_every_criterion and (uncovered := _uncovered(prover, unit)):
        comment = f"Covers {plan_key(prover.plan)} {uncovered[0]}"
        return f"No test is marked for {listing(uncovered)}. Put a comment above each, such as `{comment}`."
    results = trial.before(tests, mended=False)
    if slips := [f"{test.name} {slip}" for test in tests if (slip := _slip(prover, test, results[test]))]:
        return "\n".join(["These do not fail because the behaviour is missing:", *slips[:5]])
    if all(passed(found) for found in results.values()):
        return (
            f"{listing([test.name for test in tests], 3)} passes without the change, so it proves nothing. "
            "If the behaviour is there already, say so under OPEN QUESTIONS."
        )
    return ""


def _without_results(prover: Prover, unit: Unit) -> str:
    """Where tests cannot be told apart, the unit's own command has to fail."""
    trial = prover.trial
    if not any(file.kind == "test" for file in trial.change.files):
        return "No test has changed. Write one for each criterion."
    if unit.verify and not prover.verify_fault(unit) and not trial.command_failed_before(unit.verify):
        return f"`{unit.verify}` passes without the change, so the tests prove nothing."
    return ""


def _uncovered(prover: Prover, unit: Unit) -> list[str]:
    testable = {each.id for each in plan_criteria(prover.repo, prover.plan) if not each.needs_a_person}
    covered = {*prover.trial.bound, *prover.trial.bound_steps}
    return [name for name in prover.completed_by(unit) if name in testable - covered]


def _slip(prover: Prover, test: Test, results: list[TestResult]) -> str:
    if not failed(results):
        return "" if passed(results) else "does not run: it is skipped, or the runner does not find it."
    if always := next((line for line in _statements(test) if _ALWAYS_FAILS.match(line)), None):
        return f"fails whatever the code does: {scrub(always)[:100]}"
    for result in (result for result in results if result.status == "failed"):
        error = scrub(result.error)[:300]
        if _SLIP.search(result.error):
            return f"has a slip of its own: {error}"
        if meant := _misspelt(prover, result.error):
            return f"needs something that the plan does not have ({meant}): {error}"
    return ""


def _statements(test: Test) -> list[str]:
    parts = nodes.parts(test.body)
    parts = nodes.parts(parts[0]) if len(parts) == 1 and parts[0].type in nodes.BLOCKS else parts
    return [nodes.text(part) for part in parts]


def _misspelt(prover: Prover, error: str) -> str:
    """A plan need not spell out every name, so only a near miss of one is held against a test."""
    planned = set(re.findall(r"\w+", prover.plan.text))
    if module := _MISSING_MODULE.search(error):
        words = re.findall(r"\w+", re.sub(r"\.[cm]?[jt]sx?$", "", module[1]))
        return "" if not words or words[-1] in planned else f"the module {module[1]}"
    name = next(filter(None, found.groups())) if (found := _MISSING.search(error)) else ""
    near = difflib.get_close_matches(name, planned, 1, 0.88) if name and name not in planned else []
    return f"did you mean {near[0]}?" if near and near[0].lower() != name.lower() else ""
