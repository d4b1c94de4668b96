"""In another host's shell, what `dw` prints names that host's commands and subagents."""

import re
import sys
from typing import Any, TextIO

from donewell.guard.host_words import in_words_of

_WAS_KEPT_OUT = re.compile(r"^dw: .*(Read-only file system|Operation not permitted)", re.DOTALL)
_SANDBOX = " Codex's sandbox keeps `.git` read-only: run this command again with escalated permissions."


class _Translated:
    def __init__(self, stream: TextIO, host: str) -> None:
        self._stream = stream
        self._host = host

    def write(self, text: str) -> int:
        hint = _SANDBOX if self._host == "codex" and _WAS_KEPT_OUT.match(text) else ""
        self._stream.write(in_words_of(self._host, text) + hint)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)  # bytes, such as those of `dw scrub`, pass untouched


def speak_as(host: str) -> None:
    sys.stdout, sys.stderr = _Translated(sys.stdout, host), _Translated(sys.stderr, host)
