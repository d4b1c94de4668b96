"""The one way out of a sandbox: an HTTP proxy on a socket file, which connects only to listed addresses."""

import base64
import ipaddress
import socket
import threading
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from donewell.project.errors import DwError
from donewell.sandbox.addresses import Address, parse_address
from donewell.sandbox.bridge import read_head, relay

_CONNECT_SECONDS = 30
_MOST_REFUSALS = 20


class Proxy:
    def __init__(self, path: str, allowed: list[Address], refused: list[str]) -> None:
        """Each address that is turned away is added to `refused`."""
        self.allowed, self.refused = allowed, refused
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(path)
        self._listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            try:
                address, request = _read_request(read_head(client))
            except (ValueError, DwError):
                return _answer(client, "400 Bad Request", "This is not a request for a proxy.")
            try:
                server = self._connect(address)
            except OSError as error:
                return _answer(client, "502 Bad Gateway", f"{address} could not be reached: {error}")
            if not server:
                if str(address) not in self.refused and len(self.refused) < _MOST_REFUSALS:
                    self.refused.append(str(address))
                return _answer(client, "403 Forbidden", f"The sandbox does not list {address}.")
            return _join(client, server, request)

    def _connect(self, address: Address) -> socket.socket | None:
        if not self._lists(address):
            return None
        if not address.is_local and (outer := _outer_proxy(address)):
            return _through(outer, address)
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        numbers = [Address(str(each[4][0]), address.port) for each in found]
        # Whoever controls a listed name could point it at this machine. What is checked is dialled.
        safe = [each for each in numbers if address.is_local or self._lists(each) or not _is_near(each.host)]
        for number in safe[:-1]:
            with suppress(OSError):
                return socket.create_connection(number, _CONNECT_SECONDS)
        return socket.create_connection(safe[-1], _CONNECT_SECONDS) if safe else None

    def _lists(self, address: Address) -> bool:
        return any(entry.covers(address) for entry in self.allowed)


def _read_request(head: bytes) -> tuple[Address, bytes]:
    """Where to connect, and what to send there first: nothing for a tunnel."""
    first, *headers = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    method, target, version = first.split(" ")
    if method == "CONNECT":
        return parse_address(target), b""
    url = urlsplit(target)
    if url.scheme != "http":
        raise ValueError(target)
    kept = [line for line in headers if not line.lower().startswith(("proxy-", "connection:", "host:"))]
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    # One request a connection, because the next might be for another address.
    lines = [f"{method} {path} {version}", f"Host: {url.netloc}", *kept, "Connection: close", "", ""]
    return parse_address(target), "\r\n".join(lines).encode("latin-1")


def _is_near(number: str) -> bool:
    parsed = ipaddress.ip_address(number)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return parsed.is_loopback or parsed.is_link_local or parsed.is_unspecified


def _outer_proxy(address: Address) -> str | None:
    """The one that the person's own network asks for."""
    from urllib.request import getproxies, proxy_bypass

    return None if proxy_bypass(address.host) else getproxies().get("http" if address.port == 80 else "https")


def _through(proxy: str, address: Address) -> socket.socket:
    url = urlsplit(proxy if "://" in proxy else f"//{proxy}")
    lines = [f"CONNECT {address} HTTP/1.1", f"Host: {address}"]
    if url.username:
        login = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {login}")
    server = socket.create_connection((url.hostname, url.port or 80), _CONNECT_SECONDS)
    server.sendall("\r\n".join([*lines, "", ""]).encode())
    if read_head(server).split(b" ")[1:2] != [b"200"]:
        server.close()
        raise OSError("the network's own proxy refused it")
    return server


def _join(client: socket.socket, server: socket.socket, request: bytes) -> None:
    with server:
        server.settimeout(None)
        if request:
            server.sendall(request)
        else:
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        relay(client, server)


def _answer(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)
    client.shutdown(socket.SHUT_WR)
    while client.recv(65_536):  # closing on unread data would lose the answer
        pass
