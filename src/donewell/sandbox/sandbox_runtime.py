"""The sandbox on macOS: Anthropic's sandbox-runtime, `srt`, which brings its own allow-list proxy."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from donewell.project.errors import DwError
from donewell.sandbox.access import Access, is_inside, real_paths
from donewell.sandbox.addresses import parse_address
from donewell.sandbox.toolchains import installation_of

# It denies what is listed and shows the rest, so these are all the places where people's files lie.
_PRIVATE = ("/Users", "/Volumes", "/home", "/tmp", "/var/tmp", "/var/folders")


def fault() -> str:
    if not shutil.which("srt"):
        return "sandbox-runtime is not installed. Run `npm install -g @anthropic-ai/sandbox-runtime`"
    with tempfile.TemporaryDirectory() as folder, enclose(":", Access(), "/", Path(folder), []) as trial:
        done = subprocess.run(trial, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return f"sandbox-runtime cannot start here ({done.stderr.strip()}). Repair it" if done.returncode else ""


@contextmanager
def enclose(command: str, access: Access, cwd: str, folder: Path, refused: list[str]) -> Iterator[list[str]]:
    """It cannot show one file in place of another, so the file of a stand-in is readable as it is."""
    program = shutil.which("srt") or "srt"
    home, temporary = folder / "home", folder / "tmp"
    temporary.mkdir()
    _link_into(home, access.read)
    addresses = [parse_address(text) for text in access.addresses]
    writable = real_paths([*access.write, str(home), str(temporary)])
    readable = real_paths([*access.read, *access.stand_ins, *installation_of(program)])
    hidden = real_paths(access.hide)
    private = real_paths([*_PRIVATE, str(Path.home()), tempfile.gettempdir(), *access.blank])
    not_writable = [path for path in (*readable, *hidden) if path not in writable]
    if odd := [path for path in (*private, *readable, *writable, *hidden) if set(path) & set("*?[]")]:
        raise DwError(f"sandbox-runtime would read {odd[0]} as a pattern. Use a path without * ? [ or ].")
    settings = {
        "network": {
            "allowedDomains": [str(address) for address in addresses],
            "deniedDomains": [],
            "allowLocalBinding": access.local_ports,
            "allowUnixSockets": real_paths([str(temporary)]) if access.local_ports else [],  # for Chromium
        },
        "filesystem": {
            "denyRead": [*private, *hidden],
            "allowRead": [*(path for path in readable if path not in hidden), *writable],
            "allowWrite": writable,
            "denyWrite": [path for path in not_writable if is_inside(path, writable)],
        },
    }
    (folder / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    variables = [f"HOME={home}", f"TMPDIR={temporary}"]
    if not access.local_ports and any(address.is_local for address in addresses):  # only its proxy gets there
        variables += ["NO_PROXY=", "no_proxy="]
    inner = shlex.join(["/usr/bin/env", *variables, "/bin/sh", "-c", command])
    # Its own sockets go to its temporary folder, which the command must be able to reach.
    yield ["/usr/bin/env", f"TMPDIR={temporary}", program, f"--settings={folder}/settings.json", "-c", inner]


def _link_into(home: Path, readable: list[str]) -> None:
    """Tools need a home that they can write, and look for their toolchains in it."""
    home.mkdir()
    linked: list[str] = []
    for path in sorted(readable):
        if Path.home() in Path(path).parents and os.path.exists(path) and not is_inside(path, linked):
            link = home / Path(path).relative_to(Path.home())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
            linked.append(path)
