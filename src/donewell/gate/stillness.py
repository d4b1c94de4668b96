"""Checks that the working tree stood still while the checks ran in it."""

from donewell.gate.subject import Subject
from donewell.gate.verdict import gap
from donewell.project.change import Change
from donewell.project.findings import Finding, finding, listing
from donewell.project.snapshot import take_snapshot


def disturbances(subject: Subject) -> list[Finding]:
    """Nothing is undone, because a check's write cannot be told from the person's own edit."""
    if not subject.is_working_tree:
        return []
    now = take_snapshot(subject.repo)
    if now.identity == subject.identity:
        return []
    files = Change(subject.repo, subject.change.tree, now.tree, renames=False).files
    names = listing([file.path for file in files] or list(now.dirty_submodules))
    if files and not any(file.old for file in files):
        message = f"{names} appeared while the checks ran, so the verdict does not cover it"
        return [finding("tree/appeared", "notice", message, "If a check writes it, add it to .gitignore.")]
    from donewell.project.trees import keep

    ref = keep(subject.repo, "recovery/before-checks", subject.change.tree)
    remedy = (
        "Run the gate again when nothing is editing. If a check writes there, make it read-only or ignore "
        f"the file. `git restore --source={ref} -- FILE` brings back the earlier content."
    )
    return [gap("tree-changed", "gate", f"{names} changed while the checks ran", remedy)]
