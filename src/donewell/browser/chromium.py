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
    """The variable comes before the project's setting, because it belongs to this machine."""
    if not all(map(importlib.util.find_spec, ("playwright", "axe_playwright_python"))):
        remedy = "Install Donewell with its `browser` extra, as in `uv tool install 'donewell[browser]'`."
        raise Unavailable("no-browser", "Playwright is not installed", remedy)
    named = os.environ.get(VARIABLE) or setting
    for program in [os.path.expanduser(named)] if named else _PROGRAMS:
        if path := shutil.which(program):
            return os.path.abspath(path)
    raise Unavailable(
        "no-browser",
        f"there is no browser at {named}" if named else "neither Chromium nor Chrome is on PATH",
        f"Install one, or name it in {VARIABLE}, or as `browser` under [app] in {CONFIG_NAME}.",
    )
