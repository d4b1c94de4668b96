"""The status page in the real Chromium. Every request is stopped and counted."""

import re
import shutil

import pytest

from donewell.flow import events
from donewell.flow.items import create_item, record
from donewell.flow.parallel import backlog
from donewell.flow.starting import opening
from donewell.flow.status.board import board_of
from donewell.flow.status.page import status_page
from donewell.project import consent
from donewell.project.repo import Repo
from support.hostile import PIECES, RUN
from support.repos import Sandbox
from support.statuses import at_the_go

pytestmark = pytest.mark.hosts

HOSTILE = " ".join([*PIECES, f"`<img src=x onerror={RUN}>`", "{0} {} \u202e", "w" * 300])
OURS = "A ARTICLE CODE DD DETAILS DIV DL DT FIGCAPTION FIGURE FOOTER H1 H2 H3 HEADER I IMG LI MAIN NAV OL P PRE SECTION SPAN STRONG SUMMARY UL"
LOOK = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((details) => (details.open = true));
  document.addEventListener("click", (event) => event.preventDefault());
  for (const element of all("body *"))
    for (const name of ["click", "focus", "mouseover"]) element.dispatchEvent(new Event(name, {bubbles: true, cancelable: true}));
  return {
    tags: [...new Set(all("body *").map((element) => element.tagName))],
    handlers: all("*").flatMap((element) => element.getAttributeNames()).filter((name) => /^on|^autofocus/.test(name)),
    deadLinks: all("a").map((link) => link.getAttribute("href")).filter((href) => !document.getElementById(href.slice(1))),
    pictures: all("img").map((picture) => picture.naturalWidth),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    isDark: getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128,
  };
}"""


@pytest.fixture
def hostile_page(tmp_path):
    box = Sandbox(tmp_path / f"<img src=x onerror={RUN}>")
    at_the_go(box, HOSTILE)
    endings = [
        events.Asked(HOSTILE, "loop"),
        events.Refused(HOSTILE),
        events.Paused(box.repo.tree_of("HEAD")),
    ]
    for number, event in enumerate(endings):
        folder = tmp_path / f"{number} <script>{RUN}<b>"
        box.git("worktree", "add", "-q", "--detach", str(folder))
        repo = Repo.around(folder)
        item = create_item(repo, opening(repo, HOSTILE, "", 1, None)[0])
        for _ in range(3):
            record(repo, item, event)
    backlog.add(box.repo, f"Add {HOSTILE}")
    consent.take_answer(box.repo, consent.offer_for("", HOSTILE, [HOSTILE], "dw propose"))
    return status_page(board_of(box.repo))


def test_hostile_text_stays_text_and_the_page_stays_usable(hostile_page):
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import sync_playwright

    unguarded, removed = re.subn("<meta http-equiv.*", "", hostile_page)
    assert removed == 1
    requests = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, scheme in ((320, "dark"), (720, "light"), (1280, "light")):
            page = browser.new_page(
                viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True
            )
            page.on("request", lambda request: requests.append(request.url))
            page.set_content(unguarded)
            seen = page.evaluate(LOOK)
            assert set(seen.pop("tags")) <= set(OURS.split())
            assert seen == {
                "handlers": [],
                "deadLinks": [],
                "pictures": [1],
                "overflow": 0,
                "isDark": scheme == "dark",
            }
            assert page.evaluate("window.ran") is None
            shown = page.inner_text("body")
            assert shown.count(f"<script>{RUN}</script>") > 40 and "\u202e" not in shown
            if width != 720:
                assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    assert [url for url in requests if not url.startswith("data:")] == []
