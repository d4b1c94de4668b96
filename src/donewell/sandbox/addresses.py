"""An entry of the allow-list: `example.com`, `*.example.com`, `localhost:11434` or a URL."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from donewell.project.errors import DwError

_LOCAL = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(\*\.(?=.+\.))?[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]+")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_local(self) -> bool:
        return self.host in _LOCAL

    def covers(self, other: "Address") -> bool:
        is_below = self.host.startswith("*.") and other.host.endswith(self.host[1:])
        return self.port == other.port and (self.host == other.host or is_below)


def parse_address(text: str) -> Address:
    """With no port, it is that of HTTPS."""
    try:
        parts = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        host, port = "", None
    if not _HOST.fullmatch(host):
        raise DwError(
            f"{text!r} is not an address. Write it like `example.com`, `*.example.com` or `localhost:8080`."
        )
    return Address(host, port or (80 if parts.scheme == "http" else 443))
