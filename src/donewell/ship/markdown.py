"""Keeps other people's text as text, in Markdown that a forge or a tracker will act on."""

import re
from collections.abc import Callable, Iterator

from donewell.documents.text import CODE_SPAN, shortened
from donewell.project.secrets import Confidence, find_secrets, redact

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})(.*)", re.DOTALL)
_QUICK_ACTION = re.compile(r"^( {0,3})/(?=\w+(\s|$))")
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# A backslash does not stop a mention from notifying, nor `closes #1` from closing. A code span does.
_ACTIVE = r"(?<!\w)@[\w/@-]+|\b(?:clos|fix|resolv|implement)\w{0,3}:? [\w/.-]*#\d[\w/@-]*"
_SYNTAX = r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
_ACTIVE_OR_SYNTAX = re.compile(rf"({_ACTIVE})|{_SYNTAX}", re.IGNORECASE)


def plain(raw: str) -> str:
    """Without secrets, and without characters that steer a terminal or are not valid text."""
    secrets = [secret for secret in find_secrets(raw) if secret.confidence >= Confidence.LIKELY]
    clean = redact(raw, secrets).replace("\r\n", "\n").replace("\r", "\n")
    return clean if clean.replace("\n", "").isprintable() else re.sub(_UNPRINTABLE, "\ufffd", clean)


def one_line(raw: str, most: int = 300) -> str:
    return shortened(" ".join(plain(raw).split()), most)


def text(raw: str, most: int = 300) -> str:
    """One line that renders as it reads. Its code spans stay code."""
    escaped = outside_code(one_line(raw, most), lambda part: _ACTIVE_OR_SYNTAX.sub(_disarmed, part))
    return re.sub(r"^(\d*)([-+#/=]|(?<=\d)[.)](?= |$))", r"\1\\\2", escaped)


def code(raw: str) -> str:
    line = one_line(raw, 200)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def bullets(items: list[str], most: int) -> str:
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n".join(f"- {item}" for item in [*items[:most], *rest])


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    # A bar ends a cell even inside a code span.
    return "\n".join(
        "| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in line) + " |" for line in lines
    )


def prose(raw: str) -> str:
    """Paragraphs of Markdown that can neither hide what follows them nor pose as one of its sections."""
    lines, fence = [], ""
    for line, fence in lines_and_fences(without_quick_actions(plain(raw).strip())):
        if not fence:
            line = re.sub(r"^ {0,3}#{1,2}(?=\s)", "###", line)
            line = outside_code(line, lambda part: re.sub(r"\\?<(?!https?://)(?=[\w/!?])", r"\\<", part))
        lines.append(line)
    return "".join(lines) + (f"\n{fence}" if fence else "")


def lines_and_fences(markdown: str) -> Iterator[tuple[str, str]]:
    """Each line with its ending, and the code fence that is open after it."""
    fence = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", markdown):
        if found := _FENCE.match(line):
            if not fence:
                fence = found[1]
            elif found[1].startswith(fence) and not found[2].strip():
                fence = ""
        yield line, fence


def without_quick_actions(markdown: str) -> str:
    """GitLab obeys a line such as `/merge`."""
    return "".join(
        line if fence else _QUICK_ACTION.sub(r"\1\\/", line) for line, fence in lines_and_fences(markdown)
    )


def outside_code(line: str, change: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for span in CODE_SPAN.finditer(line):
        pieces += [change(line[position : span.start()]), span[0]]
        position = span.end()
    pieces.append(change(line[position:]))
    # Two spans that touch would read as one longer run of backticks.
    return "".join(
        f" {piece}" if piece[:1] == "`" == before[-1:] else piece
        for before, piece in zip(["", *pieces], pieces, strict=False)
    )


def _disarmed(found: re.Match[str]) -> str:
    return f"`{found[1]}`" if found[1] else f"\\{found[0]}"
