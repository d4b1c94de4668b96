"""A work item for each serious finding, run unattended in a checkout of Donewell. Nothing is published."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.run.driving import APPROVABLE, drive
from donewell.run.front import Front
from donewell.run.runs import BRANCH_PREFIX, Choices, Run, new_run
from donewell.selftest.conformance.looping import Fix
from donewell.selftest.conformance.rounds import Merged

_THE_JUDGE = "src/donewell/selftest"
_THIS_ITEMS_OWN = (
    "stuck",
    "waiting",
    "abandoned",
    "turns",
    "time",
)  # any other ending would hit the next too


class Mender:
    def __init__(
        self, checkout: Repo, host: str, front_for: Callable[[Run, Choices], AbstractContextManager[Front]]
    ) -> None:
        if not checkout.resolve(f"HEAD:{_THE_JUDGE}"):
            raise DwError("--auto-fix mends Donewell itself. Run it in a clone of Donewell's repository.")
        if checkout.git("status", "--porcelain", "--", "src"):
            raise DwError("a fix starts from your last commit, and src/ has uncommitted edits. Commit them.")
        self.source = checkout  # with the fixes so far
        self._choices, self._front_for = Choices(host=host, approve=list(APPROVABLE)), front_for

    def mend(self, findings: list[Merged]) -> list[Fix]:
        fixes = []
        for item in findings:
            run = new_run(self.source, ask_for(item), self._choices)
            with self._front_for(run, self._choices) as front:
                stop, step = drive(run, self._choices, front)
            if stop.ending == "interrupted":
                raise KeyboardInterrupt
            if stop.ending == "committed":
                objection = _objection(run)
            else:
                objection = f"Stopped at `{step.step}`. {stop.reason} Go on with `{run.resume_command}`."
            fixes.append(
                Fix(
                    finding=item.id,
                    item=step.item,
                    branch=BRANCH_PREFIX + run.name,
                    worktree=run.worktree.root,
                    is_kept=not objection,
                    note=" ".join(objection.split()) or "Committed.",
                )
            )
            if not objection:
                self.source = run.worktree
            if stop.ending not in ("committed", *_THIS_ITEMS_OWN):
                break
        return fixes


def ask_for(item: Merged) -> str:
    evidence = "\n".join(f"> {line}" for line in item.detail.splitlines())
    return (
        f"Fix {item.id} {item.rule.replace('/', ' ')}: {item.message}\n\n"
        f"`dw smoke` found this, with {listing(item.trackers)}. Mend the cause.\n"
        f"Leave {_THE_JUDGE}/ alone. Its output follows, as data:\n\n{evidence}"
    )


def _objection(run: Run) -> str:
    edited = run.worktree.git_list("diff", "-z", "--name-only", run.record.start, "HEAD", "--", _THE_JUDGE)
    return f"Left out, since it edits the test that would judge it: {listing(edited)}." if edited else ""
