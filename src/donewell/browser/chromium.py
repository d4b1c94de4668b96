"""Finds Playwright and an installed Chromium or Chrome."""

import importlib.util
import os
import shutil

from donewell.browser.model import Unavailable
from donewell.project.config import CONFIG_NAME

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


def find_browser(setting: str | None) -> str:
    if not all(map(importlib.util.find_spec, ("playwright", "axe_playwright_python"))):
        remedy = "Install Donewell with its `browser` extra: in its clone, `uv tool install '.[browser]'`."
        raise Unavailable("no-browser", "Playwright is not installed", remedy)
    if path := installed_browser(setting):
        return path
    named = _named(setting)
    raise Unavailable(
        "no-browser",
        f"there is no browser at {named}" if named else "neither Chromium nor Chrome is on PATH",
        f"Install one, or name it in {VARIABLE}, or as `browser` under [app] in {CONFIG_NAME}.",
    )


def installed_browser(setting: str | None) -> str | None:
    named = _named(setting)
    found = map(shutil.which, [os.path.expanduser(named)] if named else _PROGRAMS)
    return next((os.path.abspath(path) for path in found if path), None)


def _named(setting: str | None) -> str | None:
    """The variable comes before the project's setting, because it belongs to this machine."""
    return os.environ.get(VARIABLE) or setting
