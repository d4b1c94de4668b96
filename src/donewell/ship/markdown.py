"""Keeps other people's text as text, in Markdown that a forge or a tracker will act on."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})(.*)", re.DOTALL)
_QUICK_ACTION = re.compile(r"^( {0,3})/(?=\w+(\s|$))")


def lines_and_fences(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its ending, and the code fence that is open after it."""
    fence = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        if found := _FENCE.match(line):
            if not fence:
                fence = found[1]
            elif found[1].startswith(fence) and not found[2].strip():
                fence = ""
        yield line, fence


def without_quick_actions(text: str) -> str:
    """GitLab obeys a line such as `/merge`."""
    return "".join(
        line if fence else _QUICK_ACTION.sub(r"\1\\/", line) for line, fence in lines_and_fences(text)
    )
