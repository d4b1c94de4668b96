"""What a person is asked at each of their steps."""

import os

from donewell.flow.answers import OPTIONS
from donewell.flow.events import Drafted, Gated
from donewell.flow.item import Item
from donewell.project.dialog import NOT_YET, Dialog
from donewell.project.findings import counted, listing


def dialog_for(step: str, item: Item) -> Dialog | None:
    if step in ("go", "unverified") and item.gated:
        return _go(item, item.gated)
    if step == "design" and item.draft:
        return _design(item.draft)
    if step == "approval" and item.draft:
        what = (
            "the spec and the plan" if item.stage == "plan" and "spec" in item.stages else f"the {item.stage}"
        )
        place = (
            list(item.draft.documents)[-1]
            if item.stage == "plan"
            else os.path.dirname(next(iter(item.draft.documents)))
        )
        return Dialog(f"Approve {what} in {place}? [dw approve {item.draft.code}]", ["Approve", NOT_YET], "")
    if step in ("question", "stuck"):
        return _question(item)
    return None


def consents_needed(gated: Gated) -> list[str]:
    """A plain go never covers these. Each is the flag that does."""
    return [
        *(["--unverified"] if gated.verdict == "incomplete" else []),
        *(["--unreviewed"] if gated.is_unreviewed else []),
        *(["--include-mine"] if gated.persons_files else []),
    ]


def _question(item: Item) -> Dialog:
    stuck = f"My work was refused {counted(item.failed_attempts, 'time')}. How should I go on?"
    tag = f"[dw answer {item.id.partition('-')[0]}.{len(item.dialogue) + 1}]"
    question = f"{' '.join((item.asked.text if item.asked else stuck).split())} {tag}"
    options = OPTIONS[item.asked.topic] if item.asked else []
    return Dialog(question, [*options, NOT_YET], "N") if options else Dialog(question, [], "answer TEXT")


def _design(draft: Drafted) -> Dialog:
    options = [f"A{number}: {title}"[:80] for number, title in enumerate(draft.approaches, 1)]
    question = (
        "Which approach? Picking one approves the design" if options[1:] else "Go on with this approach"
    )
    tag = f"[dw design {draft.code}]"
    return Dialog(
        f"{question} in {next(iter(draft.documents))}. {tag}", [*options, NOT_YET], "N" if options[1:] else ""
    )


def _go(item: Item, gated: Gated) -> Dialog:
    subject = gated.message.partition("\n")[0]
    label, what = "Commit", f"'{subject}' on the current branch"
    if item.build and not item.build.withheld:  # its units are committed already
        label, what = "Accept", f"the work on {item.build.planned.branch}"
    question = f"{label} {what} ({counted(len(gated.files), 'file')})"
    if gated.verdict == "incomplete":
        question, label = (
            f"{question} without a result from {listing(gated.unchecked)}",
            f"{label} unverified",
        )
    if gated.is_unreviewed:
        question, label = f"{question}, whose last edits no reviewer has read", f"{label} unreviewed"
    if gated.persons_files:
        question += f", together with your own uncommitted edits in {listing(gated.persons_files, 10)}"
        label += " with my edits"
    tag, consents = f"[dw go {item.go_code}]", " ".join(consents_needed(gated))
    if not item.preview or not item.preview.proposal:
        return Dialog(f"{question}? {tag}", [label, NOT_YET], consents)
    question = f"{question}? Publishing would also {item.preview.act}. {tag}"
    return Dialog(question, [label, f"{label} and publish", NOT_YET], f"N {consents}".strip())
