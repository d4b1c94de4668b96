"""Runs as a script inside the sandbox: leads loopback ports to the proxy's socket, and becomes the command.

Usage: bridge.py SOCKET COMMAND [LOCAL_ADDRESS...]. It imports nothing from Donewell.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

_MOST_HEAD_BYTES = 65_536


def read_head(connection: socket.socket) -> bytes:
    """An HTTP head, and not one byte of what follows it."""
    head = bytearray()
    while not head.endswith(b"\r\n\r\n"):
        if len(head) > _MOST_HEAD_BYTES or not (byte := connection.recv(1)):
            raise OSError("the connection did not begin with an HTTP head")
        head += byte
    return bytes(head)


def relay(one: socket.socket, other: socket.socket) -> None:
    """Copy both ways, until both have ended."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65_536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _accept(listener: socket.socket, proxy: str, address: str) -> None:
    while True:
        threading.Thread(target=_forward, args=(listener.accept()[0], proxy, address)).start()


def _forward(client: socket.socket, proxy: str, address: str) -> None:
    """With no address, the client itself speaks to the proxy."""
    with client, socket.socket(socket.AF_UNIX) as outside, suppress(OSError):
        outside.connect(proxy)
        if address:
            outside.sendall(f"CONNECT {address} HTTP/1.1\r\n\r\n".encode())
        if not address or read_head(outside).startswith(b"HTTP/1.1 200"):
            relay(client, outside)


def _main(proxy: str, command: str, *local: str) -> None:
    # Programs never use a proxy for their own machine, so a listed local server gets its port in here too.
    listeners = {}
    for address in local:
        family, host = (socket.AF_INET6, "::1") if address[0] == "[" else (socket.AF_INET, "127.0.0.1")
        with suppress(OSError):  # listed twice, under two names
            listeners[address] = socket.create_server((host, int(address.rpartition(":")[2])), family=family)
    listeners[""] = socket.create_server(("127.0.0.1", 0))
    if os.fork() == 0:  # it ends with the sandbox
        os.closerange(0, 3)
        threads = [threading.Thread(target=_accept, args=(on, proxy, to)) for to, on in listeners.items()]
        for thread in threads:
            thread.start()
        threads[0].join()
        return
    url = f"http://127.0.0.1:{listeners[''].getsockname()[1]}"
    for name, value in {"http_proxy": url, "https_proxy": url, "no_proxy": "localhost,127.0.0.1,::1"}.items():
        os.environ[name] = os.environ[name.upper()] = value
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execv("/bin/sh", ["sh", "-c", command])


if __name__ == "__main__":
    _main(*sys.argv[1:])
