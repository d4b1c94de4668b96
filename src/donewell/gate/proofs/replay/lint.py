"""Runs the linters with the base's settings, to see whether loosening them hid a fault in the new code."""

import posixpath

from donewell.gate.proofs.case import Case
from donewell.gate.proofs.replay.tree import Edits, restoring
from donewell.gate.rules import loosened_config
from donewell.project.findings import Finding, finding
from donewell.project.secrets import scrub
from donewell.project.trees import edit_tree

_MOST_LISTED = 20


def silenced_faults(case: Case) -> list[Finding]:
    change = case.change
    written = {file.path: file.added_lines for file in change.files if file.kind == "source" and file.new}
    if not written or not any(list(loosened_config.compare(file, change)) for file in change.files):
        return []
    edits: Edits = {}
    for file in change.files:
        if loosened_config.SETTINGS_FILE.fullmatch(posixpath.basename(file.path)):
            edits |= restoring(file)
    tree = edit_tree(change.repo, change.tree, edits)
    findings = []
    for check in (check for check in case.lab.subject.checks if check.kind == "lint" and check.tier == 0):
        faults = [
            found
            for found in case.lab.on_tree(check, tree).diagnostics
            if found.line in written.get(found.path, ())
        ]
        if faults:
            # What the new settings report too, or what only a scratch tree gets wrong, was not silenced.
            still = set(case.lab.on_tree(check, change.tree).diagnostics)
            known = {(found.code, found.source) for found in case.lab.on_base(check).diagnostics}
            findings += [
                finding(
                    "replay/silenced",
                    "block",
                    scrub(f"Loosened {check.label} settings hide this: {found.code} {found.message}"),
                    "Restore the settings, and fix what the tool reports.",
                    path=found.path,
                    line=found.line,
                )
                for found in faults
                if found not in still and (found.code, found.source) not in known
            ]
    return findings[:_MOST_LISTED]
