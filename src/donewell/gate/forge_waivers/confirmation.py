"""A line in which somebody agrees to a waiver."""

import re
from typing import NamedTuple

# The whole line, so that a quotation or a sentence about the command is not the command.
_COMMAND = re.compile(r"^ {0,3}`?dw waive ([0-9a-f]{8})(?: ([0-9a-f]+))?`?[ \t\r]*$", re.MULTILINE)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Confirmation(NamedTuple):
    finding_id: str
    person: str
    objection: str | None  # why it does not count, to follow the person's name


def waived_in(comment: str, finding_ids: set[str]) -> list[tuple[str, str]]:
    """Each of these ids that the comment waives, with the commit that it names, if any."""
    return [found for found in _COMMAND.findall(_HIDDEN.sub(" ", comment)) if found[0] in finding_ids]
