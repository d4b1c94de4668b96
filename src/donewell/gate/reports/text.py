"""Reads a tool's plain output: findings that name a file and line, or else its lines of complaint."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from donewell.gate.launch import Launch
from donewell.gate.outcome import Diagnostic

MOST_LINES = 20_000  # of findings or complaints. Past it, a run is no longer compared whole
_LONGEST_LINE = 2000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^:\n]+?)"
_INLINE = (
    re.compile(rf"\s*(?:vet: )?{_PATH}:(?P<line>\d+)(?::\d+){{0,3}}(?::| -|(?= \S))\s*(?P<message>\S.*)"),
    re.compile(rf"{_PATH}\((?P<line>\d+),\d+\): (?P<message>.+)"),  # tsc
    re.compile(rf"(?P<message>Diff) in {_PATH}(?::| at line )(?P<line>\d+):"),  # rustfmt
    re.compile(r"(?P<message>\[warn\]|[Ww]ould reformat):? (?P<path>.+)(?P<line>)"),  # prettier, black
)
_BELOW_MESSAGE = re.compile(
    rf"\s*(?:-->|Location:|[╭,][─-]\[)\s*{_PATH}:(?P<line>\d+)"
)  # rustc, ruff, bandit
_BELOW_PATH = re.compile(r"\s+(?P<line>\d+):\d+\s+(?P<message>(?:error|warning|✖|⚠)\s.*)")  # eslint
_ASIDE = re.compile(r"\s*(note|help|info|information|hint)\b")
_WARNING = re.compile(r"\s*(warning\b|⚠)")
_CODE = re.compile(
    r"^(?:error |error\[|>> Issue: \[)?([A-Z]{1,5}\d{2,5})\b|\[([a-z][\w-]+)\]$|\s\s([@\w/-]+)$"
)

_BAD_NEWS = re.compile(r"fail|error|assert|panic|not ok|exception|expected|[✗✘✖×]|[\w/-]\.[a-z]{1,4}\b", re.I)  # noqa: RUF001
_GOOD_NEWS = re.compile(
    r"\s*(ok\b|PASS|[✓✔√>]|\(pass\)|npm (error|ERR!) A complete log)|.*\b(ok|PASSED|passed)$"
)


def plain(output: str) -> str:
    return _ESCAPES.sub("", output).replace("\r\n", "\n")


def read_diagnostics(launch: Launch, log: str) -> list[Diagnostic]:
    locate = cache(launch.locate)
    found: list[Diagnostic] = []
    headline, heading = "", None
    for text in _lines(log):
        if len(found) == MOST_LINES:
            break
        if (match := _BELOW_MESSAGE.match(text)) and headline:
            place, message, headline = locate(match["path"]), headline, ""
        elif match := _BELOW_PATH.match(text):
            place, message = heading, match["message"]
        elif match := next(filter(None, (pattern.match(text) for pattern in _INLINE)), None):
            place, message = locate(match["path"]), match["message"]
        else:
            if text[:1].strip() or text.startswith(("  ×", "  ⚠", "  x ", "  ! ")):  # noqa: RUF001
                headline, heading = text, locate(text)
            elif text.startswith("  ") and not text.startswith("   ") and locate(text.strip()):
                heading = locate(text.strip())
            continue
        if place and not _ASIDE.match(message):
            code = _CODE.search(message)
            found.append(
                Diagnostic(
                    place,
                    int(match["line"]) if match["line"] else None,
                    " ".join(message.split()) if match["line"] else "the file is not formatted",
                    next(filter(None, code.groups()), "") if code else "",
                    is_warning=bool(_WARNING.match(message)),
                )
            )
    return found


def read_complaints(log: str) -> list[str]:
    """The lines that speak of a failure or name a file; all lines, if none does."""
    bad = (line.strip() for line in _lines(log) if _BAD_NEWS.search(line) and not _GOOD_NEWS.match(line))
    return list(islice(bad, MOST_LINES)) or list(islice(map(str.strip, _lines(log)), MOST_LINES))


def _lines(log: str) -> Iterator[str]:
    return (line[0][:_LONGEST_LINE] for line in re.finditer(r".+", log) if not line[0].isspace())
