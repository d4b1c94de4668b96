"""Source can switch tests off without touching them: it raises the runner's skip, or ends the process."""

import re

from donewell.gate.proofs.case import Case
from donewell.project.change import ChangedFile, lines_of
from donewell.project.findings import Finding, finding, listing
from donewell.project.secrets import scrub

# Only these are worth a run of the base. Whether they did any harm is for that run to show.
_MAY_CUT_SHORT = re.compile(r"SkipTest|pytest\.(skip|xfail|exit|importorskip)|process\.exit\(0?\)|os\._exit")


def tests_cut_short(case: Case) -> list[Finding]:
    culprit = next(filter(_may_cut_short, case.change.files), None)
    if not culprit:
        return []
    changed, lost = set(case.change.paths), []
    for suite in case.suites:
        ran = {(test.path, *test.titles) for test in suite.green.executed}
        before = case.lab.on_base(suite.check).executed if suite.green.ending == "exited" else []
        lost += [
            test.id for test in before if test.path not in changed and (test.path, *test.titles) not in ran
        ]
    if not lost:
        return []
    message = scrub(f"The source now keeps tests from running that nobody edited: {listing(lost, 3)}.")
    remedy = "Let the code return or raise an ordinary error, so that its tests run to their end."
    return [finding("replay/cut-short", "block", message, remedy, path=culprit.path)]


def _may_cut_short(file: ChangedFile) -> bool:
    lines = lines_of(file.new_text) if file.kind == "source" else []
    return bool(lines) and any(_MAY_CUT_SHORT.search(lines[number - 1]) for number in file.added_lines)
