"""How much the guard takes on. Past a limit it asks the person: a hook that times out stops nothing."""

import time

MAX_CHARACTERS = 4_000_000
MAX_WORDS = 100_000
MAX_COMMANDS = 10_000
MAX_NESTING = 40
MAX_SECONDS = 10


class PastLimit(Exception):
    """The command is too much to judge. The message names the limit."""


class _Clock:
    deadline = float("inf")

    def __enter__(self) -> None:
        self.deadline = time.monotonic() + MAX_SECONDS

    def __exit__(self, *_: object) -> None:
        self.deadline = float("inf")

    def check(self) -> None:
        if time.monotonic() > self.deadline:
            raise PastLimit(f"judging it takes more than {MAX_SECONDS} seconds")


clock = _Clock()
