"""Each unit of a plan: a number of its own, exact paths, test scenarios and a command that proves it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from donewell.documents.checks.subject import Subject
from donewell.documents.model import Unit
from donewell.documents.reading import parse_document
from donewell.documents.text import without_code, words
from donewell.project.errors import DwError
from donewell.project.findings import Finding

_ALWAYS_PASSES = re.compile(r"true|:|exit 0|echo\b[^|&;<>`$]*|.*(\|\||;) ?(true|:|exit 0)")
_INEXACT = re.compile(r"[*?<>]|\.\.\.(?!\w)|…|^[/~]|^\.\./")
_EXPECTS_OUTPUT = r"` (returns|prints|outputs|shows)\b"
_VERIFY_REMEDY = "Write ``Verify: `command` ``, with a command that fails until the unit is done."


def check(subject: Subject) -> Iterator[Finding]:
    units = subject.document.live_units
    if not units:
        yield subject.block(
            "no-units", 1, "The plan has no units.", "Add one under a heading such as `### U1 — Title`."
        )
    for unit in units:
        if not unit.title:
            yield subject.block(
                "unit-title", unit.line, f"{unit.id} has no title.", f"Write `### {unit.id} — Title`."
            )
        yield from _verify(subject, unit)
        if subject.strict:
            yield from _details(subject, unit)
    yield from _stray_verifies(subject)
    yield from _revived_ids(subject)


def _verify(subject: Subject, unit: Unit) -> Iterator[Finding]:
    label = next((block for block in subject.section_at[unit.line].blocks if block.label == "verify"), None)
    if not label:
        yield subject.block("no-verify", unit.line, f"{unit.id} has no `Verify:`.", _VERIFY_REMEDY)
    elif not unit.verify and not subject.strict and re.match(r"none( \w+){2}", words(label.value)):
        message = f"{unit.id} declines a `Verify:`, so only its commit will show that it is done."
        yield subject.notice("no-verify", label.line, message, _VERIFY_REMEDY)
    elif not unit.verify:
        message = f"The `Verify:` of {unit.id} has no command in backticks."
        yield subject.block("no-verify", label.line, message, _VERIFY_REMEDY)
    elif _ALWAYS_PASSES.fullmatch(unit.verify):
        level = subject.block if subject.strict else subject.notice
        yield level("weak-verify", label.line, f"The `Verify:` of {unit.id} cannot fail.", _VERIFY_REMEDY)
    elif "` " in label.value and re.search(_EXPECTS_OUTPUT, without_code(label.value)):
        message = f"The `Verify:` of {unit.id} expects some output, but only its exit code counts."
        yield subject.notice("weak-verify", label.line, message, "Put the comparison into the command.")


def _stray_verifies(subject: Subject) -> Iterator[Finding]:
    """A mistyped heading hides its unit, and only the `Verify:` under it shows that one was meant."""
    plan = subject.document
    in_units = {line for unit in plan.units for line in range(unit.line, unit.end + 1)}
    report = subject.block if subject.strict else subject.notice
    for above, block in pairwise(plan.blocks):
        if block.label == "verify" and block.line not in in_units and above.label != "gate":
            message = "This `Verify:` belongs to no unit, so it would never run."
            yield report("stray-verify", block.line, message, "Write its heading as `### U1 — Title`.")


def _details(subject: Subject, unit: Unit) -> Iterator[Finding]:
    if not unit.files:
        remedy = "Add `Files:` with the path of each file to change or create, in backticks."
        yield subject.block("unit-files", unit.line, f"{unit.id} names no files.", remedy)
    for path in unit.files:
        if _INEXACT.search(path) and not path.startswith("[TODO"):
            message = f"{unit.id} names `{path}`, which is not an exact path."
            yield subject.block(
                "unit-files", unit.line, message, "Name each file from the repository's root."
            )
    if not subject.section_at[unit.line].labelled("scenarios"):
        remedy = "Add `Test scenarios:` and a list of what a test will observe."
        yield subject.block("unit-scenarios", unit.line, f"{unit.id} has no test scenarios.", remedy)


def _revived_ids(subject: Subject) -> Iterator[Finding]:
    """Commits name units by id, so an id that the committed plan struck cannot mean new work."""
    plan = subject.document
    committed = subject.repo.git_or_none("cat-file", "blob", f"HEAD:{plan.path}") if subject.repo else None
    if not committed or committed == plan.text.rstrip("\n"):
        return
    try:
        earlier = parse_document(plan.path, committed)
    except DwError:
        return  # what was committed is not this check's concern
    struck = {unit.id: words(unit.title) for unit in earlier.units if unit.struck}
    freed = struck.keys() - {unit.id for unit in plan.units if unit.struck}
    for unit in plan.live_units:
        if unit.id in freed and not struck[unit.id].startswith(words(unit.title)):
            message = f"{unit.id} was struck in the committed plan, and now names other work."
            remedy = "Keep the struck unit, and take the next free number."
            yield subject.block("reused-id", unit.line, message, remedy)
