"""Notes what goes wrong in a page, and tells when it has come to rest."""

import asyncio
import time
from importlib.resources import files
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, ConsoleMessage, Page, Request, Response

from donewell.project.findings import Finding, counted, finding, listing
from donewell.project.secrets import scrub

_MOST_NOTED = 100
_QUIET_SECONDS = 0.1
_SETTLE_SECONDS = 3
_AXE = """async () => {
  const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const { violations } = await axe.run({ runOnly: tags, resultTypes: ["violations"], iframes: false });
  return violations.map((found) => ({ ...found, nodes: found.nodes.map((node) => node.target.join(" ")) }));
}"""


class Watch:
    def __init__(self, context: BrowserContext, url: str) -> None:
        self._origin = "{0.scheme}://{0.netloc}/".format(urlsplit(url))
        self._errors: dict[str, Finding] = {}
        self._loading: set[Request] = set()
        context.on("console", self._on_console)
        context.on("weberror", lambda thrown: self._note("page-error", f"uncaught: {thrown.error.message}"))
        context.on("request", lambda request: self._loading.add(request))
        context.on("requestfinished", lambda request: self._loading.discard(request))
        context.on("requestfailed", self._on_failure)
        context.on("response", self._on_response)
        context.on("dialog", lambda dialog: dialog.accept())

    @property
    def errors(self) -> list[Finding]:
        return list(self._errors.values())

    def without_origin(self, text: str) -> str:
        """The port may differ from run to run, and the same fault must read the same."""
        return text.replace(self._origin, "/") if self._origin.startswith("http") else text

    async def settle(self) -> None:
        started = quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < _QUIET_SECONDS:
            if time.monotonic() - started > _SETTLE_SECONDS:
                self._loading.clear()  # streams and long polls never finish, so they are waited for once
                return
            await asyncio.sleep(0.02)
            if self._loading:
                quiet_since = time.monotonic()

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "assert") and not message.text.startswith("Failed to load resource"):
            self._note("console-error", message.text)

    def _on_failure(self, request: Request) -> None:
        self._loading.discard(request)
        if request.failure != "net::ERR_ABORTED":  # the page moved on, or cancelled it
            self._note("failed-request", f"{request.method} {request.url} failed: {request.failure}")

    def _on_response(self, response: Response) -> None:
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            self._note(
                "failed-request", f"{response.request.method} {response.url} answers {response.status}"
            )

    def _note(self, rule: str, message: str) -> None:
        if len(self._errors) < _MOST_NOTED:
            text = scrub(self.without_origin(message[:5000])).strip().partition("\n")[0][:300]
            found = finding(f"browser/{rule}", "notice", text, "Find its cause, if this change brought it.")
            self._errors[found.id] = found


async def violations(page: Page) -> list[Finding]:
    """Of WCAG 2.2, levels A and AA, as axe-core sees them."""
    script = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")
    await page.evaluate(f"{script};null")
    return [
        finding(
            f"accessibility/{found['id']}",
            "notice",
            f"{found['help']} ({found['impact']}; {counted(len(found['nodes']), 'element')})",
            f"See {found['helpUrl'].partition('?')[0]}",
            about=found["id"],
            detail=listing(found["nodes"]),
        )
        for found in await page.evaluate(_AXE)
    ]


async def overflow(page: Page) -> list[Finding]:
    if await page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 1:
        return []
    message = "the page scrolls sideways at phone width"
    return [finding("browser/overflow", "notice", message, "Let the widest element wrap or shrink.")]
