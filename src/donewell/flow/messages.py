"""Conventional Commit messages: checked when the agent writes one, derived from the ask when it does not."""

import re

from donewell.gate.intent import SUBJECT, TYPES
from donewell.project.errors import DwError

_LONGEST_SUBJECT = 100
# Only a feature or a fix gets its tests first, so prose must be what the ask is about, not a word in it.
_PROSE = r"(typos?|readme|docs|documentation|docstrings?|changelog|spelling|(code|outdated|stale) comments?)"
_ENDS_THE_OBJECT = r"(\.\w+)?(?=\W*$|[:.] | (in|of|for|on|about|to|with|so|that|from)\b)"
_TYPE_OF_ASK = {
    "docs": rf"^\W*(please )?(document\b|((?!(and|for|to|in|of|on|with|when|from) )\w+ ){{0,4}}{_PROSE}"
    rf"{_ENDS_THE_OBJECT})",
    "refactor": r"^\W*(please )?(refactor|rename|move|extract|simplify|clean|tidy|inline|split|deduplicate)",
    "test": r"^\W*(please )?(add|write)( \w+){0,2} tests?\b",
    "chore": r"^\W*(please )?(bump|upgrade|remove|delete|drop|format)",
    "fix": r"\b(fix(es)?|bug|crash(es)?|broken|wrong(ly)?|incorrect(ly)?|fails?|regression|repair)\b",
}


def checked_message(message: str) -> str:
    subject, _, body = message.replace("\r\n", "\n").strip().partition("\n")
    if not SUBJECT.match(subject):
        raise DwError(
            f"the message must start like `fix(scope): what changed`. The types: {', '.join(TYPES)}."
        )
    if len(subject) > _LONGEST_SUBJECT:
        raise DwError(
            f"the message's first line is over {_LONGEST_SUBJECT} characters. Move the rest below it."
        )
    return f"{subject.strip()}\n\n{body.strip()}".strip()


def subject_line(change_type: str, scope: str, title: str, tag: str = "") -> str:
    text = " ".join(title.split()).rstrip(".") or "carry out the plan"
    text = text[0].lower() + text[1:] if text[1:2].islower() else text
    line = " ".join(filter(None, [f"{change_type}({scope}):" if scope else f"{change_type}:", tag, text]))
    return line if len(line) <= 72 else line[:73].rpartition(" ")[0]


def message_from_ask(ask: str) -> str:
    line = " ".join(ask.strip().partition("\n")[0].split()).rstrip(".")
    if not SUBJECT.match(line):
        text = re.sub(r"^(please )?(fix:? )?", "", line, flags=re.IGNORECASE) or line
        line = f"{type_of_ask(ask)}: {text[0].lower() + text[1:] if text[1:2].islower() else text}"
    return (
        line
        if len(line) <= 72
        else f"{line[:72].rpartition(' ')[0] if ' ' in line[20:72] else line[:72]}\n\n{ask.strip()}"
    )


def type_of_ask(ask: str) -> str:
    return next(
        (name for name, words in _TYPE_OF_ASK.items() if re.search(words, ask[:300], re.IGNORECASE)), "feat"
    )
