"""Runs new tests without what keeps them from failing. One that then shows a fault of the change blocks."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from donewell.gate.outcome import Outcome, Selection, TestResult
from donewell.gate.proofs.case import Suite
from donewell.gate.proofs.replay.side import Results
from donewell.gate.proofs.written import Written
from donewell.gate.syntax import nodes
from donewell.gate.syntax.assertions import Relation
from donewell.gate.syntax.guards import Guard, guard_of
from donewell.gate.syntax.model import Test, excerpt
from donewell.gate.syntax.switches import Edit, letting_errors_out, switches_of, switching_on
from donewell.gate.syntax.values import tables_of
from donewell.project.findings import Finding, finding
from donewell.project.trees import edit_tree

_MOST_SECONDS = 30
# Such a test may be off because running it costs money or does harm, so it stays off.
_REACHES_OUT = re.compile(
    r"(?i)network|internet|online|\blive\b|\breal\b|production|staging|credential|api.?key|manual"
    r"|by hand|hardware|gpu|docker|database|server|destr|danger|wipe|money|integration|e2e|browser"
    r"|playwright|cypress|bench|test-d\b"
)
_SAYS_NOTHING = re.compile(
    r"(?i)not.?implemented|ENOENT|FileNotFound|Connection|ECONN|ENOTFOUND|OSError|Crash"
    r"|ModuleNotFound|PermissionError|not (installed|available)|unavailable"
)
_SLIP = re.compile(r"(Name|UnboundLocal|Reference)Error|AttributeError: '(?!NoneType)|is not defined")
_ADDRESS = re.compile(r"0x[0-9a-f]+|/\S+")

OnOldSource = Callable[[dict[str, str | None], Selection | None], Outcome]


def hidden_faults(written: Written, suite: Suite, on_old_source: OnOldSource) -> Iterator[Finding]:
    tests = [test for test in written.tests if test.file.language not in ("go", "rust")]
    green = Results(suite.green)
    yield from (_uncollected(test) for test in tests if _is_uncollected(test, written, green))
    collected = [test for test in tests if green.of(test)]
    switched = {test: edits for test in collected if (edits := _switching_on(test, written))}
    lenient = {
        test: edits
        for test in collected
        if not test.skip and any(made.relation is Relation.RAISES for made in test.assertions)
        if (edits := list(letting_errors_out(test, written.edits.new_functions)))
    }
    if not switched and not lenient:
        return
    lab, change = written.case.lab, written.case.change
    files = _edited(lenient | switched)
    selection = Selection(list(files))
    tree = edit_tree(lab.repo, change.tree, files)
    now = Results(lab.on_tree(suite.check, tree, selection, seconds=_MOST_SECONDS + suite.green.seconds))
    for test in lenient.keys() - switched.keys():
        if slip := next((result for result in now.of(test) if _SLIP.search(result.error)), None):
            message = f"the test `{test.name}` accepts any error, and gets `{excerpt(slip.error)}`"
            yield _found(
                "any-error", test, message, "Fix the code, and name the error that the test expects."
            )
    failing = {test: failed for test in switched for failed in now.of(test) if _is_a_fault(failed)}
    before = on_old_source(files, selection) if failing else None
    for test, failed in failing.items():
        if before and _is_new_fault(test, failed, before, written):
            message = f"the new test `{test.name}` is switched off, and fails on this change"
            remedy = "Fix the code so that the test passes, and let the test run."
            yield _found("switched-off", test, f"{message}: `{excerpt(failed.error)}`", remedy)


def _switching_on(test: Test, written: Written) -> list[Edit]:
    """Replay judges an old test that is switched off, so of those only the rows count."""
    switches = [
        switch
        for switch in switches_of(test, written.edits.written_functions)
        if switch != test.skip or written.is_fresh(test)
        if written.is_added(test, switch) and not _REACHES_OUT.search(" ".join(nodes.literals_in(switch)))
    ]
    if test.skip in switches and _REACHES_OUT.search(test.name.replace("_", " ")):
        is_run_anyway = re.search(r"xfail|expectedFailure|\.fail", nodes.text(test.skip))
        switches = switches if is_run_anyway else []
    return [edit for switch in switches for edit in switching_on(switch, test)]


def _edited(edits: dict[Test, list[Edit]]) -> dict[str, str | None]:
    by_file = defaultdict(set)
    for test, own in edits.items():
        by_file[test.file].update(own)
    return {file.path: nodes.splice(file.source, found) for file, found in by_file.items()}


def _is_a_fault(result: TestResult) -> bool:
    """A test of what is yet to be written, or of what this machine lacks, shows none."""
    return result.status == "failed" and not result.lacks_a_name and not _SAYS_NOTHING.search(result.error)


def _is_new_fault(test: Test, failed: TestResult, before: Outcome, written: Written) -> bool:
    """A test that fails on the old source in just the same way records an old bug."""
    old = before.by_id.get(failed.id)
    if not old or old.lacks_a_name:
        return bool(old) or not written.edits.new_functions.isdisjoint(test.names)
    return _ADDRESS.sub("", old.error) != _ADDRESS.sub("", failed.error)


def _is_uncollected(test: Test, written: Written, green: Results) -> bool:
    """Whether the runner passes over a test of new code, although it runs the tests beside it."""
    if green.executed(test) or test.skip or not test.assertions or not written.is_fresh(test):
        return False
    if written.edits.written_functions.isdisjoint(test.called) or _REACHES_OUT.search(test.file.path):
        return False
    is_dead = guard_of(test.node, test.file.root) is Guard.UNREACHED
    if is_dead or any(nodes.text(table) in ("[]", "()") for table in tables_of(test)):
        return True
    is_chosen_by_settings = any("mark" in nodes.text(mark) for mark in test.marks)
    is_for_others = nodes.enclosing(test.node, nodes.BRANCHES) or _has_heirs(test)
    if green.of(test) or is_chosen_by_settings or is_for_others or test.file.language != "python":
        return False
    folder = posixpath.dirname(test.file.path)
    beside = any(posixpath.dirname(result.path or "") == folder for result in green.outcome.executed)
    return beside and not any(test.name in result.id for result in green.outcome.tests or [])


def _has_heirs(test: Test) -> bool:
    return any(re.search(r"Mixin|Base|Abstract|Contract", name) for name in test.scope)


def _uncollected(test: Test) -> Finding:
    remedy = "Name and place it like the tests that run, give it rows, and fix the code if it then fails."
    return _found("uncollected", test, f"the runner never runs the new test `{test.name}`", remedy)


def _found(rule: str, test: Test, message: str, remedy: str) -> Finding:
    about = repr(test.tokens)
    return finding(f"red/{rule}", "block", message, remedy, path=test.file.path, line=test.line, about=about)
