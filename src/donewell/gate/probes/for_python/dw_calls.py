"""Notes which of the project's functions each test calls, so that a later gate can try those tests first."""

from __future__ import annotations

import cProfile
import os
from typing import Any

_MOST_CALLERS = 400


class CallRecorder:
    """Does nothing unless the orders ask for calls, since it slows the tests down."""

    def __init__(self, orders: Any) -> None:
        self.root = orders["root"] + os.sep
        self.is_on = orders["record_calls"]
        self.callers: dict[str, list[str]] = {}
        self._names: dict[Any, str] = {}
        self._profile: Any = None

    def start(self) -> None:
        if self.is_on:
            self._profile = cProfile.Profile(subcalls=False, builtins=False)
            try:
                self._profile.enable()
            except ValueError:  # the project has a profiler of its own running
                self._profile, self.is_on = None, False

    def stop(self, test: str) -> None:
        if not self._profile:
            return
        profile, self._profile = self._profile, None
        profile.disable()
        for name in {self._name_of(entry.code) for entry in profile.getstats()} - {""}:
            callers = self.callers.setdefault(name, [])
            if len(callers) < _MOST_CALLERS and callers[-1:] != [test]:
                callers.append(test)

    def _name_of(self, code: Any) -> str:
        if code not in self._names:
            path = getattr(code, "co_filename", "")
            is_own = path.startswith(self.root) and "site-packages" not in path and code.co_name[0] != "<"
            self._names[code] = (
                f"{path[len(self.root) :].replace(os.sep, '/')}:{code.co_name}" if is_own else ""
            )
        return self._names[code]
