"""Skills and messages are written in Claude Code's terms. This puts them in another host's."""

import re

from donewell.guard.host import TAKES_TYPED_APPROVAL
from donewell.guard.roles import DEFAULT_LANES

_COMMAND = re.compile(r"(?<![\w/])/dw:(?=[a-z])")
_ROLE = re.compile(rf"(?<![\w/:-])dw:(?=(?:{'|'.join(DEFAULT_LANES)})\b)")
_TYPED = "`/dw:(?:approve|resume)[^`]*`"
# In order: where both ways are named, the terminal's stays. Then each typed command becomes its equal there.
_TO_THE_TERMINAL = (
    (rf"{_TYPED}(?: in the agent)?,? or (?=`dw )", ""),
    (rf"(`dw [^`]*`) or {_TYPED}", r"\1 at a terminal"),
    (r"(`/dw:approve[^`]*`)(?!,? (?:or )?`/dw:approve)", r"\1 at a terminal"),
    (r"/dw:approve waive (\S+) REASON", r"dw waive \1 --reason TEXT"),
    (r"/dw:approve (?=answer|waive|tier|reopen|pause|resume|abandon)", "dw "),
    (r"/dw:approve", "dw approve"),
)


def in_words_of(host: str, text: str) -> str:
    """Safe on JSON too: nothing that it adds needs an escape."""
    if host == "claude" or "dw:" not in text:
        return text
    if host not in TAKES_TYPED_APPROVAL:
        for pattern, replacement in _TO_THE_TERMINAL:
            text = re.sub(pattern, replacement, text)
    text = _COMMAND.sub("$dw-" if host == "codex" else "/dw-", text)
    return _ROLE.sub("Role: " if host == "hermes" else "dw-", text)
