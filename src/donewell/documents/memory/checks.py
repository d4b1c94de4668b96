"""What `dw check` asks of a learning: it can be found, it cites what exists, and it is new."""

from collections.abc import Iterator

from donewell.documents.checks.subject import Subject
from donewell.documents.memory.duplicates import near_duplicates
from donewell.documents.memory.learning import learning_in, listed
from donewell.documents.memory.staleness import gone_among
from donewell.project.findings import Finding, Level

_FIELDS = {
    "category": "the name of its folder",
    "tags": "a few words to find it by",
    "module": "the folder or component where the cause lay",
    "symptom": "what one sees first, with the exact error",
}
_SECTIONS = {"Problem": "what went wrong", "Cause": "why it did", "Solution": "what fixed it"}


def check(subject: Subject) -> Iterator[Finding]:
    document = subject.document
    level: Level = "block" if subject.strict else "notice"  # a person's own note is welcome as it is
    for field, holding in _FIELDS.items():
        if not listed(document, field, *(["symptoms"] if field == "symptom" else [])):
            message = f"The front matter has no `{field}`."
            yield subject.report(level, "missing-field", 1, message, f"Add `{field}:` with {holding}.")
    if subject.strict:
        for title, holding in _SECTIONS.items():
            yield from subject.require(title, holding, f"Root {title}")
    if subject.repo:
        if (line := document.front_lines.get("files")) and "[TODO:" not in document.field("files"):
            for name in sorted(gone_among(subject.repo, set(learning_in(document).rests_on))):
                remedy = "Give paths from the repository's root, as they are now."
                yield subject.report(level, "missing-file", line, f"`{name}` does not exist.", remedy)
        for other in near_duplicates(subject.repo, document)[:3]:
            remedy = (
                f"Read it. If the cause is the same, run `dw learn {document.path} --update {other}`. "
                f"If it is not, add `distinct_from: [{other}]` to this front matter."
            )
            yield subject.report(level, "near-duplicate", 1, f"{other} says much the same.", remedy)
