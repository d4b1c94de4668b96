"""Carries out one step in a page."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import reduce
from typing import Any
from urllib.parse import unquote, urljoin

from playwright.async_api import Error, Locator, Page

from donewell.browser.model import WIDTHS
from donewell.browser.steps import Step, Target
from donewell.browser.watching import Watch, violations
from donewell.project.findings import Finding, counted, listing

STEP_SECONDS = 5
LOAD_SECONDS = 30
HEIGHT = 800
_ROLES: tuple[Any, ...] = ("button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option")
_TEXT_OF = """(element) => element.matches("select") ? element.selectedOptions[0]?.label ?? ""
  : element.matches("input, textarea") ? element.value : element.innerText ?? element.textContent"""
_STATE_OF = """(element, state) => {
  const checked = element.checked ?? element.ariaChecked === "true";
  const disabled = element.matches(":disabled, [aria-disabled=true]");
  const focused = element.matches(":focus");
  return { checked, unchecked: !checked, disabled, enabled: !disabled, focused }[state];
}"""


class Unmet(Exception):
    """A step could not be done, or what it expects is not so."""


class Actor:
    """Each action of `steps.FORMS` is a method here."""

    def __init__(self, page: Page, watch: Watch, home: str) -> None:
        self.page = page
        self.watch = watch
        self.home = home
        self.status = 0  # of the page that was last loaded
        page.on("response", self._on_response)

    async def perform(self, step: Step) -> None:
        action = getattr(self, f"_{step.action}")
        if step.is_expectation and step.action not in ("no_errors", "accessible"):
            await _patiently(lambda: action(step))
        else:
            await action(step)
        if not step.is_expectation:
            await self.watch.settle()

    async def resize(self, width: int) -> None:
        await self.page.set_viewport_size({"width": width, "height": HEIGHT})

    def _on_response(self, response: Any) -> None:
        if response.request.is_navigation_request() and response.frame is self.page.main_frame:
            self.status = response.status

    async def _open(self, step: Step) -> None:
        await self.page.goto(urljoin(self.home, step.value), timeout=LOAD_SECONDS * 1000)

    async def _reload(self, step: Step) -> None:
        await self.page.reload(timeout=LOAD_SECONDS * 1000)

    async def _click(self, step: Step) -> None:
        await (await self._control(step)).click()

    async def _hover(self, step: Step) -> None:
        await (await self._control(step)).hover()

    async def _check(self, step: Step) -> None:
        await (await self._control(step)).check()

    async def _uncheck(self, step: Step) -> None:
        await (await self._control(step)).uncheck()

    async def _type(self, step: Step) -> None:
        await (await self._control(step)).fill(step.value)

    async def _select(self, step: Step) -> None:
        await (await self._control(step)).select_option(step.value)

    async def _press(self, step: Step) -> None:
        keys = [key[0].upper() + key[1:] if len(key) > 1 else key for key in step.value.split("+")]
        await self.page.keyboard.press("+".join({"Ctrl": "Control", "Esc": "Escape"}.get(k, k) for k in keys))

    async def _width(self, step: Step) -> None:
        await self.resize(WIDTHS.get(step.value) or int(step.value))

    async def _wait(self, step: Step) -> None:
        await asyncio.sleep(float(step.value))

    async def _screenshot(self, step: Step) -> None:
        """The visit takes it, if it keeps pictures."""

    async def _no_errors(self, step: Step) -> None:
        await self.watch.settle()
        _require_none(self.watch.errors)

    async def _accessible(self, step: Step) -> None:
        _require_none(await violations(self.page))

    async def _status(self, step: Step) -> None:
        _require(self.status == int(step.value), f"the page answers {self.status}")

    async def _url(self, step: Step) -> None:
        address = unquote(self.watch.without_origin(self.page.url))
        _require(unquote(step.value) in (address, re.split("[?#]", address)[0]), f"the address is {address}")

    async def _title(self, step: Step) -> None:
        title = await self.page.title()
        _require(_tidy(step.value) in _tidy(title), f'the title is "{title[:200]}"')

    async def _visible(self, step: Step) -> None:
        _require(await self._all(step.target).count() > 0, f"{step.target} is not on the page")

    async def _absent(self, step: Step) -> None:
        _require(await self._all(step.target).count() == 0, f"{step.target} is on the page")

    async def _count(self, step: Step) -> None:
        count = await self._all(step.target).count()
        _require(count == int(step.value), f"the page shows {count} of {step.target}")

    async def _contains(self, step: Step) -> None:
        await self._reads(step, lambda text: _tidy(step.value) in text)

    async def _equals(self, step: Step) -> None:
        await self._reads(step, lambda text: _tidy(step.value) == text)

    async def _matches(self, step: Step) -> None:
        await self._reads(step, lambda text: bool(re.search(step.value, text)))

    async def _state(self, step: Step) -> None:
        control = await self._one(step)
        _require(await control.evaluate(_STATE_OF, step.value), f"{step.target} is not {step.value}")

    async def _reads(self, step: Step, fits: Callable[[str], bool]) -> None:
        """Of several elements that a selector finds, one must fit."""
        found = self._all(step.target) if step.target.is_selector else await self._one(step)
        texts = [_tidy(text) for text in await found.evaluate_all(f"(all) => all.map({_TEXT_OF})")]
        _require(bool(texts), f"{step.target} is not on the page")
        _require(any(map(fits, texts)), f"{step.target} reads " + listing([f'"{t[:200]}"' for t in texts], 3))

    def _all(self, target: Target) -> Locator:
        if target.is_selector:
            return self.page.locator(f"css={target.words}").filter(visible=True)
        # A pattern, because plain text would be matched whatever its case.
        words = re.compile(r"\s+".join(map(re.escape, target.words.split())))
        return self.page.get_by_text(words).filter(visible=True)

    async def _control(self, step: Step) -> Locator:
        control: Locator = await _patiently(lambda: self._one(step))
        return control

    async def _one(self, step: Step) -> Locator:
        for candidates in self._readings(step):
            shown = candidates.filter(visible=True)
            if (count := await shown.count()) == 1:
                return shown
            _require(not count, f"{step.target} fits {counted(count, 'element')}. Name one by a CSS selector")
        raise Unmet(f"{step.target} is not on the page")

    def _readings(self, step: Step) -> Iterator[Locator]:
        """What a person may mean by a name, the likeliest first."""
        page, name = self.page, step.target.words
        if step.target.is_selector:
            yield page.locator(f"css={name}")
            return
        for exact in (True, False):
            fields = page.get_by_label(name, exact=exact).or_(page.get_by_placeholder(name, exact=exact))
            controls = reduce(
                Locator.or_, (page.get_by_role(role, name=name, exact=exact) for role in _ROLES)
            )
            if step.action in ("type", "select"):
                yield fields.and_(page.locator("input, textarea, select, [contenteditable]"))
            else:
                yield from (controls, fields) if step.action in ("click", "hover") else (fields, controls)
                yield page.get_by_text(name, exact=exact)


async def _patiently(attempt: Callable[[], Awaitable[Any]]) -> Any:
    """A page answers a click in its own time."""
    deadline = time.monotonic() + STEP_SECONDS
    while True:
        try:
            return await attempt()
        except (Unmet, Error) as error:
            may_pass = isinstance(error, Unmet) or "context was destroyed" in error.message
            if not may_pass or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.05)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Unmet(otherwise)


def _require_none(findings: list[Finding]) -> None:
    _require(not findings, listing([found.message for found in findings], 3))


def _tidy(text: str) -> str:
    return " ".join(text.split())
