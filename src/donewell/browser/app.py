"""Starts the project's app, waits until it answers, and always stops it."""

import http.client
import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from donewell.browser.model import Unavailable
from donewell.project import store
from donewell.project.app_config import PORT, App
from donewell.project.config import CONFIG_NAME
from donewell.project.process import Finished, run_command
from donewell.project.secrets import scrub

_SETTINGS = f"under [app] in {CONFIG_NAME}"
_TURN_SECONDS = 600


@contextmanager
def running(
    app: App, cwd: Path, environment: dict[str, str], given_up: Callable[[], bool] = lambda: False
) -> Iterator[str]:
    """Yields the app's address."""
    url = PORT.sub(str(_free_port()), app.url)
    port = port_of(url)
    stop = threading.Event()
    with ExitStack() as cleanup:
        _take_turn(cleanup, app, port, given_up)
        if _hosts_listening(url):
            raise Unavailable(
                "port-taken",
                f"something else already listens on port {port}, and could be taken for the app",
                f"Stop it, or use $PORT in `start` and `url` {_SETTINGS}, so that a free port is chosen.",
            )
        log = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dw-app-")), "app.log")
        process = cleanup.enter_context(ThreadPoolExecutor(1)).submit(
            run_command,
            PORT.sub(str(port), app.start),  # cmd.exe would not read $PORT
            cwd=cwd,
            # Without BROWSER, some development servers open a window.
            environment=environment | {"PORT": str(port), "BROWSER": "none", "PYTHONUNBUFFERED": "1"},
            log=log,
            seconds=86_400,
            cancel=stop,
        )
        cleanup.callback(stop.set)
        _wait(app, url, process, log, given_up)
        yield url if urlsplit(url).path else f"{url}/"
        if process.done():
            raise _ended(app, process.result(), log, "while it was being used")


def port_of(url: str) -> int:
    address = urlsplit(url)
    return address.port or (443 if address.scheme == "https" else 80)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _take_turn(cleanup: ExitStack, app: App, port: int, given_up: Callable[[], bool]) -> None:
    """Worktrees and scratch trees share a fixed port, and one must not look at another's app."""
    if PORT.search(app.url):
        return
    lock, deadline = store.user_folder("cache") / "ports" / f"{port}.lock", time.monotonic() + _TURN_SECONDS
    while time.monotonic() < deadline and not given_up():
        with suppress(store.Busy):
            cleanup.enter_context(store.locked(str(lock), seconds=0.2))
            return
    raise Unavailable("port-taken", f"another dw command is using port {port}", "Try again when it is done.")


def _hosts_listening(url: str) -> list[str]:
    """A browser reads any name under `localhost` as either loopback address."""
    name = urlsplit(url).hostname or ""
    listening = []
    for host in ("127.0.0.1", "::1") if name.endswith("localhost") else (name,):
        with suppress(OSError), socket.create_connection((host, port_of(url)), timeout=1):
            listening.append(host)
    return listening


def _wait(app: App, url: str, process: Future[Finished], log: Path, given_up: Callable[[], bool]) -> None:
    deadline = time.monotonic() + app.timeout
    status = None
    while time.monotonic() < deadline and not given_up():
        status = _status(url, app.ready, min(5, app.timeout))
        if process.done():
            raise _ended(app, process.result(), log, "before it answered")
        # Without `ready`, any answer but a gateway's "not yet" will do: an error page is worth seeing too.
        if status and (status < 400 if app.ready else status not in (502, 503, 504)):
            return
        time.sleep(0.05)
    raise Unavailable(
        "app",
        f"the app was not ready after {app.timeout:g} s: "
        + (f"{app.ready or app.url} answers {status}" if status else f"nothing answers at {app.url}"),
        f"See that `start` and `url` {_SETTINGS} name the same port. If it is only slow, raise `timeout`.",
        tail_of(log),
    )


def _status(url: str, path: str, seconds: float) -> int | None:
    address = urlsplit(url)
    for host in _hosts_listening(url):
        connection = http.client.HTTPConnection(host, port_of(url), timeout=seconds)
        if address.scheme == "https":  # a development server signs its own certificate
            unchecked = ssl._create_unverified_context()
            connection = http.client.HTTPSConnection(host, port_of(url), timeout=seconds, context=unchecked)
        with suppress(OSError, http.client.HTTPException):
            try:
                connection.request("GET", path or address.path or "/", headers={"Host": address.netloc})
                return connection.getresponse().status
            finally:
                connection.close()
    return None


def _ended(app: App, finished: Finished, log: Path, when: str) -> Unavailable:
    if finished.exit_code in (126, 127, 9009):
        remedy = f"Install the project's dependencies, or correct `start` {_SETTINGS}."
        return Unavailable("missing-tool", f"`{app.start}` could not be run", remedy, tail_of(log))
    remedy = "Run it to see why." if finished.exit_code else "The command must stay in the foreground."
    message = f"`{app.start}` exited with {finished.exit_code} {when}"
    return Unavailable("app-ended", message, remedy, tail_of(log))


def tail_of(log: Path) -> str:
    text = log.read_bytes()[-3000:].decode(errors="replace") if log.exists() else ""
    return scrub("\n".join(text.strip().splitlines()[-12:]))
