"""Where a browser is looked for, and what the sandbox is shown of it."""

import pytest

from donewell.browser.chromium import browser_files, installed_browser
from donewell.sandbox.access import Access
from donewell.sandbox.running import with_tools


@pytest.fixture
def program(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.delenv("PLAYWRIGHT_BROWSERS_PATH", raising=False)

    def make(path, text=""):
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
        (home / path).chmod(0o755)
        return str(home / path)

    return make


def test_a_snap_gives_way_to_playwrights_newest_download_whose_profiles_stay_hidden(program):
    snap = program("bin/chromium-browser", '#!/bin/sh\nexec /snap/bin/chromium "$@"')
    program(".cache/ms-playwright/chromium-999/chrome-linux/chrome")
    newest = program(".cache/ms-playwright/chromium-1200/chrome-linux64/chrome")
    cookies = program(".cache/ms-playwright/mcp-chrome-1/Default/Cookies")

    assert (installed_browser(None), installed_browser(None, is_confined=True)) == (snap, newest)
    shown = with_tools(Access(read=browser_files(None)))
    assert shown.shows(newest) and not shown.shows(cookies)


def test_only_a_browsers_own_folder_is_shown(program):
    unpacked, data = program("chrome/chrome"), program("chrome/icudtl.dat")
    loose, letter = program("Downloads/chrome"), program("Downloads/letter.txt")

    assert Access(read=browser_files(unpacked)).shows(data)
    assert Access(read=browser_files(loose)).shows(loose)
    assert not Access(read=browser_files(loose)).shows(letter)
