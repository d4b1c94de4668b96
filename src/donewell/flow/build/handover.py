"""`dw done` at a step of a unit. No role's word counts: the engine reads the tree and runs the tests."""

import re
import shlex

from msgspec.structs import replace

from donewell.documents.reading import read_document
from donewell.flow import events
from donewell.flow.answers import topic_of
from donewell.flow.build import report as reports
from donewell.flow.build.audit import read_audit, to_be_judged
from donewell.flow.build.red import red_fault
from donewell.flow.gating import item_request
from donewell.flow.guard_policy import policy_here
from donewell.flow.item import Item
from donewell.flow.result import Result, not_yet, refused
from donewell.flow.stages import NOTES, ROLES
from donewell.flow.units.progress import keep_evidence
from donewell.flow.units.proving import open_prover
from donewell.gate.engine import Watcher, run_gate
from donewell.gate.proofs.replay.tree import runner_settings
from donewell.gate.subject import Request
from donewell.gate.verdict import Report
from donewell.gate.wording import describe_findings
from donewell.guard.sensitive import is_regenerable
from donewell.project.change import Change
from donewell.project.findings import Finding, listing
from donewell.project.kinds import kind_of
from donewell.project.policy import contains
from donewell.project.replies import replies
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot

# What a linter or a compiler says of a test for code that is not written yet.
_NOT_THERE_YET = re.compile(
    r"undefined|unresolved|cannot find|not found|has no|no such|unknown|does not exist|argument|unsafe|"
    r"no method|mismatched types|unable to resolve",
    re.IGNORECASE,
)


class Handover:
    def __init__(self, repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> None:
        assert item.build and item.build.unit and item.unit_step
        self.repo, self.item, self.snapshot, self.watcher = repo, item, snapshot, watcher
        self.build, self.planned, self.step = item.build, item.build.unit, item.unit_step
        self.role = ROLES.get(self.step)
        self.plan = read_document(repo, self.build.planned.plan)
        self.unit = next((unit for unit in self.plan.live_units if unit.id == self.planned.id), None)
        self.change = Change(repo, self.build.handed, snapshot.tree, renames=False)
        self._new_paths = {file.path for file in self.change.files if not file.old}
        self.notices: list[str] = []

    def check(self) -> Result:
        if not self.unit:
            return self._refuse(
                f"{self.plan.path} was edited after its approval. {_put_back([self.plan.path])}"
            )
        if not self.role:
            return self._of_the_work()
        reply = next((reply for reply in replies(self.repo) if reply.agent == self.role), None)
        if not reply or reply.tree != self.snapshot.identity:
            since = "Files have changed since the last one finished. " if reply else ""
            return not_yet(f"{since}This step is a `dw:{self.role}` subagent's, and it has not reported.")
        return self._of_the_audit(reply.text) if self.step == "audit" else self._of_a_report(reply.text)

    def _of_a_report(self, text: str) -> Result:
        if not (report := reports.read_report(text)):
            return self._refuse(f"The {self.role} did not end with its report:\n{reports.FORM}")
        if report.question:
            topic = topic_of(report.question, self.step)
            return Result([events.Asked(report.question, topic, self.snapshot.tree)])
        unlisted = reports.unlisted(self.repo, self.build, report, self.snapshot.tree)
        # A file that nobody owns up to and that the unit has nothing to do with may be the person's.
        unexplained = [path for path in unlisted if not self._is_expected(path)]
        if fault := self._trespass(unexplained) or reports.false_claims(
            self.repo, self.build, report, self.snapshot.tree
        ):
            return self._refuse(fault)
        if hidden := [path for path in unlisted if path not in {*unexplained, *self.build.accepted_paths}]:
            return self._refuse(f"{listing(hidden)} changed, and the {self.role}'s report does not list it.")
        return self._of_the_work()

    def _of_the_work(self) -> Result:
        strays = [path for path in self.change.paths if not self._is_expected(path)]
        if strays:
            return Result([self._about(strays)])
        if self.step != "red" and not self._has_work:
            return not_yet(f"Nothing has changed for {self.planned.id} yet.")
        if fault := self._red_fault() if self.step == "red" else self._green_fault():
            return self._refuse(fault)
        return Result([events.HandedOver(self.step, self.snapshot.tree, self.notices)])

    def _of_the_audit(self, text: str) -> Result:
        assert self.unit
        audit = read_audit(text, to_be_judged(self.repo, self.plan, self.unit))
        if fault := self._trespass([]) or audit.fault:
            return self._refuse(fault)
        notices = [f"notice: the audit says that {verdict}" for verdict in audit.partial]
        return Result([events.HandedOver("audit", self.snapshot.tree, notices, "\n".join(audit.missing))])

    def _trespass(self, unexplained: list[str]) -> str:
        assert self.role
        policy, excused = policy_here(self.repo), {*unexplained, *self.build.accepted_paths}
        paths = [path for path in self.change.paths if path not in excused and not self._is_byproduct(path)]
        frozen = [path for path in paths if kind_of(path) == "test"] + list(runner_settings(self.change))
        outside = [path for path in paths if not policy.lets_write(self.role, path)]
        if self.role == "implementer" and frozen:
            said = (
                f"The tests and their runner's settings are frozen since RED, and {listing(frozen)} changed."
            )
            return f"{said} If a test is wrong, say so under OPEN QUESTIONS. {_put_back(frozen)}"
        return (
            f"{listing(outside)} is outside the {self.role}'s lane. {_put_back(outside)}" if outside else ""
        )

    def _red_fault(self) -> str:
        assert self.unit
        if not self.change.files:
            return "No test has changed. Write one for each criterion."
        with open_prover(self.repo, self.plan, self._request()) as prover:
            if fault := red_fault(prover, self.unit):
                return fault
        # Once the tests are frozen, nobody could mend what a linter says about them.
        report = run_gate(self.repo, replace(self._request(), narrowed_to="no tests"), self.watcher)
        return _described(report, [found for found in report.blocking if self._is_the_writers(found)])

    def _is_the_writers(self, found: Finding) -> bool:
        is_early = found.rule.startswith(("type", "build")) or _NOT_THERE_YET.search(found.message)
        return found.path in self.change.paths and not is_early

    def _green_fault(self) -> str:
        assert self.unit
        scope = "suite" if self.planned.ends_phase else "nearest tests"
        request = replace(item_request(self.item, ""), narrowed_to=scope)
        report = run_gate(self.repo, request, self.watcher)
        if fault := _described(report, report.blocking):
            return fault
        with open_prover(self.repo, self.plan, self._request()) as prover:
            proof = prover.prove([self.unit], owns_new_tests=True)[self.unit.id]
        if proof.result == "failing":
            return f"{self.unit.id} is not done: {proof.why}"
        if self.step == "save" and (fault := thawed(self.repo, self.item, self.snapshot, self.watcher)[0]):
            return fault
        if proof.result == "idle":
            self.notices.append(f"notice: {self.unit.id} rests on its commit and the gate: {proof.why}.")
            keep_evidence(self.repo, self.plan, {self.unit.id: replace(proof, result="gated")}, [])
        return ""

    def _request(self) -> Request:
        return Request(folder=self.item.started.folder, pinned_base=self.item.base_at(self.build.unit_start))

    @property
    def _has_work(self) -> bool:
        paths = Change(self.repo, self.build.unit_start, self.snapshot.tree).paths
        return any(path not in self.item.documents for path in paths)

    def _is_expected(self, path: str) -> bool:
        """A test file that the plan does not name is told in the commit, and is not worth a question."""
        stated = not self.planned.files or any(contains(p.rstrip("/"), path) for p in self.planned.files)
        is_known = path in self.build.accepted_paths or path in self.item.documents  # the gate holds those
        return stated or is_known or kind_of(path) == "test" or self._is_byproduct(path)

    def _is_byproduct(self, path: str) -> bool:
        is_made_by_tools = kind_of(path) == "lock" or (path in self._new_paths and is_regenerable(path))
        return is_made_by_tools or path.startswith(tuple(NOTES))

    def _about(self, strays: list[str]) -> events.Asked:
        question = (
            f"{self.planned.id} departs from the plan. Expected: changes in {listing(self.planned.files)}. "
            f"Found: {listing(strays, 10)} changed too. Why it matters: you did not approve that."
        )
        return events.Asked(question, "paths", paths=strays)

    def _refuse(self, reason: str) -> Result:
        return refused(reason, self.snapshot.tree)


def thawed(repo: Repo, item: Item, snapshot: Snapshot, watcher: Watcher | None) -> tuple[str, str]:
    """After the roles, tests may be tidied or added to, so the frozen ones are replayed on the source.

    Returns what blocks, and what a person should see.
    """
    assert item.build
    change = Change(repo, item.build.handed, snapshot.tree)
    if not any(file.kind == "test" and file.old for file in change.files) and not runner_settings(change):
        return "", ""
    base = item.base_at(item.build.handed)
    report = run_gate(
        repo, Request(folder=item.started.folder, pinned_base=base, narrowed_to="suite"), watcher
    )
    of_tests = [found for found in report.findings if found.rule.startswith(("replay/", "criteria/"))]
    blocks = [found for found in of_tests if found.level == "block"]
    return _described(report, blocks), _described(
        report, [found for found in of_tests if found not in blocks]
    )


def _described(report: Report, findings: list[Finding]) -> str:
    return describe_findings(replace(report, findings=findings, checks=[])).strip()


def _put_back(paths: list[str]) -> str:
    return f"`dw restore {shlex.join(paths[:10])}` puts it back, and keeps a copy."
