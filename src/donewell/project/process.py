"""Runs a project's command with a time limit and a bounded log, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import IO, Literal, NamedTuple

LOG_HEAD_BYTES = 8_000_000
LOG_TAIL_BYTES = 1_000_000
_GRACE_SECONDS = 1.0

# The command's standard input is a pipe that only we hold. When it closes, because the command ended
# or because we were killed, the watcher ends the process group, and on Linux also whatever left the
# group but still carries this run's mark in its environment.
_WATCHED = """
exec 3<&0 </dev/null
( ( trap '' TERM; read -r _ <&3
    for found in $(grep -lsF "$2" /proc/[0-9]*/environ 2>/dev/null); do
      found=${found#/proc/}; kill -KILL "${found%/environ}" 2>/dev/null
    done
    kill -KILL 0 ) & )
export "$2=1"
exec /bin/sh -c "$1" 3<&-
"""


class Finished(NamedTuple):
    ending: Literal["exited", "timeout", "cancelled"]
    exit_code: int
    seconds: float
    log_is_whole: bool


def run_command(
    command: str,
    *,
    cwd: str | Path,
    environment: dict[str, str],
    log: Path,
    seconds: float,
    cancel: threading.Event | None = None,
) -> Finished:
    started = time.monotonic()
    log.parent.mkdir(parents=True, exist_ok=True)
    process = _spawn(command, cwd, environment)
    assert process.stdin and process.stdout
    recorder = _Recorder(process.stdout, log)
    waiter = threading.Thread(target=process.wait, daemon=True)
    ending: Literal["exited", "timeout", "cancelled"] = "exited"
    try:
        recorder.start()
        waiter.start()
        while waiter.is_alive() and ending == "exited":
            if cancel and cancel.is_set():
                ending = "cancelled"
            elif time.monotonic() - started > seconds:
                ending = "timeout"
            else:
                waiter.join(0.02)
    finally:
        if process.returncode is None:
            _ask_to_end(process)
            waiter.join(_GRACE_SECONDS)
        process.stdin.close()
        waiter.join(_GRACE_SECONDS)
        recorder.join(2 * _GRACE_SECONDS)
    code = -1 if process.returncode is None else process.returncode
    return Finished(ending, code, time.monotonic() - started, not recorder.dropped)


def quote(argument: str) -> str:
    """Quote one argument for the shell that `run_command` uses."""
    import shlex

    return subprocess.list2cmdline([argument]) if sys.platform == "win32" else shlex.quote(argument)


def _spawn(command: str, cwd: str | Path, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    on_windows = sys.platform == "win32"
    return subprocess.Popen(
        f"({command}) <NUL" if on_windows else ["/bin/sh", "-c", _WATCHED, "dw", command, _new_mark()],
        shell=on_windows,
        cwd=cwd,
        env=environment | {"PWD": str(cwd)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )


def _new_mark() -> str:
    return f"DW_RUN_{os.urandom(8).hex()}"


def _ask_to_end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)


class _Recorder(threading.Thread):
    """Copies the start and the end of a command's output to its log, however much lies between."""

    def __init__(self, output: IO[bytes], log: Path) -> None:
        super().__init__(daemon=True)
        self.output = output
        self.log = log
        self.dropped = 0

    def run(self) -> None:
        tail: deque[bytes] = deque()
        held = 0
        with self.output, self.log.open("wb", buffering=0) as file:
            while file.tell() < LOG_HEAD_BYTES and (chunk := self.output.read(65_536)):
                file.write(chunk)
            while chunk := self.output.read(65_536):
                tail.append(chunk)
                held += len(chunk)
                while held > LOG_TAIL_BYTES:
                    size = len(tail.popleft())
                    held -= size
                    self.dropped += size
            if self.dropped:
                file.write(f"\n[{self.dropped:,} bytes of output left out]\n".encode())
            file.write(b"".join(tail))
