"""Runs a unit's checks: its `Verify:` and its tests pass now, and one of them failed before the work."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace

from donewell.documents.model import Document, Unit
from donewell.documents.specs import plan_criteria, plan_key
from donewell.flow.units.commits import plan_start, unit_commits
from donewell.flow.units.guarding import objection_to
from donewell.flow.units.progress import Proof, keep_evidence
from donewell.gate.engine import run_gate
from donewell.gate.outcome import Outcome
from donewell.gate.subject import Request
from donewell.gate.syntax.model import Test
from donewell.gate.trial import Trial, failed, open_trial, passed, succeeded
from donewell.gate.verdict import Watcher
from donewell.project.base import Base
from donewell.project.findings import listing
from donewell.project.folders import contains
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.snapshot import Snapshot


class Prover:
    def __init__(self, repo: Repo, plan: Document, trial: Trial) -> None:
        self.repo, self.plan, self.trial = repo, plan, trial

    def tests_of(self, unit: Unit) -> list[Test]:
        """Those of the criteria that it completes, and the unmarked new ones in its files."""
        marked = [test for name in self.completed_by(unit) for test in self.trial.bound.get(name, [])]
        own = [test for test in self._unmarked if _states(unit, test)]
        return list(dict.fromkeys([*marked, *own])) if self.trial.suites else []

    def completed_by(self, unit: Unit) -> list[str]:
        return [name for name in unit.criteria if self._last_unit[name] == unit.id]

    def prove(self, units: list[Unit], *, owns_new_tests: bool = False) -> dict[str, Proof]:
        """With `owns_new_tests`, the change is one unit's alone, so every new test is that unit's."""
        new = self.trial.written.tests if owns_new_tests and self.trial.suites else []
        tests = {unit.id: list(dict.fromkeys([*self.tests_of(unit), *new])) for unit in units}
        proofs = {unit.id: self._proof(unit, tests[unit.id]) for unit in units}
        names = {name for unit in units for name in self.completed_by(unit)}
        criteria = [each for each in plan_criteria(self.repo, self.plan) if each.id in names]
        keep_evidence(self.repo, self.plan, proofs, self.trial.traces(criteria))
        return proofs

    def _proof(self, unit: Unit, tests: list[Test]) -> Proof:
        tree = self.trial.lab.subject.identity
        if fault := self.verify_fault(unit) or self._test_fault(unit, tests):
            return Proof(tree, "failing", fault)
        seen = self.trial.in_the_browser(self.completed_by(unit)).values()
        if wrong := [test.name for test in seen if not test.passes]:
            return Proof(tree, "failing", f"{listing(wrong, 3)} does not pass. `dw gate` says why")
        if any(test.failed_before for test in (*self.trial.evidence(tests).values(), *seen)):
            return Proof(tree, "proven", "its tests pass, and failed before")
        if unit.verify and self.trial.command_failed_before(unit.verify):
            return Proof(tree, "proven", "its Verify passes, and failed before")
        idle = "its Verify passed before the work too, so it proves nothing"
        return Proof(tree, "idle", idle if unit.verify else "it has no check")

    def verify_fault(self, unit: Unit) -> str:
        if not unit.verify:
            return ""
        if objection := objection_to(self.repo, unit.verify):
            return f"its Verify was not run: {objection}"
        outcome = self.trial.command_now(unit.verify)
        return "" if succeeded(outcome) else f"its Verify, `{unit.verify}`, {_how_it_failed(outcome)}"

    def _test_fault(self, unit: Unit, tests: list[Test]) -> str:
        # With no test of its own, a search for a name would pass on a stub. So it answers for the strays.
        results = self.trial.now(tests or self._unclaimed)
        wrong = {test: found for test, found in results.items() if failed(found) or not passed(found)}
        if not tests:
            wrong = {test: found for test, found in wrong.items() if failed(found)}
        errors = [result.error.partition("\n")[0][:200] for found in wrong.values() for result in found]
        said = scrub(next(filter(None, errors), "it did not run"))
        return f"{listing([test.name for test in wrong], 3)} does not pass\n{said}" if wrong else ""

    @cached_property
    def _last_unit(self) -> dict[str, str]:
        return {name: unit.id for unit in self.plan.live_units for name in unit.criteria}

    @cached_property
    def _unmarked(self) -> list[Test]:
        marked = {test for tests in self.trial.bound.values() for test in tests}
        return [test for test in self.trial.written.tests if test not in marked]

    @cached_property
    def _unclaimed(self) -> list[Test]:
        units = self.plan.live_units if self.trial.suites else None
        return [test for test in self._unmarked if units and not any(_states(unit, test) for unit in units)]


@contextmanager
def open_prover(repo: Repo, plan: Document, request: Request) -> Iterator[Prover]:
    paths = [path for unit in plan.live_units for path in unit.files]
    with open_trial(repo, request, plan_key(plan), paths) as trial:
        yield Prover(repo, plan, trial)


def verify_units(
    repo: Repo,
    plan: Document,
    snapshot: Snapshot,
    *,
    base: Base | None = None,
    units: list[Unit] | None = None,
    withheld: list[str] | None = None,
    watcher: Watcher | None = None,
) -> dict[str, Proof]:
    """From nothing but the repository. A unit whose checks prove nothing needs its commit and the gate."""
    start = plan_start(repo, plan, snapshot)
    base = base or Base(repo.tree_of(start), "before the plan", repo.tree_of(snapshot.head))
    request = Request(pinned_base=base, needs_config=False)
    with open_prover(repo, plan, request) as prover:
        proofs = prover.prove(plan.live_units if units is None else units)
    idle = {name: proof for name, proof in proofs.items() if proof.result == "idle"}
    kept = {*unit_commits(repo, plan, start, snapshot), *(withheld or [])} if idle else set()
    verdict = run_gate(repo, replace(request, narrowed_to="suite"), watcher).verdict if kept & {*idle} else ""
    for name, proof in idle.items():
        if name not in kept:
            proofs[name] = replace(proof, why=f"{proof.why}, and it has no commit")
        elif verdict == "pass":
            proofs[name] = Proof(proof.tree, "gated", f"{proof.why}; it has a commit, and the gate passes")
        else:
            proofs[name] = replace(proof, why=f"{proof.why}, and the gate does not pass")
    keep_evidence(repo, plan, proofs, [])
    return proofs


def _states(unit: Unit, test: Test) -> bool:
    return any(contains(path.rstrip("/"), test.file.path) for path in unit.files)


def _how_it_failed(outcome: Outcome) -> str:
    if outcome.ending == "missing-tool":
        return f"needs {outcome.problem}, which is not there"
    if outcome.ending == "timeout":
        return "ran out of time"
    said = "ran no test" if outcome.tests is not None and not outcome.executed else "fails"
    return "\n".join([said, *scrub(outcome.tail).splitlines()[-6:]])
