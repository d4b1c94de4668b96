"""Takes a trip inside the sandbox, where the app, the browser and what drives it share one loopback.

A page is code that the agent wrote, so the browser stays inside too. Only results and pictures come out.
"""

import os
import shlex
import shutil
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import msgspec

from donewell.browser.app import tail_of
from donewell.browser.chromium import browser_files
from donewell.browser.model import SAVED_FILE, SITE_VARIABLE, Unavailable, Visit
from donewell.browser.trips import Trip, take
from donewell.project.app_config import App
from donewell.sandbox.access import Access
from donewell.sandbox.checkouts import Walls
from donewell.sandbox.toolbox import command_for, own_code


class Site(NamedTuple):
    """What `dw browse` is told in the sandbox, where it cannot work out which config was approved."""

    root: str
    apps: dict[str, App]  # by folder

    @classmethod
    def given(cls) -> "Site":
        return msgspec.json.decode(os.environ[SITE_VARIABLE], type=cls)

    @property
    def variables(self) -> dict[str, str]:
        return {SITE_VARIABLE: msgspec.json.encode(self).decode()}

    @property
    def access(self) -> Access:
        settings = {None, *(app.browser for app in self.apps.values())}
        return Access(read=[path for setting in settings for path in browser_files(setting)])


class _Result(msgspec.Struct):
    visits: list[Visit] = []
    unavailable: tuple[str, str, str, str] | None = None


def take_in_the_sandbox(
    walls: Walls,
    trip: Trip,
    cwd: Path,
    environment: dict[str, str],
    seconds: float,
    cancel: threading.Event | None = None,
) -> list[Visit]:
    """As `take`."""
    if not walls.confinement.lets_listen:
        raise Unavailable(
            "sandbox",
            "the app cannot listen in the macOS sandbox, which has no loopback of its own",
            "Resume with --local-ports, which also opens every other server on this Mac to the run.",
        )
    with tempfile.TemporaryDirectory(prefix="dw-trip-", ignore_cleanup_errors=True) as made:
        exchange, log = Path(made, "exchange").resolve(), Path(made, "log")
        drafts = [exchange / str(number) for number in range(len(trip.journeys))]
        journeys = []
        for journey, folder in zip(trip.journeys, drafts, strict=True):
            folder.mkdir(parents=True)
            journeys.append(journey._replace(out=journey.out and str(folder)))
        (exchange / "trip").write_bytes(msgspec.json.encode(trip._replace(journeys=journeys)))
        walls.opened(own_code() | Access(write=[str(exchange)], read=browser_files(trip.browser))).run(
            f"exec {command_for(__name__)} {shlex.quote(str(exchange))}",
            cwd=cwd,
            environment=environment | Site(walls.place.root, {}).variables,
            log=log,
            seconds=seconds,
            cancel=cancel,
        )
        visits = _visits_in(exchange / "result", len(journeys), log)
        for journey, visit, folder in zip(trip.journeys, visits, drafts, strict=True):
            names = _bring_out(folder, Path(journey.out)) if journey.out else []
            visit.screenshots = [picture for picture in visit.screenshots if picture.name in names]
        return visits


def main() -> None:
    """This end runs inside."""
    exchange = Path(sys.argv[1])
    trip = msgspec.json.decode((exchange / "trip").read_bytes(), type=Trip)
    try:
        result = _Result(take(trip, Path.cwd(), dict(os.environ)))
    except Unavailable as error:
        result = _Result(unavailable=error.parts)
    (exchange / "result").write_bytes(msgspec.json.encode(result))


def _visits_in(file: Path, count: int, log: Path) -> list[Visit]:
    try:
        result = msgspec.json.decode(file.read_bytes() if _is_plain(file) else b"", type=_Result)
    except msgspec.DecodeError:
        result = _Result()
    if result.unavailable:
        raise Unavailable(*result.unavailable)
    if len(result.visits) != count:
        remedy = "See that the app ends no process but its own, and try again."
        raise Unavailable("sandbox", "the look in the sandbox did not finish", remedy, tail_of(log))
    return result.visits


def _bring_out(drafts: Path, out: Path) -> list[str]:
    """The app could write there too, so nothing is taken but the plain files that a look saves."""
    files = [file for file in drafts.glob("*") if SAVED_FILE.fullmatch(file.name) and _is_plain(file)]
    for file in files:
        shutil.copyfile(file, out / file.name)
    return [file.name for file in files]


def _is_plain(file: Path) -> bool:
    return os.path.realpath(file) == str(file) and file.is_file()
