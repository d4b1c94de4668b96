"""What the commits of a branch say: their types, their deviations, and the title that follows."""

import re
from collections import Counter
from typing import NamedTuple

from donewell.gate.intent import TYPES
from donewell.project.repo import Repo
from donewell.ship.markdown import one_line

LONGEST_TITLE = 72
_WEIGHTIEST_FIRST = list(dict.fromkeys(["feat", "fix", "perf", "refactor", "revert", *TYPES]))
_SUBJECT = re.compile(rf"({'|'.join(TYPES)})(?:\(([^()]*)\))?(!?): *(.*)", re.IGNORECASE)
_UNITS = r"U\d+(?:(?:, ?| ?[-+&/] ?| and )U\d+)*"
_UNIT_TAG = re.compile(rf"^{_UNITS}\b(?: ?[:.\u2014\u2013-] | |$)| ?[(\[]{_UNITS}[)\]]")
_DEVIATION = re.compile(r"Deviation \((U\d+)\): +(\S.*)")
_NEAR_MISS = re.compile(r"[\s*_>-]*deviations?[\s*_]*(?:[:(\[\u2014]|- |(?:in |from )?U\d)", re.IGNORECASE)
_BREAKING = re.compile(r"BREAKING[ -]CHANGE: +(\S.*)")
_STARTS_AN_ENTRY = re.compile(r"[\w-]+: |BREAKING CHANGE|\s*[-*#] ")
_AFTER_THE_PROSE = re.compile(
    r"^(?:## |\*\*Risk:|(?:Closes|Plan:) \S+$|Deviation \(|BREAKING|\w+(?:-\w+)+: )|\b(?:Gate|Ticket): ",
    re.MULTILINE,
)


class Commit(NamedTuple):
    id: str  # empty for one that is still to be made
    subject: str
    body: str = ""


class Subject(NamedTuple):
    type: str  # empty when the subject is not a Conventional Commit's
    scope: str
    is_breaking: bool
    summary: str  # without unit ids


class Deviation(NamedTuple):
    unit: str
    text: str


def commits_since(repo: Repo, base: str | None, head: str | None) -> list[Commit]:
    """The oldest first."""
    if not head or head == base:
        return []
    options = ["--no-merges", "--reverse", "--no-show-signature", "--encoding=UTF-8", "--format=%h%n%s%n%b"]
    records = repo.git_list("log", "-z", *options, head, *([f"^{base}"] if base else []), "--")
    return [Commit(*record.split("\n", 2)) for record in records]


def parse_subject(subject: str) -> Subject:
    found = _SUBJECT.match(subject)
    kind, scope, bang, summary = found.groups("") if found else ("", "", "", subject)
    scope = "" if re.fullmatch(_UNITS, scope) else scope.strip()
    return Subject(kind.lower(), scope, bool(bang), _UNIT_TAG.sub("", summary).strip().removesuffix("."))


def title_of(commits: list[Commit], overall: str, fallback: Subject, written: str = "") -> str:
    """The weightiest type wins. `overall` sums up several commits; `fallback` supplies what they lack.

    A subject that was `written` for the whole request has the last word on the scope and the summary.
    """
    subjects = [parse_subject(commit.subject) for commit in commits if not _is_amendment(commit)]
    types = {subject.type for subject in subjects}
    kind = next((name for name in _WEIGHTIEST_FIRST if name in types), "")
    main = [subject for subject in subjects if subject.type == kind] or [fallback]
    voters = [parse_subject(written)] if written else main
    scope, votes = Counter(subject.scope for subject in voters).most_common(1)[0]
    scope = f"({one_line(scope, 30)})" if scope and 2 * votes > len(voters) else ""
    summary = parse_subject(written or overall).summary if written or main[1:] else ""
    summary = one_line(summary or main[0].summary or fallback.summary)
    if summary[1:2].islower() and not re.match(r"\w+[A-Z]", summary):
        summary = summary[0].lower() + summary[1:]
    bang = "!" if breaking_changes(commits) else ""
    return one_line(f"{kind or fallback.type}{scope}{bang}: {summary}", LONGEST_TITLE)


def deviations_in(commits: list[Commit]) -> list[Deviation]:
    found: dict[str, list[str]] = {}
    for commit in commits:
        for entry in filter(None, map(_DEVIATION.match, _entries(commit.body))):
            found.setdefault(" ".join(entry[2].split()), []).append(entry[1])
    return [Deviation(", ".join(dict.fromkeys(units)), text) for text, units in found.items()]


def near_misses(commits: list[Commit]) -> list[str]:
    return [
        f"Commit {commit.id or 'to be made'} has a line that is nearly a deviation, and is left out: "
        f'"{one_line(entry, 100)}". The form is `Deviation (U1): text`, at the start of a line.'
        for commit in commits
        for entry in _entries(commit.body)
        if _NEAR_MISS.match(entry) and not _DEVIATION.match(entry)
    ]


def breaking_changes(commits: list[Commit]) -> list[str]:
    said = []
    for commit in commits:
        notes = [found[1] for found in map(_BREAKING.match, _entries(commit.body)) if found]
        subject = parse_subject(commit.subject)
        said += notes or ([subject.summary] if subject.is_breaking else [])
    return list(dict.fromkeys(said))


def reason_in(commit: Commit) -> str:
    """The prose of a commit's body: what comes before its sections and trailers."""
    end = _AFTER_THE_PROSE.search(commit.body)
    return commit.body[: end.start() if end else None].strip()


def _is_amendment(commit: Commit) -> bool:
    return commit.subject.startswith(("fixup! ", "squash! ", "amend! "))


def _entries(body: str) -> list[str]:
    """The body's paragraphs and trailers, each with its wrapped lines joined."""
    entries: list[list[str]] = [[]]
    for line in body.splitlines():
        if not line.strip() or _STARTS_AN_ENTRY.match(line) or _NEAR_MISS.match(line):
            entries.append([])
        if line.strip():
            entries[-1].append(line)
    return [" ".join(lines) for lines in entries if lines]
