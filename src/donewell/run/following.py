"""Reads a host's events while it writes them."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from donewell.hosts.unattended.contract import Headless, Reading

_PAUSE_SECONDS = 0.05
_MOST_LINE_BYTES = 16_000_000


class Follower:
    def __init__(
        self, host: Headless, files: Callable[[], list[Path]], look: Callable[[Reading], None]
    ) -> None:
        """`look` is called after each event, and at each pause."""
        self.reading = Reading()
        self._host, self._files, self._look = host, files, look
        self._positions: dict[Path, int] = {}
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Reading:
        self._thread.start()
        return self.reading

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        self._catch_up()

    def _follow(self) -> None:
        while not self._ended.wait(_PAUSE_SECONDS):
            self._catch_up()
            self._look(self.reading)

    def _catch_up(self) -> None:
        for path in self._files():
            with suppress(OSError):
                if path.is_file():
                    self._read_on(path)

    def _read_on(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(self._positions.get(path, 0))
            while (line := file.readline(_MOST_LINE_BYTES)).endswith(b"\n") or len(line) == _MOST_LINE_BYTES:
                self._positions[path] = file.tell()
                # Hosts print other things too. An event that cannot be read never makes a call succeed.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    self._host.read(self.reading, json.loads(line))
