"""Finds what programs need in order to run, without the settings and logins that lie beside them."""

import glob
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from donewell.sandbox.access import is_inside

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
# Not the whole of /etc, where root would find passwords and keys.
_SETTINGS = """
    alternatives ca-certificates chromium* crypto-policies fonts group hosts java* ld.so.* localtime
    mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/cert* protocols python3* services
    ssl/cert* ssl/openssl.cnf terminfo timezone
"""
# Toolchains and downloaded packages: the variable that moves each, its usual place, and the parts to show.
_STORES = (
    ("RUSTUP_HOME", ".rustup", [""]),
    ("CARGO_HOME", ".cargo", ["registry", "git"]),
    ("GOPATH", "go", ["pkg/mod"]),
    ("GOMODCACHE", "go/pkg/mod", [""]),
    ("PYTHONUSERBASE", ".local", ["lib"]),
    ("VOLTA_HOME", ".volta", ["tools"]),
)
# Beside these, Playwright keeps profiles, with their cookies.
_BROWSER_BUILD = re.compile(r"(chromium|firefox|webkit|ffmpeg)\w*-\d+")
_VERSION_FILES = (".tool-versions", ".python-version")
# A folder that has one of these is a toolchain, and nothing else.
_MARKS = ("pyvenv.cfg", "conda-meta", "go.env", "include/node", "lib/python3*/os.py", "lib/jvm.cfg", "Cellar")


@cache
def tool_paths(search_path: str, home: Path) -> list[str]:
    """Everything to show, read-only, so that the programs on this PATH run."""
    paths = [*_SYSTEM, *(path for name in _SETTINGS.split() for path in glob.glob(f"/etc/{name}"))]
    paths += [str(home / name) for name in _VERSION_FILES]
    for variable, usual, parts in _STORES:
        paths += [str(Path(os.environ.get(variable) or home / usual, part)) for part in parts]
    paths += [str(path) for path in playwrights_folder().glob("*") if _BROWSER_BUILD.fullmatch(path.name)]
    for folder in dict.fromkeys(search_path.split(os.pathsep)):
        if os.path.isabs(folder) and os.path.isdir(folder) and not _holds_the_home(Path(folder)):
            paths += _of_a_folder(Path(folder))
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def playwrights_folder() -> Path:
    """Where it puts the browsers that it downloads."""
    caches = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform)
    cache = Path.home() / (caches or os.environ.get("XDG_CACHE_HOME") or ".cache")
    return Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or cache / "ms-playwright").absolute()


def installation_of(program: str) -> list[str]:
    """A program, and the package or toolchain that it is part of."""
    if not os.path.exists(program):
        return []
    real = Path(os.path.realpath(program))
    paths = [program, *_toolchain_around(real.parent)]
    if (python := real.with_name("python")).is_symlink():  # a virtualenv's, which lives elsewhere
        paths += installation_of(str(python)) if python.resolve().parent != real.parent else []
    return paths


def _of_a_folder(folder: Path) -> list[str]:
    paths = [str(folder), *_toolchain_around(folder)]
    if os.path.realpath(folder) not in ("/usr/bin", "/usr/sbin"):
        with suppress(PermissionError):
            links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
            outward = [link for link in links if not is_inside(os.path.realpath(link), [*paths, "/usr"])]
            paths += [path for link in outward if os.path.isfile(link) for path in installation_of(link)]
    return paths


def _toolchain_around(folder: Path) -> list[str]:
    if "node_modules" in folder.parts:
        return [str(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))]
    for prefix in folder.parents[:3] if folder.name == "bin" else ():
        if not _holds_the_home(prefix) and any(glob.glob(mark, root_dir=prefix) for mark in _MARKS):
            return [str(prefix)]
    is_a_version_manager = folder.name == "shims" and not _holds_the_home(folder.parent)
    return [str(folder.parent)] if is_a_version_manager else []


def _holds_the_home(folder: Path) -> bool:
    """`~/.local` counts, because it holds both programs and logins."""
    return (Path.home() / ".local").is_relative_to(folder)
