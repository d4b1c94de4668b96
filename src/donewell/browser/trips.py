"""A trip: one start of the app and of the browser, and the journeys that are taken with them."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from donewell.browser.app import running
from donewell.browser.chromium import find_browser
from donewell.browser.model import Visit
from donewell.browser.steps import Step
from donewell.project.app_config import App


class Journey(NamedTuple):
    url: str  # of the first page, unless the steps begin by opening one. A path leads into the app
    steps: list[Step]
    out: str | None = None  # a folder for pictures and the DOM. Without it, only the steps are run


class Trip(NamedTuple):
    app: App | None  # to start first
    browser: str | None  # the project's setting
    journeys: list[Journey]


def take(
    trip: Trip, cwd: Path, environment: dict[str, str], given_up: Callable[[], bool] = lambda: False
) -> list[Visit]:
    """In this process, with its rights. Raises `Unavailable`."""
    program = find_browser(trip.browser)
    from donewell.browser.visiting import visit_all

    with running(trip.app, cwd, environment, given_up) if trip.app else nullcontext("") as home:
        journeys = [
            journey._replace(url=home if journey.url == "/" else urljoin(home, journey.url))
            for journey in trip.journeys
        ]
        return visit_all(program, journeys, is_own_app=bool(trip.app), given_up=given_up)
