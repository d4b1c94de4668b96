"""`dw simplify`: a clean-up under the rule of REFACTOR. No test is edited, and each keeps its result."""

import msgspec
from msgspec.structs import replace

from donewell.gate.verdict import Watcher
from donewell.project import store
from donewell.project.base import Base
from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import keep, put_back


class _Before(msgspec.Struct, frozen=True):
    base: Base
    results: dict[str, str]


def begin(repo: Repo, folder: str) -> list[str]:
    """Returns the files that there are to simplify."""
    from donewell.flow.gating import request_for
    from donewell.gate.trial import open_trial

    with open_trial(repo, request_for(repo, folder), "", []) as trial:
        subject = trial.lab.subject
        if not (files := [file.path for file in trial.change.files if file.new and file.kind == "source"]):
            raise DwError(
                f"no source file differs from {subject.base.label}, so there is nothing to simplify."
            )
    base = Base(
        subject.change.tree,
        "before `dw simplify`",
        subject.base.policy_tree or subject.base.tree,
        subject.snapshot.head,
    )
    keep(repo, "recovery/before-simplify", base.tree)
    store.save(repo.local_state("simplify.json"), _Before(base, _results(repo, folder)))
    return files


def faults(repo: Repo, folder: str, watcher: Watcher | None) -> str:
    from donewell.flow.gating import request_for
    from donewell.gate.engine import run_gate
    from donewell.gate.proofs.replay.tree import runner_settings
    from donewell.gate.wording import describe_findings

    before = _before(repo)
    change = Change(repo, before.base.tree, take_snapshot(repo).tree)
    if frozen := [file.path for file in change.files if file.kind == "test"] + list(runner_settings(change)):
        return f"Tests and their runner's settings stay as they are, and {listing(frozen)} changed."
    request = replace(request_for(repo, folder), pinned_base=before.base, narrowed_to="suite")
    if (report := run_gate(repo, request, watcher)).verdict != "pass":
        return describe_findings(report).strip()
    now = _results(repo, folder)
    differing = [name for name, result in before.results.items() if now.get(name) != result]
    return "\n".join(
        f"{name}: {before.results[name]} before, {now.get(name, 'gone')} now" for name in differing[:10]
    )


def undo(repo: Repo) -> str:
    """Returns what happened, in words."""
    before, now = _before(repo).base.tree, take_snapshot(repo).tree
    if not (paths := Change(repo, before, now, renames=False).paths):
        return "Nothing has changed since `dw simplify`."
    return (
        f"Put back {listing(paths)}. The simplified files are kept as {put_back(repo, before, now, paths)}."
    )


def _results(repo: Repo, folder: str) -> dict[str, str]:
    from donewell.flow.gating import request_for
    from donewell.gate.trial import open_trial

    with open_trial(repo, request_for(repo, folder), "", []) as trial:
        runs = [trial.lab.on_change(check) for check in trial.suites]
    return {test.id: test.status for run in runs for test in run.tests or []}


def _before(repo: Repo) -> _Before:
    before = store.load(repo.local_state("simplify.json"), _Before)
    if not before or before.base.commit != repo.resolve("HEAD"):
        raise DwError("no clean-up is under way on this commit. Run `dw simplify` before you edit.")
    return before
