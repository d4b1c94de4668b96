"""Pages in the real Chromium, with no network but the test's server."""

import html
import json
import os
import re
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from donewell.documents.html.render import render_page
from donewell.documents.reading import parse_document
from donewell.selftest.rigs.offline import offline
from support.documents import BRAINSTORM, BRAINSTORM_PATH, PLAN, PLAN_PATH, edited
from support.hostile import BEACON, HOSTILE_PLAN, PORT, RUN

pytestmark = pytest.mark.hosts

# A page can run nothing, so a frame around it does the looking.
FRAME = """<!doctype html><link rel="icon" href="data:,"><iframe src="/page" width="{width}" height="800"></iframe>
<output></output><script>
onload = async () => {{
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const look = async () => {{ {script} }};
  document.querySelector("output").textContent = JSON.stringify(await look());
}};
</script>"""
PROVOKE = """
  const schemes = [...new Set(all("a").map((link) => link.protocol))];
  page.addEventListener("click", (event) => event.preventDefault());
  for (const element of all("*"))
    for (const name of ["click", "focus", "mouseover"]) element.dispatchEvent(new Event(name, {bubbles: true, cancelable: true}));
  await new Promise((resolve) => setTimeout(resolve, 300));
  return {ran: Boolean(window.ran), schemes, text: page.body.innerText};
"""
MEASURE = """
  const style = (element) => frames[0].getComputedStyle(element);
  const linear = (part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
  const light = (colour) => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part, at) => sum + linear(+part) * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (element) => style(element).backgroundColor.startsWith("rgba") ? behind(element.parentElement) : style(element).backgroundColor;
  const contrast = (element) => { const ratio = light(style(element).color) / light(behind(element)); return Math.max(ratio, 1 / ratio); };
  const card = page.querySelector("#u1 details"), wasOpen = card?.open;
  card?.querySelector("summary").click();
  all("details").slice(1).forEach((details) => (details.open = true));
  return {
    dark: light(behind(page.body)) < 0.5,
    contrast: Math.min(...all("body *").filter((element) => element.textContent.trim()).map(contrast)),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    folds: !card || (wasOpen && !card.open),
  };
"""


@pytest.fixture
def look(tmp_path):
    def look(page, script, width=1200, dark=False):
        """What the script returns, and the requests that the page made."""
        served, requests = {"/": FRAME.format(width=width, script=script), "/page": page}, []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.end_headers()
                self.wfile.write(served.get(self.path, "").encode())

        command = [
            shutil.which("chromium"),
            *("--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"),
            "--no-sandbox",  # the namespace makes everyone root, and Chromium will not sandbox root
            f"--user-data-dir={tmp_path}/profile",
            f"--blink-settings=preferredColorScheme={0 if dark else 1}",
            *("--virtual-time-budget=3000", "--dump-dom", f"http://127.0.0.1:{PORT}/"),
        ]
        environment = {"HOME": str(tmp_path), "PATH": os.defpath}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "encoding": "utf-8"}
        with offline(command, {PORT: Handler}, env=environment, **pipes) as browser:
            frame, _ = browser.communicate(timeout=120)
        result = html.unescape(re.search("<output>(.*)</output>", frame)[1])
        return json.loads(result), [path for path in requests if path not in served]

    return look


def test_hostile_text_stays_text_even_without_the_content_security_policy(look):
    page = render_page(parse_document(PLAN_PATH, HOSTILE_PLAN))
    seen, requests = look(re.sub("<meta http-equiv.*", "", page), PROVOKE)
    assert (seen["ran"], seen["schemes"], requests) == (False, ["http:"], [])
    assert f"<script>{RUN}</script>" in seen["text"]


def test_the_policy_alone_stops_what_was_added_by_hand(look):
    added = f'<script>{RUN}</script><img src="{BEACON}"></main>'
    page = edited(render_page(parse_document(PLAN_PATH, PLAN)), "</main>", added)
    for text, gets_through in ((page, False), (re.sub("<meta http-equiv.*", "", page), True)):
        seen, requests = look(text, PROVOKE)
        assert seen["ran"] == bool(requests) == gets_through


@pytest.mark.parametrize(
    ("path", "text", "width", "dark"),
    [
        (PLAN_PATH, PLAN, 320, True),
        (PLAN_PATH, PLAN, 1200, False),
        (BRAINSTORM_PATH, BRAINSTORM, 320, False),
        (BRAINSTORM_PATH, BRAINSTORM, 1200, True),
    ],
    ids=["plan-narrow-dark", "plan-wide-light", "brainstorm-narrow-light", "brainstorm-wide-dark"],
)
def test_a_page_is_legible_and_fits(look, path, text, width, dark):
    long = "x" * 300
    page = render_page(parse_document(path, f"{text}\n## {long}\n\n`{long}`\n\n| {long} |\n|---|\n"))
    seen, _ = look(page, MEASURE, width, dark)
    assert (seen["dark"], seen["overflow"], seen["folds"]) == (dark, 0, True)
    assert seen["contrast"] >= 4.5
