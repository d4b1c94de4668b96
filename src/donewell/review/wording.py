"""Puts remarks into words, for a terminal or a conversation."""

from collections import Counter

from donewell.documents.text import shortened
from donewell.project.findings import counted
from donewell.project.terminal import printable
from donewell.review.remarks import Merged, Remark
from donewell.review.selection import Choice

_MOST_REMARKS = 12
_MOST_CHARACTERS = 450
_MOST_OF_A_BLOCKER = 1_200
_MOST_OF_AN_ECHO = 150
_MOST_STRAYS = 10


def describe_remarks(remarks: list[Remark]) -> str:
    """A line for each, and at most a dozen."""
    rows = [
        f"- {remark.severity} {remark.anchor} [{remark.id}] "
        + _with_its_remedy(remark.text, _MOST_OF_A_BLOCKER if remark.is_blocking else _MOST_CHARACTERS)
        + "".join(
            f" Also, from {who}: {_one_line(text, _MOST_OF_AN_ECHO)}" for text, who in _others(remark).items()
        )
        for remark in remarks[:_MOST_REMARKS]
    ]
    if rest := remarks[_MOST_REMARKS:]:
        rows.append(f"- and {len(rest)} more")
    return printable("\n".join(rows))


def describe_ledger(ledger: list[Choice]) -> str:
    """Every reviewer, selected or set aside, with the reason."""
    parts, running = [], {choice.name for choice in ledger if choice.selected}
    for title, selected in (("Selected", True), ("Set aside", False)):
        if rows := [_ledger_row(choice, running) for choice in ledger if choice.selected == selected]:
            parts.append("\n".join([f"## {title}", *rows]))
    return printable("\n\n".join(parts))


def describe_merged(merged: Merged) -> str:
    """The whole result, as Markdown that reads well unrendered."""
    sections: dict[str, list[str]] = {}
    for remark in merged.findings:
        sections.setdefault(remark.severity, []).append(in_full(remark))
    sections["Suppressed"] = [
        f"- `{remark.anchor}` {remark.severity} {_facts(remark)} {_one_line(remark.text)}"
        for remark in merged.suppressed
    ]
    sections["Dropped"] = [
        f"- {stray.vote.severity} ({stray.vote.reviewer}; {stray.fault}) {_one_line(stray.vote.text)}"
        for stray in merged.strays[:_MOST_STRAYS]
    ]
    sections["Looks Good"] = [f"- {_one_line(text)}" for text in merged.looks_good]
    parts = [f"## {title}\n" + "\n".join(rows) for title, rows in sections.items() if rows]
    return printable("\n\n".join([*parts, totals(merged)]))


def totals(merged: Merged) -> str:
    found = counted(len(merged.findings), "finding") if merged.findings else "No findings"
    blocking = f" ({len(merged.blocking)} blocking)" if merged.blocking else ""
    parts = [f"{found}{blocking} from {counted(len(merged.reviewers), 'reviewer')}"]
    if merged.suppressed:
        parts.append(f"{len(merged.suppressed)} suppressed for low confidence")
    if faults := Counter(stray.fault for stray in merged.strays):
        causes = ", ".join(f"{fault}: {number}" for fault, number in sorted(faults.items()))
        parts.append(f"{merged.dropped} dropped ({causes})")
    return "; ".join(parts) + "."


def _ledger_row(choice: Choice, running: set[str]) -> str:
    whose = "" if choice.source == "lens" else f" (your {choice.source})"
    overlaps = ", ".join(name for name in choice.overlaps if whose or name in running)
    return f"- {choice.name}{whose}: {choice.reason}{f'; overlaps {overlaps}' if overlaps else ''}"


def in_full(remark: Remark) -> str:
    rows = [f"- `{remark.anchor}` {_facts(remark)} {remark.text}"]
    rows += [f"- {reviewer}: {text}" for text, reviewer in _others(remark).items()]
    return "\n".join(rows).replace("\n", "\n  ")


def _others(remark: Remark) -> dict[str, str]:
    """What else was said of the same place, which may be another fault, and by whom."""
    return {vote.text: vote.reviewer for vote in remark.votes if vote.text != remark.text}


def _facts(remark: Remark) -> str:
    outside = "; outside the diff" if remark.off_diff else ""
    return f"[{remark.id}] (confidence {remark.confidence}; {', '.join(remark.reviewers)}{outside})"


def _with_its_remedy(text: str, most: int) -> str:
    """A finding ends in its fix, so it is the middle that gives way."""
    if len(line := " ".join(text.split())) <= most:
        return line
    end = line[-most // 3 :].partition(" ")[2]
    return f"{shortened(line, most - len(end) - 1)} {end}"


def _one_line(text: str, most: int = _MOST_CHARACTERS) -> str:
    return shortened(" ".join(text.split()), most)
