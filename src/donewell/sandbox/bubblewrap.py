"""The sandbox on Linux: new namespaces, no capabilities, and an empty root with only what is needed."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from donewell.sandbox import bridge
from donewell.sandbox.access import Access, is_inside, real_paths
from donewell.sandbox.addresses import parse_address
from donewell.sandbox.proxy import Proxy
from donewell.sandbox.toolchains import installation_of

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_BRIDGE = Path(bridge.__file__).read_bytes()
_MOST_LINKS = 40


def fault() -> str:
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed. Install the package `bubblewrap`"
    trial = [program, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    said = done.stderr.strip()
    return (
        f"bubblewrap cannot start here ({said}). Allow it to make user namespaces" if done.returncode else ""
    )


@contextmanager
def enclose(command: str, access: Access, cwd: str, folder: Path, refused: list[str]) -> Iterator[list[str]]:
    inner = ["/bin/sh", "-c", command]
    with ExitStack() as cleanup:
        if addresses := [parse_address(text) for text in access.addresses]:
            door, script, python = folder / "proxy", folder / "bridge.py", os.path.realpath(sys.executable)
            cleanup.enter_context(closing(Proxy(str(door), addresses, refused)))
            script.write_bytes(_BRIDGE)
            local = [str(address) for address in addresses if address.is_local]
            inner = [python, "-I", "-S", str(script), str(door), command, *local]
            access |= Access(read=[str(door), str(script), *installation_of(python)])
        mounts = _mounts(access, folder)
        yield [shutil.which("bwrap") or "bwrap", *_ISOLATION, *mounts, "--chdir", cwd, "--", *inner]


def _mounts(access: Access, folder: Path) -> list[str]:
    writable, readable = real_paths(access.write), real_paths(access.read)
    home = os.path.realpath(Path.home())
    blank = [path for path in ("/tmp", "/var/tmp", home, *access.blank) if path != "/"]
    # For one path, a later line replaces an earlier one.
    mounts = {path: ["--tmpfs", path] for path in blank}
    mounts |= {path: ["--ro-bind", path, path] for path in _not_implied(readable, [*writable, *blank])}
    mounts |= {path: ["--bind", path, path] for path in writable}
    for path in real_paths(access.hide):
        mounts[path] = ["--tmpfs", path] if os.path.isdir(path) else _stand_in(path, "", folder)
    mounts |= {path: _stand_in(path, text, folder) for path, text in access.stand_ins.items()}
    for path in (*access.read, *access.write, str(Path.home())):
        links = (link for link in _links_on_the_way(path) if not is_inside(link, [*readable, *writable]))
        mounts |= {link: ["--symlink", os.readlink(link), link] for link in links}
    ordered = (word for path in sorted(mounts) for word in mounts[path])
    return ["--proc", "/proc", "--dev", "/dev", *ordered, "--remount-ro", "/"]


def _not_implied(readable: list[str], others: list[str]) -> list[str]:
    """Each mount takes time, and a path inside a read-only folder needs none."""
    kept: list[str] = []
    for path in readable:
        nearest = max((each for each in (*kept, *others) if is_inside(path, [each])), key=len, default=None)
        if nearest not in kept or nearest in others:
            kept.append(path)
    return kept


def _stand_in(path: str, text: str, folder: Path) -> list[str]:
    file = folder / f"stand-in-{os.urandom(4).hex()}"
    file.write_text(text, encoding="utf-8")
    return ["--ro-bind", str(file), path]


def _links_on_the_way(path: str) -> list[str]:
    """Such as /bin, which on most systems leads to /usr/bin."""
    links: list[str] = []
    place, parts = "/", list(Path(path).parts[1:]) if os.path.exists(path) else []
    while parts and len(links) < _MOST_LINKS:
        step = os.path.normpath(os.path.join(place, parts.pop(0)))
        if os.path.islink(step):
            links.append(step)
            parts[:0] = Path(os.readlink(step)).parts
        else:
            place = step
    return links
