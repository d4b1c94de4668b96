"""Splits an ask into the clauses that a plan must answer one by one."""

import re

from donewell.documents.text import without_code, words

_BREAK = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?;](?=\s|$)|[。\uff1b]|\n\s*?(?:\n|(?:[-*•]|\d+[.)]) )"
)
_JOINT = re.compile(r",? (?:and also|and then|and|but|also|then|plus|as well as) |, ", re.IGNORECASE)
_ASIDE = re.compile(r'\([^()]*\)|"[^"\n]*"')
_OPENER = re.compile(r"(?:(?:[-*•]|\d+[.)]|and|but|also|then|plus|please),? )+", re.IGNORECASE)
_COURTESY = {"", "please", "thanks", "thank you", "hi", "hello", "hey", "output html", "output md"}


def clauses(ask: str) -> list[str]:
    """Sentences and list items, cut again at a comma or an `and` with two words or more on each side."""
    masked = _ASIDE.sub(lambda aside: "x" * len(aside[0]), without_code(ask))
    found: dict[str, str] = {}
    start = 0
    for stop, following in [*(end.span() for end in _BREAK.finditer(masked)), (len(ask), len(ask))]:
        for part in _parts(ask[start:stop], masked[start:stop].replace("\n", " ")):
            clause = " ".join(part.split())
            clause = clause[opener.end() :] if (opener := _OPENER.match(clause)) else clause
            if words(clause) not in _COURTESY:
                found.setdefault(words(clause), clause.strip(",:"))
        start = following
    return list(found.values())


def _parts(sentence: str, masked: str) -> list[str]:
    joints = list(_JOINT.finditer(masked))
    parts, start = [], 0
    for joint, limit in zip(joints, [*(later.start() for later in joints[1:]), len(masked)], strict=False):
        if " " in masked[start : joint.start()].strip() and " " in masked[joint.end() : limit].strip():
            parts.append(sentence[start : joint.start()])
            start = joint.end()
    return [*parts, sentence[start:]]


def without_secrets(ask: str) -> str:
    """An ask is copied into documents, and those are committed."""
    from donewell.project.secrets import find_secrets, redact

    return redact(ask, find_secrets(ask))
