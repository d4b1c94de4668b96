"""Reads a tier from a change: its size, its kinds of file, its new surface and its risks."""

import posixpath
import re
from collections.abc import Iterator

from donewell.gate.syntax import inline_test_lines
from donewell.gate.tiers import Signal
from donewell.gate.tiers.edits import Edit, edits_in, is_inert
from donewell.gate.tiers.risks import ARCHITECTURE, MIGRATIONS, NEW_DEPENDENCIES, RELEASE
from donewell.gate.tiers.surface import new_surface
from donewell.gate.tiers.triggers import triggers_in
from donewell.project.change import Change, ChangedFile
from donewell.project.findings import counted, listing
from donewell.project.manifests import is_manifest, version_in

FEATURE_LINES_ADDED = 100
FEATURE_LINES_REMOVED = 300
FEATURE_FILES = 8
FEATURE_FILES_LINES = 40  # below this, a change to many files is a rename or the like
ARCHITECTURE_FILES_MOVED = 10

_VERSION_FILE = re.compile(r"(^|/)(VERSION|version\.txt)$")
_VERSION_VARIABLE = re.compile(r"""__version__(?:: str)? = ['"]([^'"]+)""")


def signals_in_change(change: Change) -> Iterator[Signal]:
    if not (edits := edits_in(change)):
        yield Signal(0, _why_nothing_changes(change))
        return
    yield Signal(1, f"a local change to {listing([edit.file.path for edit in edits], 3)}")
    yield from triggers_in(edits)
    if any(map(is_manifest, change.paths)):
        yield from _new_dependencies(change)
    for edit in edits:
        if version := _released_version(edit):
            yield RELEASE.signal(f"of version {version} in {edit.file.path}")
        if edit.file.path.endswith(".prisma") and (edit.added or edit.removed):
            yield MIGRATIONS.signal(f"in {edit.file.path}")
    yield from new_surface(edits)
    yield from _size([edit for edit in edits if edit.is_source])


def _new_dependencies(change: Change) -> Iterator[Signal]:
    from donewell.gate.dependencies import new_dependencies
    from donewell.project.policy import Policy

    if dependencies := new_dependencies(change, Policy({})):
        names = listing([dependency.name for dependency in dependencies], 3)
        yield NEW_DEPENDENCIES.signal(f"in {dependencies[0].path}: {names}")


def _why_nothing_changes(change: Change) -> str:
    subjects = sorted({_inert_subject(file) for file in change.files})
    return f"only {', '.join(subjects)} changed" if subjects else "nothing changed"


def _inert_subject(file: ChangedFile) -> str:
    if file.kind == "test":
        return "tests"
    if is_inert(file.path):
        return "Donewell's config" if ".dev-workflows" in file.path else "docs"
    has_tests = file.added_lines & inline_test_lines(file.language, file.new_text)
    return "tests" if has_tests else "comments or formatting"


def _size(sources: list[Edit]) -> Iterator[Signal]:
    added, removed = sum(len(edit.added) for edit in sources), sum(len(edit.removed) for edit in sources)
    written = [edit for edit in sources if edit.added or edit.removed]
    moved = [
        edit
        for edit in sources
        if edit.file.old and posixpath.dirname(edit.file.old.path) != posixpath.dirname(edit.file.path)
    ]
    if len(moved) >= ARCHITECTURE_FILES_MOVED:
        yield ARCHITECTURE.signal(f"changes: {len(moved)} source files move to other folders")
    if added > FEATURE_LINES_ADDED:
        yield Signal(2, f"{counted(added, 'line')} of code written")
    if removed > FEATURE_LINES_REMOVED:
        yield Signal(2, f"{counted(removed, 'line')} of code removed")
    if len(written) >= FEATURE_FILES and added + removed >= FEATURE_FILES_LINES:
        yield Signal(2, f"code changed in {counted(len(written), 'file')}")


def _released_version(edit: Edit) -> str | None:
    """The project's own new version, unless it only opens the next round of development."""
    file = edit.file
    old, new = (_own_version(file.path, text) for text in (file.old_text, file.new_text))
    return new if old and new and old != new and not re.search(r"(?i)dev|snapshot", new) else None


def _own_version(path: str, text: str) -> str | None:
    if is_manifest(path):
        return version_in(path, text)
    if _VERSION_FILE.search(path):
        return text.strip()[:40]
    match = _VERSION_VARIABLE.search(text) if path.endswith(".py") else None
    return match[1] if match else None
