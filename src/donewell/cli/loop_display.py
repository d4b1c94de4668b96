"""Shows a loop or a trial as it goes: finished lines stay, and at a terminal a live table is below them."""

import os
import re
import sys
import textwrap
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.project.terminal import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

    from donewell.models.spending import Call, Decision, Ledger

_COLOURS = {
    **dict.fromkeys(("accepted", "success", "pass"), 32),
    **dict.fromkeys(("rejected", "fail"), 31),
    **dict.fromkeys(("inconclusive", "notice", "exhausted", "paused", "cancelled", "interrupted"), 33),
}
_KEYWORD = re.compile(rf"^([ \d]{{0,5}})({'|'.join(_COLOURS)})\b", re.MULTILINE | re.IGNORECASE)


class LiveFront:
    def __init__(self, repo: Repo, resume_command: str, standing: Callable[[], str]) -> None:
        self._repo, self._resume_command, self._standing = repo, resume_command, standing
        self._doing: dict[str, tuple[str, float]] = {}
        self._lock = threading.Lock()
        self._live: Live | None = None

    def __enter__(self) -> "LiveFront":
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            # Seldom, since drawing takes time from whatever is being measured.
            self._live = Live(
                console=Console(stderr=True), get_renderable=self._table, transient=True, refresh_per_second=2
            )
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def doing(self, name: str, activity: str | None) -> None:
        with self._lock:
            others = {other: row for other, row in self._doing.items() if other != name}
            since = self._doing[name][1] if name in self._doing else time.monotonic()
            self._doing = others if activity is None else others | {name: (activity, since)}

    def say(self, line: str) -> None:
        if self._live:
            from rich.text import Text

            self._live.console.print(Text.from_ansi(styled(line, sys.stderr)), soft_wrap=True)
        else:
            print(printable(line), file=sys.stderr, flush=True)

    def clear(self, ledger: "Ledger", call: "Call") -> "Decision":
        from donewell.cli.spending import clear

        if (decision := ledger.decide(call)).kind != "ask":
            return decision
        self.__exit__()
        try:
            return clear(self._repo, ledger, call, self._resume_command)
        finally:
            self.__enter__()

    def _table(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        rows = [Text(printable(self._standing()), style="bold", no_wrap=True, overflow="ellipsis")]
        width = max(map(len, self._doing), default=0)
        for name, (activity, since) in sorted(self._doing.items()):
            said = printable(" ".join(scrub(activity[:300]).split()))
            row = f"  {name:<{width}}  {time.monotonic() - since:>4.0f} s  {said}"
            rows.append(Text(row, no_wrap=True, overflow="ellipsis"))
        return Group(Text(), *rows)


def styled(text: str, file: TextIO | None = None) -> str:
    text, file = printable(text), file or sys.stdout
    if not file.isatty():
        return text
    columns = os.get_terminal_size(file.fileno()).columns or 80
    text = "\n".join(_wrapped(line, columns) for line in text.split("\n"))
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return _KEYWORD.sub(lambda word: f"{word[1]}\x1b[1;{_COLOURS[word[2].lower()]}m{word[2]}\x1b[0m", text)


def _wrapped(line: str, columns: int) -> str:
    """A row's last column stays in line. Paths and commands stay whole, so that they can be copied."""
    if not (first_columns := re.match(r" .{0,26} {2}(?=\S)", line)):
        return line
    indent = " " * first_columns.end()
    return textwrap.fill(
        line, columns, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
