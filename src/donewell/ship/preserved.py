"""The parts of an existing description that survive an update, byte for byte."""

import re

from donewell.ship.markdown import lines_and_fences

TEMPLATE_MARK = "<!-- donewell: an update keeps everything from here down -->"
# Compiled on first use, since describing a change reads no earlier description.
_HEADING = r" {0,3}(#{1,2})[ \t]+(.*)"
_KEPT_HEADING = r"(?i)\W*(demos?|screenshots?)\b"
_COMMENT = r"<!--([^<>\n]{1,200})-->"
_CLOSES = r"(?i)^\s*/|(?<![a-z])end(?![a-z])"
_ONLY_OPEN_OR_CLOSE = {"start", "begin", "end", "of", "this", "is", "an"}

_Span = tuple[int, int]


def preserved_blocks(body: str) -> list[str]:
    """`## Demo`, `## Screenshots`, what a bot put between a pair of comments, and the template, in order."""
    body, mark, form = body.partition(TEMPLATE_MARK)
    merged: list[_Span] = []
    for start, end in sorted(_spans(body)):
        if merged and (start <= merged[-1][1] or body[merged[-1][1] : start].isspace()):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return [body[start:end] for start, end in merged] + ([mark + form] if mark else [])


def with_preserved(body: str, existing: str) -> str:
    """The blank template in `body` serves only if the existing description has none."""
    body, mark, blank = body.partition(TEMPLATE_MARK)
    body, blocks = body.rstrip("\n"), preserved_blocks(existing)
    for block in blocks + ([mark + blank] if mark and TEMPLATE_MARK not in existing else []):
        body += ("" if body.endswith(("\n\n", "\n\r\n")) else "\n\n") + block
    return body


def without_preserved(body: str) -> str:
    for block in preserved_blocks(body):
        body = body.replace(block, "", 1)
    return body.replace("\r\n", "\n").strip()


def _spans(body: str) -> list[_Span]:
    spans: list[_Span] = []
    openers: dict[tuple[str, ...], int] = {}
    section, position = None, 0
    for line, fence in lines_and_fences(body):
        if not fence and (heading := re.match(_HEADING, line)):
            if section is not None:
                spans.append((section, position))
            section = position if heading[1] == "##" and re.match(_KEPT_HEADING, heading[2]) else None
        for comment in re.finditer(_COMMENT, line if not fence else ""):
            words = re.findall(r"[a-z0-9]+", comment[1].lower())
            name = tuple(word for word in words if word not in _ONLY_OPEN_OR_CLOSE)
            if re.search(_CLOSES, comment[1]) and name in openers:
                spans.append((openers.pop(name), position + comment.end()))
            elif not line[: comment.start()].strip():
                openers.setdefault(name, position + comment.start())
        position += len(line)
    return spans if section is None else [*spans, (section, position)]
