"""A terminal that a test reads and types into, as a person would."""

import os
import pty
import re
import select
import termios
import time

import pyte

ROWS, COLUMNS = 100, 120
ENTER, DOWN = "\r", "\x1b[B"
# Keyboard-protocol requests, which the emulator would print as text.
_UNSUPPORTED = re.compile(rb"\x1b\[(?:[<>=][\d;]*[a-z]|\?u)")


class Terminal:
    def __init__(self):
        self._ours, self.device = pty.openpty()
        termios.tcsetwinsize(self.device, (ROWS, COLUMNS))
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)

    def close(self):
        os.close(self._ours)
        os.close(self.device)

    @property
    def screen(self):
        return "\n".join(row.rstrip() for row in self._screen.display if row.strip())

    def wait_for(self, expected, seconds=180):
        """Wait until the screen shows a text, however it wraps, or until a function returns true."""
        deadline = time.monotonic() + seconds
        while not (expected() if callable(expected) else expected in " ".join(self.screen.split())):
            assert time.monotonic() < deadline, f"never saw {expected!r} on this screen:\n{self.screen}"
            self._draw(0.1)
        self._draw(0.5)

    def press(self, keys):
        os.write(self._ours, keys.encode())
        self._draw(0.5)

    def submit(self, text):
        self.press(text)
        self.wait_for(text)  # an Enter that arrives together with the text counts as pasted
        self.press(ENTER)

    def _draw(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                self._stream.feed(_UNSUPPORTED.sub(b"", os.read(self._ours, 1 << 20)))
