"""Finds Playwright and an installed Chromium or Chrome, and the files that such a browser is made of."""

import importlib.util
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from donewell.browser.model import SITE_VARIABLE, Unavailable
from donewell.project.config import CONFIG_NAME
from donewell.sandbox.toolchains import playwrights_folder

VARIABLE = "DW_BROWSER"
_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "msedge"),
    # These systems do not put a browser on PATH.
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_DOWNLOADED = ("chrome-headless-shell", "headless_shell", "chrome", "*.app/Contents/MacOS/*")
_ALWAYS_BESIDE_IT = "icudtl.dat"
_PLACE_IN_A_SCRIPT = re.compile(rb"/opt/[\w./+-]+")
_MOST_SCRIPT_BYTES = 20_000
_FONT_CACHE = "/var/cache/fontconfig"  # without it, each start reads every font


def find_browser(setting: str | None) -> str:
    if not all(map(importlib.util.find_spec, ("playwright", "axe_playwright_python"))):
        remedy = "Install Donewell with its `browser` extra: in its clone, `uv tool install '.[browser]'`."
        raise Unavailable("no-browser", "Playwright is not installed", remedy)
    is_confined = SITE_VARIABLE in os.environ
    if path := installed_browser(setting, is_confined=is_confined):
        return path
    named = _named(setting)
    missing = f"there is no browser at {named}" if named else "neither Chromium nor Chrome was found"
    raise Unavailable(
        "no-browser",
        missing + " that can start in the sandbox, as a snap or a Flatpak cannot" * is_confined,
        f"Install one, as with `npx playwright install chromium`, or name it in {VARIABLE}, "
        f"or as `browser` under [app] in {CONFIG_NAME}.",
    )


def installed_browser(setting: str | None, *, is_confined: bool = False) -> str | None:
    named = _named(setting)
    found = filter(None, map(shutil.which, [os.path.expanduser(named)] if named else _candidates()))
    return next((os.path.abspath(path) for path in found if not (is_confined and _is_boxed(path))), None)


def browser_files(setting: str | None) -> list[str]:
    """What the sandbox must show. A folder is among them only if it is a browser's own."""
    if not (program := installed_browser(setting, is_confined=True)):
        return []
    real = Path(os.path.realpath(program))
    started = (Path(os.fsdecode(path)).parent for path in _PLACE_IN_A_SCRIPT.findall(_script(program)))
    folders = [
        *(folder for folder in (real.parent, *started) if (folder / _ALWAYS_BESIDE_IT).is_file()),
        *(folder for folder in real.parents if folder.suffix == ".app"),
    ]
    return [
        program,
        _FONT_CACHE,
        *(str(folder) for folder in folders if not Path.home().is_relative_to(folder)),
    ]


def _candidates() -> Iterator[str]:
    """The system's, and then those that Playwright downloaded, the newest first."""
    yield from _PROGRAMS
    builds = playwrights_folder().glob("chromium*-[0-9]*")
    for build in sorted(builds, key=lambda path: (path.name.rpartition("-")[2].zfill(9), path), reverse=True):
        yield from (str(path) for name in _DOWNLOADED for path in build.glob(f"*/{name}"))


def _is_boxed(program: str) -> bool:
    """A snap and a Flatpak are started by a service outside. On Ubuntu, `chromium-browser` leads to one."""
    return program.startswith("/snap/") or bool(re.search(rb"/snap/bin/|flatpak run", _script(program)))


def _script(program: str) -> bytes:
    """The text of a program that only starts another."""
    with suppress(OSError), open(program, "rb") as file:
        return file.read(_MOST_SCRIPT_BYTES) if file.read(2) == b"#!" else b""
    return b""


def _named(setting: str | None) -> str | None:
    """The variable comes before the project's setting, because it belongs to this machine."""
    return os.environ.get(VARIABLE) or setting
