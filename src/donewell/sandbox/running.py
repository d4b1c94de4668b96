"""Chooses the sandbox for this machine, and runs one command in it."""

import os
import re
import shlex
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol

from donewell.project.errors import DwError
from donewell.project.process import Finished, run_command
from donewell.sandbox import bubblewrap, sandbox_runtime
from donewell.sandbox.access import Access
from donewell.sandbox.toolchains import playwrights_folder, tool_paths

Kind = Literal["bubblewrap", "sandbox-runtime"]
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")
_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TERM|CI|NO_COLOR|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME"
    r"|PYTHON\w+|PYTEST_(ADDOPTS|PLUGINS|DISABLE\w+)|MYPYPATH|PYENV_(ROOT|VERSION)|NODE_(OPTIONS|ENV|PATH)"
    r"|GO(FLAGS|OS|ARCH|TOOLCHAIN|PATH|ROOT|MODCACHE)|CGO_ENABLED|RUST(FLAGS|UP_HOME|UP_TOOLCHAIN)|CARGO_HOME"
    rf"|VOLTA_HOME|PLAYWRIGHT_BROWSERS_PATH|DW_BROWSER|{'|'.join(_CERTIFICATES)}"
)
# These lead to code that the command may have written, so the programs around the sandbox never get them.
_ONLY_INSIDE = ("PATH", "NODE_OPTIONS", "NODE_PATH")


class Backend(Protocol):
    def fault(self) -> str:
        """Why it cannot be used here, and what to do. Empty if it can."""

    def enclose(
        self, command: str, access: Access, cwd: str, folder: Path, refused: list[str]
    ) -> AbstractContextManager[list[str]]:
        """The arguments that run a shell command inside. `folder` is empty, and is for this run alone."""


BACKENDS: dict[Kind, Backend] = {"bubblewrap": bubblewrap, "sandbox-runtime": sandbox_runtime}


def choose_sandbox() -> Kind:
    """The one for this system, after trying it."""
    kinds: dict[str, Kind] = {"linux": "bubblewrap", "darwin": "sandbox-runtime"}
    kind = kinds.get(sys.platform)
    fault = BACKENDS[kind].fault() if kind else "Donewell has none for this system. Use WSL 2"
    if fault or not kind:
        raise DwError(f"there is no sandbox: {fault}, or choose to run without one, with --no-sandbox.")
    return kind


def harmless_variables(listed: Iterable[str] = ()) -> dict[str, str]:
    """Of the person's environment, which may hold any secret."""
    names = set(listed)
    return {name: value for name, value in os.environ.items() if name in names or _HARMLESS.fullmatch(name)}


def with_tools(access: Access) -> Access:
    certificates = [os.path.abspath(os.environ[name]) for name in _CERTIFICATES if os.environ.get(name)]
    return access | Access(read=[*tool_paths(os.environ.get("PATH", os.defpath), Path.home()), *certificates])


def run_sandboxed(
    kind: Kind,
    command: str,
    access: Access,
    *,
    cwd: str | Path,
    environment: dict[str, str],
    log: Path,
    seconds: float,
    cancel: threading.Event | None = None,
    redirection: str = "",
    refused: list[str] | None = None,
) -> Finished:
    """As `run_command`. `redirection` is done outside, and `refused` collects addresses that were denied."""
    inside = [f"{name}={environment[name]}" for name in _ONLY_INSIDE if name in environment]
    command = f"export {shlex.join(inside)}\n{command}" if inside else command
    outside = {name: value for name, value in environment.items() if name not in _ONLY_INSIDE}
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    outside["PATH"] = os.pathsep.join(folder for folder in folders if os.path.isabs(folder))
    outside.setdefault("PLAYWRIGHT_BROWSERS_PATH", str(playwrights_folder()))  # the cache moves in there
    refused = [] if refused is None else refused
    with (
        tempfile.TemporaryDirectory(prefix="dw-", ignore_cleanup_errors=True) as folder,
        BACKENDS[kind].enclose(command, with_tools(access), str(cwd), Path(folder), refused) as arguments,
    ):
        whole = f"exec {shlex.join(arguments)} {redirection}"
        return run_command(whole, cwd=cwd, environment=outside, log=log, seconds=seconds, cancel=cancel)
