"""Speaks to a JSON API. The token goes to one address and to no other, and into no message."""

import time
import urllib.request
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError

import msgspec

from donewell.project.errors import DwError

T = TypeVar("T")

MOST_PAGES = 30
_ATTEMPTS = 3
_MOST_BYTES = 20_000_000


class ApiError(DwError):
    """There was no usable answer. The message never holds the token, nor anything the server wrote."""

    def __init__(self, message: str, status: int = 0, answer: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        self.answer = answer


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


@dataclass
class Client:
    address: str
    headers: dict[str, str] = field(repr=False)
    name: str  # of the service, for messages
    needs: str  # the advice when the token is refused
    again: str  # how to try again, without a full stop
    seconds: int = 20
    longest_wait: int = 30

    def get(self, path: str, shape: type[T]) -> T:
        return self.send("GET", path, None, shape)

    def find(self, path: str, shape: type[T]) -> T | None:
        try:
            return self.get(path, shape)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def every(self, path: str, shape: type[list[T]]) -> list[T]:
        """All pages. They are asked for by number, since a link could lead anywhere."""
        items: list[T] = []
        for page in range(1, MOST_PAGES + 1):
            body, links = self._fetch("GET", f"{path}?per_page=100&page={page}", None, repeatable=True)
            items += self._decoded(path, body, shape)
            if 'rel="next"' not in links:
                return items
        raise ApiError(f"{path} has more than {MOST_PAGES} pages.")

    def send(self, method: str, path: str, fields: object, shape: type[T], *, repeatable: bool = True) -> T:
        """A request that is not `repeatable` may have taken effect although the server failed."""
        content = None if fields is None else msgspec.json.encode(fields)
        return self._decoded(path, self._fetch(method, path, content, repeatable=repeatable)[0], shape)

    def _fetch(
        self, method: str, path: str, content: bytes | None, *, repeatable: bool, attempt: int = 1
    ) -> tuple[bytes, str]:
        headers = self.headers | {"User-Agent": "donewell", "Content-Type": "application/json"}
        try:
            request = urllib.request.Request(self.address.rstrip("/") + path, content, headers, method=method)
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=self.seconds) as response:
                return response.read(_MOST_BYTES), response.headers.get("Link", "")
        except HTTPError as error:
            with error:
                wait = _wait_before_retry(error, attempt) if repeatable or error.code < 500 else None
                if wait is None or wait > self.longest_wait:
                    raise self._refusal(path, error) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise ApiError(f"{self.name} could not be reached ({cause}). {self.again}.") from None
        time.sleep(wait)
        return self._fetch(method, path, content, repeatable=repeatable, attempt=attempt + 1)

    def _refusal(self, path: str, error: HTTPError) -> ApiError:
        is_spent = error.headers.get("X-RateLimit-Remaining") == "0" or "Retry-After" in error.headers
        if error.code == 429 or is_spent:
            advice = f"It is busy, or the token's rate limit is used up. {self.again} later."
        else:
            advice = self.needs if error.code in (401, 403, 404) else f"{self.again}."
        try:
            answer = error.read(100_000)
        except (OSError, HTTPException):
            answer = b""
        asked = f" to {path}" if path else ""
        return ApiError(f"{self.name} answered {error.code}{asked}. {advice}", error.code, answer)

    def _decoded(self, path: str, body: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(body or b"null", type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            asked = f" to {path}" if path else ""
            raise ApiError(f"{self.name}'s answer{asked} is not what its API documents.") from None


def is_token(value: str) -> bool:
    """Whether a header can carry it."""
    return value.isascii() and value.isprintable() and bool(value) and " " not in value


def _wait_before_retry(error: HTTPError, attempt: int) -> int | None:
    asked = error.headers.get("Retry-After", "")
    wait = int(asked) if asked.isdecimal() else attempt if error.code >= 500 else None
    return wait if attempt < _ATTEMPTS else None
