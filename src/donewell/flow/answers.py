"""The answers that the engine acts on, by the topic of the question. Any other is passed on as it is."""

import re

from donewell.flow.events import Topic

ACCEPT = "Accept the deviation"
KEEP_TO_PLAN = "Keep to the plan"
MINE = "That is my own edit"
UNDO = "Undo it"
REWRITE = "Have the tests rewritten"
KEEP_TESTS = "Keep the tests"
GO_ON = "Go on without it"
TRY_AGAIN = "Try once more"
ACCEPT_FINDINGS = "Accept the findings"
FIX_FINDINGS = "Have them fixed"
RUN_REVIEWERS = "Run these reviewers"
SKIP_REVIEWERS = "Skip the review"

OPTIONS: dict[Topic, list[str]] = {
    "open": [],
    "deviation": [ACCEPT, KEEP_TO_PLAN],
    "paths": [ACCEPT, MINE, UNDO],
    "whose": [MINE, UNDO],
    "tests": [REWRITE, KEEP_TESTS],
    "loop": [TRY_AGAIN, GO_ON],
    "findings": [FIX_FINDINGS, ACCEPT_FINDINGS],
    "reviewers": [RUN_REVIEWERS, SKIP_REVIEWERS],
}
_DEVIATION = re.compile(r"\bexpected\W{0,3}:(.+?)\bfound\W{0,3}:(.+?)\bwhy\b[^:]{0,20}:(.+)", re.I | re.S)


def topic_of(question: str, step: str) -> Topic:
    if step == "fix":
        return "findings"
    if step in ("red", "green", "refactor", "unit", "save") and _DEVIATION.search(question):
        return "deviation"
    return (
        "tests" if step in ("green", "refactor", "repair") and re.search(r"(?i)\btest", question) else "open"
    )


def deviation_in(question: str, answer: str) -> str | None:
    """The text of the trailer. An answer in the person's own words may set terms, so it is kept too."""
    found = _DEVIATION.search(question)
    if not found or answer == KEEP_TO_PLAN or re.match(r"(?i)\W*(no|don'?t|do not|keep)\b", answer):
        return None
    expected, actual, why = (part.strip(" \n*_-/|;.") for part in found.groups())
    terms = "" if answer == ACCEPT else f" The person said: {answer}"
    return " ".join(f"Expected: {expected}. Found: {actual}. Why: {why}.{terms}".split())
