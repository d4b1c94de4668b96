"""What a forge must do, and how its program is asked."""

import os
import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TypeVar

import msgspec

from donewell.project.errors import DwError
from donewell.project.repo import Repo, clean_environment
from donewell.project.secrets import scrub
from donewell.project.terminal import printable
from donewell.ship.remotes import Site

T = TypeVar("T")

_SECONDS = 60
_REQUEST_URL = re.compile(r"https?://(?:www\.)?(.+?)/(?:pull|(?:-/)?merge_requests)/(\d+)(?:[/?#].*)?")
_QUIET = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_NO_UPDATE_NOTIFIER": "1", "GLAB_CHECK_UPDATE": "false"}


class ForgeError(DwError):
    """The forge gave no usable answer."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """A pull or merge request. Its title and body are data, whoever wrote them."""

    number: int
    url: str
    title: str
    body: str
    author: str
    is_mine: bool
    is_open: bool
    base: str  # the branch that it would be merged into
    branch: str  # the author's
    head: str  # its newest commit
    remote: str  # `git fetch REMOTE FETCH_REF` brings the head, even from a fork
    fetch_ref: str


class Forge(ABC):
    program: str
    noun: str
    longest_body: int  # in characters

    def __init__(self, repo: Repo, target: Site, source: Site) -> None:
        self.repo = repo
        self.target = target
        self.source = source  # where the branch is pushed: the target, or a fork of it

    def request(self, ref: str) -> Request:
        """By number (`12`, `#12`, `!12`), by URL, or the open one of a branch."""
        ref = ref.strip()
        if found := _REQUEST_URL.fullmatch(ref):
            if found[1].lower() != f"{self.target.host}/{self.target.project}".lower():
                raise ForgeError(f"{printable(ref)} is not in {self.target.address}. Use a clone of its own.")
            return self._numbered(int(found[2]))
        if re.fullmatch(r"[#!]?[0-9]+", ref):
            return self._numbered(int(ref.lstrip("#!")))
        if request := self.open_request(ref):
            return request
        raise ForgeError(f"no {self.noun} is open for the branch {printable(ref)}. Give a number or a URL.")

    @abstractmethod
    def open_request(self, branch: str) -> Request | None: ...

    @abstractmethod
    def create(self, *, branch: str, base: str, title: str, body: str) -> Request: ...

    @abstractmethod
    def update(self, request: Request, *, base: str, title: str, body: str) -> Request: ...

    @abstractmethod
    def comment(self, request: Request, body: str) -> None: ...

    @abstractmethod
    def _numbered(self, number: int) -> Request: ...

    def _api(self, method: str, path: str, shape: type[T], fields: dict[str, object] | None = None) -> T:
        """Text travels in a file. A path must be percent-encoded, or the program expands parts of it."""
        command = [self.program, "api", "--hostname", self.target.host, "--method", method, path]
        with tempfile.TemporaryDirectory(prefix="dw-") as folder:
            if fields:
                body_file = Path(folder, "body.json")
                body_file.write_bytes(msgspec.json.encode(fields))
                command += ["--header", "Content-Type: application/json", "--input", os.fspath(body_file)]
            answer = self._run(command)
        try:
            return msgspec.json.decode(answer, type=shape)
        except msgspec.DecodeError:
            raise ForgeError(
                f"{self.target.host}'s answer to {path} is not what its API documents."
            ) from None

    def _run(self, command: list[str]) -> bytes:
        sign_in = f"`{self.program} auth login --hostname {self.target.host}`"
        try:
            done = subprocess.run(
                command,
                cwd=self.repo.root,
                env=clean_environment() | _QUIET,
                input=b"",
                capture_output=True,
                timeout=_SECONDS,
            )
        except FileNotFoundError:
            raise ForgeError(f"`{self.program}` is not on PATH. Install it, and run {sign_in}.") from None
        except subprocess.TimeoutExpired:
            raise ForgeError(f"{self.target.host} did not answer in {_SECONDS} s. Try again later.") from None
        if done.returncode:
            said = " ".join(scrub((done.stderr + done.stdout).decode(errors="replace")).split())[:500]
            advice = f"Run {sign_in}." if "401" in said else "Try again once that is settled."
            raise ForgeError(f"`{self.program}` failed: {printable(said)} {advice}")
        return done.stdout
