"""Runs a gate's jobs side by side, and ends them all when the gate is interrupted or one of them breaks."""

import os
import threading
from collections.abc import Callable


class Workers:
    def __init__(self, cancel: threading.Event) -> None:
        self._cancel = cancel
        self._slots = threading.Semaphore(max(4, os.cpu_count() or 1))
        self._threads: list[threading.Thread] = []
        self._errors: list[BaseException] = []

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error:
            self._cancel.set()
        for thread in self._threads:
            thread.join()

    def start(self, job: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=self._run, args=(job,), daemon=True))
        self._threads[-1].start()

    def wait(self) -> None:
        for thread in self._threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def _run(self, job: Callable[[], None]) -> None:
        with self._slots:
            try:
                job()
            except BaseException as error:
                self._errors.append(error)
                self._cancel.set()
