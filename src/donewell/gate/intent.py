"""What a change is said to be, from Conventional Commit subjects. A fix or a feature needs a red test."""

import re
from typing import Literal

Intent = Literal["behaviour", "other", "unknown"]  # `behaviour`: a fix or a feature

TYPES = ("feat", "fix", "refactor", "perf", "docs", "test", "build", "ci", "style", "chore", "revert")
SUBJECT = re.compile(rf"({'|'.join(TYPES)})(\([^()\s][^()]*\))?!?: \S")


def intent_of(subjects: list[str]) -> Intent:
    types = [found[1] if (found := SUBJECT.match(subject)) else None for subject in subjects]
    if "feat" in types or "fix" in types:
        return "behaviour"
    return "other" if types and all(types) else "unknown"
