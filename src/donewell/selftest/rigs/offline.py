"""Starts a program in a network namespace of its own, where only the test's servers can be reached.

This file also runs as a script inside the namespace: it opens the ports there, hands the listening
sockets to the test outside, and becomes the program.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

Handler = Callable[..., Any]

SET_INTERFACE_FLAGS = 0x8914
INTERFACE_UP = 0x1
_NAMESPACE = ["unshare", "--net"] + ([] if os.geteuid() == 0 else ["--map-root-user"])


def has_namespaces() -> bool:
    try:
        return subprocess.run([*_NAMESPACE, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


@contextmanager
def started(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """With no namespace. The program and its children are ended when the block is left."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            _end(process)


@contextmanager
def offline(
    command: Sequence[str | Path], handlers: Mapping[int, Handler], *, env: Mapping[str, Any], **options: Any
) -> Iterator[subprocess.Popen[Any]]:
    """Yield the running process. `handlers` maps loopback ports to HTTP request handlers."""
    ours, theirs = socket.socketpair()
    plan = {"channel": theirs.fileno(), "ports": list(handlers), "command": command, "env": env}
    with ExitStack() as cleanup, ours:
        with theirs:
            inside = [*_NAMESPACE, sys.executable, "-I", "-S", __file__, json.dumps(plan, default=str)]
            process = cleanup.enter_context(started(inside, pass_fds=[theirs.fileno()], **options))
        message, listeners, _, _ = socket.recv_fds(ours, 16, len(handlers))
        assert message, "no network namespace could be made: host tests need Linux and `unshare`"
        for listener, handler in zip(listeners, handlers.values(), strict=True):
            cleanup.enter_context(_serving(listener, handler))
        yield process


@contextmanager
def _serving(listener: int, handler: Handler) -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = socket.socket(fileno=listener)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _end(process: subprocess.Popen[Any]) -> None:
    for request in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, request)
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)


def _become(channel: int, ports: list[int], command: list[str], env: dict[str, str]) -> None:
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    with socket.socket(fileno=channel) as test:
        socket.send_fds(test, [b"ready"], [listener.fileno() for listener in listeners])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a program would inherit that
    os.execve(command[0], command, env)


if __name__ == "__main__":
    _become(**json.loads(sys.argv[1]))
