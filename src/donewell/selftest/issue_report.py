"""Writes a report of a problem with Donewell: the person's four answers, and their set-up."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from donewell.flow.reported import TITLE, read_report
from donewell.project import store
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.secrets.personal import depersonalise
from donewell.project.terminal import legible
from donewell.selftest.issue_report_facts import set_up

MAX_ANSWER_CHARACTERS = 8_000  # all four together
_COLOUR = r"\x1b\[[\d;]{0,40}m"  # comes along with pasted output


class Question(NamedTuple):
    label: str
    text: str
    choices: str = ""


QUESTIONS = (
    Question("happened", "What happened?"),
    Question("expected", "What did you expect?"),
    Question("severity", "How severe is it?", "blocks me, slows me, or cosmetic"),
    Question("reproducible", "Can you reproduce it?", "always, sometimes, or seen once"),
)


class IssueReport(NamedTuple):
    path: Path
    text: str  # what the file holds, what is shown and what is sent


def answers_in(text: str) -> dict[str, str]:
    """Each follows its label, as in `Expected: …`. Text before any label is what happened."""
    labels = [question.label for question in QUESTIONS]
    answers: dict[str, list[str]] = {}
    label = labels[0]
    for line in re.sub(_COLOUR, "", text).splitlines():
        start, colon, rest = line.partition(":")
        if colon and (named := start.strip().lower()) in labels and named not in answers:
            label, line = named, rest
        if line.strip() or label in answers:
            answers.setdefault(label, []).append(line)
    return {label: "\n".join(lines).strip() for label, lines in answers.items()}


def write_report(folder: Path, answers: dict[str, str]) -> IssueReport:
    if sum(map(len, answers.values())) > MAX_ANSWER_CHARACTERS:
        raise DwError(
            f"the answers are over {MAX_ANSWER_CHARACTERS:,} characters. Keep the lines that show the fault."
        )
    sections = [f"## {each.text}\n\n{answers.get(each.label) or 'Not answered.'}" for each in QUESTIONS]
    sections += [f"## {title}\n\n{_fenced(text)}" for title, text in set_up(folder).items()]
    text = _fit_to_leave("\n\n".join([TITLE, *sections]) + "\n")
    # Outside the project, so that it is no part of a change.
    path = store.user_folder("data") / "reports" / f"{time.strftime('%Y-%m-%d')}-{digest(text)[:6]}.md"
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    path.write_bytes(text.encode())
    return IssueReport(path, text)


def reopen_report(path: Path) -> IssueReport:
    """The person may have edited it, so it is scrubbed again."""
    if not (written := read_report(str(path))):
        raise DwError(f"{path} is not a report. Write one with `dw report-issue`.")
    if (text := _fit_to_leave(written)) != written:
        path.write_bytes(text.encode())
    return IssueReport(path, text)


def _fit_to_leave(text: str) -> str:
    """With no control character in it, the preview cannot hide any of what is sent."""
    return legible(depersonalise(re.sub(_COLOUR, "", text.replace("\r\n", "\n"))))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip() or 'None.'}\n{fence}"
