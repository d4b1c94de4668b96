"""Reads a forge's REST API. The token goes to the address that CI gave, and to no other."""

import os
import re
import time
import urllib.request
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError

import msgspec

T = TypeVar("T")

_SECONDS = 20
_ATTEMPTS = 3
_LONGEST_WAIT = 30
_MOST_PAGES = 30
_MOST_BYTES = 20_000_000


class ForgeError(Exception):
    """The forge gave no usable answer. The message never holds the token, nor anything the server wrote."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Api:
    def __init__(self, address: str, token: str, needs: str, headers: dict[str, str]) -> None:
        """`needs` says what the token must be allowed to do."""
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise ForgeError(f"the job has no usable token. {needs}")
        self._address = address.rstrip("/")
        self._needs = needs
        self._headers = headers | {"Authorization": f"Bearer {token.strip()}", "User-Agent": "donewell"}

    def get(self, path: str, shape: type[T]) -> T:
        return _decoded(path, self._fetch(path)[0], shape)

    def find(self, path: str, shape: type[T]) -> T | None:
        try:
            return self.get(path, shape)
        except ForgeError as error:
            if error.status == 404:
                return None
            raise

    def every(self, path: str, shape: type[list[T]]) -> list[T]:
        """All pages. They are asked for by number, since a link could lead anywhere."""
        items: list[T] = []
        for page in range(1, _MOST_PAGES + 1):
            body, links = self._fetch(f"{path}?per_page=100&page={page}")
            items += _decoded(path, body, shape)
            if 'rel="next"' not in links:
                return items
        raise ForgeError(f"{path} has more than {_MOST_PAGES} pages.")

    def _fetch(self, path: str, attempt: int = 1) -> tuple[bytes, str]:
        try:
            request = urllib.request.Request(self._address + path, headers=self._headers)
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=_SECONDS) as response:
                return response.read(_MOST_BYTES), response.headers.get("Link", "")
        except HTTPError as error:
            error.close()
            wait = _wait_before_retry(error, attempt)
            if wait is None:
                raise ForgeError(
                    f"the forge answered {error.code} to {path}. {self._advice(error)}", error.code
                ) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise ForgeError(f"the forge could not be reached ({cause}). Run the job again.") from None
        time.sleep(wait)
        return self._fetch(path, attempt + 1)

    def _advice(self, error: HTTPError) -> str:
        if (
            error.code == 429
            or error.headers.get("X-RateLimit-Remaining") == "0"
            or "Retry-After" in error.headers
        ):
            return "It is busy, or the token's rate limit is used up. Run the job again later."
        return self._needs if error.code in (401, 403, 404) else "Run the job again."


def variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise ForgeError(f"CI did not set {name}.")
    return value


def _wait_before_retry(error: HTTPError, attempt: int) -> int | None:
    asked = error.headers.get("Retry-After", "")
    wait = int(asked) if asked.isdecimal() else attempt if error.code >= 500 else None
    return wait if wait is not None and wait <= _LONGEST_WAIT and attempt < _ATTEMPTS else None


def _decoded(path: str, body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ForgeError(f"the forge's answer to {path} is not what its API documents.") from None
