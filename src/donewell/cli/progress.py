"""Shows a gate: a live table while it runs at a terminal, and its report afterwards."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from donewell.gate.verdict import Report, Row, Watcher
from donewell.gate.wording import describe_report, printable, timing

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_COLOURS = {"pass": 32, "fail": 31, "block": 31, "incomplete": 33, "notice": 33, "stopped": 2}
_KEYWORD = re.compile(r"^( {0,2})(pass|fail|incomplete|stopped|block|notice|PASS|FAIL|INCOMPLETE)\b", re.M)


class Display(Watcher):
    def __init__(self) -> None:
        self._rows: dict[str, tuple[Row, float]] = {}
        self._live: Live | None = None
        self._lock = threading.Lock()

    def waiting(self) -> None:
        print("Waiting for another gate in this working tree...", file=sys.stderr)

    def update(self, row: Row) -> None:
        with self._lock:
            self._rows = self._rows | {row.name: (row, time.monotonic())}
            if row.status == "running" and not self._live and sys.stderr.isatty():
                from rich.console import Console  # only now: a gate that runs nothing is over in a blink
                from rich.live import Live

                self._live = Live(console=Console(stderr=True), get_renderable=self._table, transient=True)
                self._live.start()

    def close(self) -> None:
        if self._live:
            self._live.stop()

    def show(self, report: Report, file: TextIO | None = None) -> None:
        print(coloured(describe_report(report), file), file=file)

    def _table(self) -> "Table":
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 1))
        for row, since in self._rows.values():
            if row.status != "skipped":
                time_taken = f"{time.monotonic() - since:.0f} s" if row.status == "running" else timing(row)
                status = Text.from_ansi(coloured(f"  {row.status:<10}", sys.stderr))
                table.add_row(status, Text(printable(row.name)), f"{time_taken:>8}", Text(f" {row.summary}"))
        return table


@contextmanager
def gate_display() -> Iterator[Display]:
    display = Display()
    try:
        yield display
    finally:
        display.close()


def coloured(text: str, file: TextIO | None = None) -> str:
    if not (file or sys.stdout).isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return _KEYWORD.sub(lambda word: f"{word[1]}\x1b[1;{_COLOURS[word[2].lower()]}m{word[2]}\x1b[0m", text)
