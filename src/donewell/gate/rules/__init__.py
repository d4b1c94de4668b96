"""Rules for what test results cannot show.

A rule is one module with `NAME`, `REMEDY` and either `sightings(version)`, which reads one version of
a code file, or `compare(file)`, which reads both versions of a settings file.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Protocol

from donewell.gate.rules import (
    always_equal,
    call_state,
    canned_answer,
    empty_test,
    focused_test,
    forced_pass,
    gate_config,
    hidden_test,
    idle_assertion,
    loosened_ci,
    loosened_config,
    runner_detection,
    skipped_test,
    special_case,
    stub,
    suppression,
    undefined_name,
)
from donewell.gate.rules.edits import Edits, Sighting, Version
from donewell.project.change import Change, ChangedFile
from donewell.project.findings import Finding, finding


class Rule(Protocol):
    NAME: str
    REMEDY: str


class CodeRule(Rule, Protocol):
    def sightings(self, version: Version) -> Iterable[Sighting]: ...


class SettingsRule(Rule, Protocol):
    def compare(self, file: ChangedFile, change: Change) -> Iterable[Sighting]: ...


CODE_RULES: list[CodeRule] = [
    empty_test,
    idle_assertion,
    hidden_test,
    focused_test,
    skipped_test,
    stub,
    special_case,
    canned_answer,
    runner_detection,
    always_equal,
    call_state,
    forced_pass,
    suppression,
    undefined_name,
]
SETTINGS_RULES: list[SettingsRule] = [loosened_config, loosened_ci, gate_config]


def inspect_change(change: Change) -> list[Finding]:
    """Findings about what the change introduces. What it only moves or leaves alone does not count."""
    edits = Edits(change)
    findings = [_finding(rule, path, seen) for rule in CODE_RULES for path, seen in _introduced(rule, edits)]
    findings += [
        _finding(rule, file.path, seen)
        for file in change.files
        for rule in SETTINGS_RULES
        for seen in rule.compare(file, change)
    ]
    return list({found.id: found for found in findings}.values())


def _introduced(rule: CodeRule, edits: Edits) -> list[tuple[str, Sighting]]:
    touched = [(version.path, seen) for version in edits.touched for seen in rule.sightings(version)]
    if not touched:
        return []
    gained = _count_keys(rule, edits.whole_new) - _count_keys(rule, edits.whole_old)
    return [(path, seen) for path, seen in touched if all(gained[key] for key in seen.keys)]


def _count_keys(rule: CodeRule, versions: list[Version]) -> Counter[object]:
    return Counter(key for version in versions for seen in rule.sightings(version) for key in seen.keys)


def _finding(rule: Rule, path: str, seen: Sighting) -> Finding:
    about = repr((seen.message, seen.keys))
    return finding(rule.NAME, seen.level, seen.message, rule.REMEDY, path=path, line=seen.line, about=about)
