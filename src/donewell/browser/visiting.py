"""Opens the browser, and takes each journey through it in a fresh profile."""

import asyncio
import os
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright, async_playwright

from donewell.browser.acting import HEIGHT, LOAD_SECONDS, STEP_SECONDS, Actor, Unmet
from donewell.browser.model import SITE_VARIABLE, WIDTHS, Screenshot, StepResult, Unavailable, Visit
from donewell.browser.steps import Step
from donewell.browser.trips import Journey
from donewell.browser.watching import Watch, overflow, violations
from donewell.project.findings import Finding, finding
from donewell.project.secrets import scrub

_TALLEST_PICTURE = 10_000
_FROZEN_SECONDS = LOAD_SECONDS + 10  # Playwright puts no limit on a question to a page in an endless loop


def visit_all(
    program: str, journeys: list[Journey], *, is_own_app: bool, given_up: Callable[[], bool] = lambda: False
) -> list[Visit]:
    """Once `given_up`, only the visits that were finished are returned."""
    visits: list[Visit] = []

    async def travel(browser: Browser, share: list[Journey]) -> None:
        for journey in share:
            visits.append(await _visit(browser, journey, is_own_app))

    async def supervise(share: list[Journey]) -> None:
        async with async_playwright() as playwright, await _launch(playwright, program) as browser:
            travelling = asyncio.create_task(travel(browser, share))
            while not travelling.done() and not given_up():
                await asyncio.wait([travelling], timeout=0.05)
            if travelling.cancel():
                await asyncio.wait([travelling])
            else:
                travelling.result()

    try:
        # A browser of one process ends with its first profile.
        for share in [[journey] for journey in journeys] if _has_one_process() else [journeys]:
            asyncio.run(supervise(share))
    except Error as error:
        remedy = f"See that `{program} --headless` works on this machine."
        raise Unavailable("no-browser", f"the browser did not work: {_reason(error)}", remedy) from None
    return visits


async def _launch(playwright: Playwright, program: str) -> Browser:
    """Chromium's sandbox cannot start as root, nor in most containers."""
    environment: dict[str, str | float | bool] = {**os.environ}
    if len(os.environ.get("TMPDIR", "")) > 50:  # it makes a socket there, whose path may have only 103 bytes
        del environment["TMPDIR"]
    # An agent in the sandbox then sees a page as the gate does, and the browser's own calls home go nowhere.
    flags = ["--no-proxy-server"] if SITE_VARIABLE in os.environ else []
    launch = partial(playwright.chromium.launch, executable_path=program, env=environment, args=flags)
    if _has_one_process():
        environment["MAC_CHROMIUM_TMPDIR"] = os.environ.get("TMPDIR", "")  # it does not read TMPDIR there
        return await launch(args=[*flags, "--single-process"])
    if os.name == "nt" or os.geteuid():
        try:
            return await launch(chromium_sandbox=True)
        except Error as error:
            if "sandbox" not in error.message.lower():
                raise
    return await launch()


def _has_one_process() -> bool:
    """Chromium's processes find each other by a Mach service, which sandbox-runtime lets nobody register."""
    return sys.platform == "darwin" and "SANDBOX_RUNTIME" in os.environ


async def _visit(browser: Browser, journey: Journey, is_own_app: bool) -> Visit:
    started, visit = time.monotonic(), Visit()
    async with await browser.new_context(
        viewport={"width": WIDTHS["desktop"], "height": HEIGHT},
        ignore_https_errors=is_own_app,
        accept_downloads=False,
    ) as context:
        context.set_default_timeout(STEP_SECONDS * 1000)
        watch = Watch(context, journey.url)
        actor = Actor(await context.new_page(), watch, journey.url)
        await _follow(actor, journey, visit)
        if journey.out and actor.page.url.startswith(("http", "file")):
            try:
                await asyncio.wait_for(_record(actor, Path(journey.out), visit), 2 * _FROZEN_SECONDS)
            except (Error, TimeoutError) as error:
                message = f"browser: the page could not be recorded: {_reason(error)}"
                visit.findings.append(finding("incomplete/page", "notice", message, "Open it to see why."))
        visit.findings[:0] = watch.errors
    visit.seconds = time.monotonic() - started
    return visit


async def _follow(actor: Actor, journey: Journey, visit: Visit) -> None:
    steps = journey.steps
    if next((step.action for step in steps if step.action != "width"), None) != "open":
        steps = [
            Step(0, f"open {scrub(actor.watch.without_origin(journey.url))}", "open", value=journey.url),
            *steps,
        ]
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if visit.failure:
            visit.steps.append(StepResult(step.line, step.text, "not run"))
            continue
        try:
            await asyncio.wait_for(actor.perform(step), _FROZEN_SECONDS)
            is_foreseen = following is not None and following.action == "status"
            if step.action in ("open", "reload") and actor.status >= 400 and not is_foreseen:
                raise Unmet(f"the page answers {actor.status}")
            if step.action == "screenshot" and journey.out:
                picture = _picture(actor, Path(journey.out, f"step-{step.value}.png"))
                visit.screenshots.append(await asyncio.wait_for(picture, _FROZEN_SECONDS))
            visit.steps.append(StepResult(step.line, step.text, "passed"))
        except (Unmet, Error, TimeoutError) as error:
            reason = scrub(actor.watch.without_origin(_reason(error)))
            visit.steps.append(StepResult(step.line, step.text, "failed", reason))


async def _record(actor: Actor, out: Path, visit: Visit) -> None:
    """The page as the steps left it, at both widths."""
    dom = await asyncio.wait_for(actor.page.content(), 3 * STEP_SECONDS)
    (out / "dom.html").write_text(scrub(dom), "utf-8", errors="replace")
    found: dict[str, Finding] = {}
    for place, (size, name) in enumerate((("desktop", "screenshot.png"), ("phone", "screenshot-phone.png"))):
        await actor.resize(WIDTHS[size])
        await actor.watch.settle()
        visit.screenshots.insert(place, await _picture(actor, out / name))
        found |= {violation.id: violation for violation in await violations(actor.page)}
    visit.findings += [*await overflow(actor.page), *found.values()]


async def _picture(actor: Actor, path: Path) -> Screenshot:
    width = actor.page.viewport_size["width"] if actor.page.viewport_size else WIDTHS["desktop"]
    await actor.page.screenshot(
        path=path,
        full_page=True,
        clip={"x": 0, "y": 0, "width": width, "height": _TALLEST_PICTURE},
        animations="disabled",
        timeout=LOAD_SECONDS * 1000,
    )
    return Screenshot(path.name, width, str(path))


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "the page stopped answering"
    if not isinstance(error, Error):
        return str(error)
    # Playwright's first line says only that time ran out. Its log says what was in the way.
    obstacles = re.findall(
        r"- (element is not .*|.* intercepts pointer events|did not find .*)", error.message
    )
    return obstacles[-1][-300:] if obstacles else re.sub(r"^\w+\.\w+: ", "", error.message.split("\n")[0])
