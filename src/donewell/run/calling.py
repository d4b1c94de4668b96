"""One call to a host: a fresh process, with a prompt, a role's walls, and limits."""

import os
import shlex
import shutil
import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path

import msgspec

from donewell.guard.roles import READ_ONLY
from donewell.guard.sensitive import looks_secret
from donewell.hosts.unattended import load_headless
from donewell.hosts.unattended.contract import Invocation, Order, Reading
from donewell.models.spending import Call, Ledger, Ticket
from donewell.project.app_config import App
from donewell.project.environment import project_environment
from donewell.project.errors import DwError
from donewell.project.findings import digest
from donewell.project.process import Finished, run_command
from donewell.project.repo import Repo
from donewell.project.secrets import scrub
from donewell.run.answers import Answer, Failure, kind_of_failure, status_of
from donewell.run.following import Follower
from donewell.sandbox.access import Access
from donewell.sandbox.checkouts import Confinement, confinement_of
from donewell.sandbox.toolbox import write_dw
from donewell.sandbox.toolchains import installation_of

MOST_PROMPT_BYTES = 100_000  # Hermes takes it as an argument, and Linux ends one at 128 KB


class Task(msgspec.Struct, frozen=True, kw_only=True):
    prompt: str
    role: str | None = None  # a reviewer cannot write, and a test-writer sees no implementation
    folder: str = ""  # the project's, from the worktree's root
    seconds: float = 3600
    turns: int = 100
    addresses: list[str] = []  # besides the provider's
    read: list[str] = []  # besides the worktree
    apps: dict[str, App] = {}  # those that `dw browse` may start, by folder


def find_host(name: str) -> str:
    if not (program := shutil.which(name)):
        raise DwError(f"`{name}` is not on PATH. Install it and log in, or choose another with --host.")
    return os.path.abspath(program)


def call_host(
    worktree: Repo,
    task: Task,
    ledger: Ledger | Ticket,
    call: Call,
    *,
    watch: Callable[[Reading], None] = lambda reading: None,
    cancel: threading.Event | None = None,
) -> Answer:
    """`call`, from `plan_call`, names host and model. Raises `NotAllowed` unless the ledger lets it go.

    It runs in the sandbox if the worktree is confined. Any number of calls may run at once. Whoever holds
    `ledger.sending` already gives its ticket in place of the ledger.
    """
    if len(task.prompt.encode()) > MOST_PROMPT_BYTES:
        raise DwError(
            f"the prompt is over {MOST_PROMPT_BYTES:,} bytes. Put the detail in a file, and name that."
        )
    with ExitStack() as cleanup:
        place = worktree
        if task.role == "test-writer":
            from donewell.run.outlines import outline_of

            if confinement := confinement_of(worktree):  # a link that comes back leads elsewhere from there
                cleanup.callback(confinement.recheck, worktree, confinement.access_to(worktree))
            place = cleanup.enter_context(outline_of(worktree))
        session = _Session(worktree, place, task, call, watch, cancel or threading.Event())
        cleanup.callback(shutil.rmtree, session.private, ignore_errors=True)
        with ledger.sending(call) if isinstance(ledger, Ledger) else nullcontext(ledger) as ticket:
            return session.run(ticket)


def forget_logins(worktree: Repo) -> None:
    """The copies that a killed run left."""
    for folder in Path(worktree.local_state("calls")).glob("*/private"):
        shutil.rmtree(folder, ignore_errors=True)


class _Session:
    def __init__(
        self,
        worktree: Repo,
        place: Repo,
        task: Task,
        call: Call,
        watch: Callable[[Reading], None],
        cancel: threading.Event,
    ) -> None:
        self.worktree, self.place, self.task, self.call = worktree, place, task, call
        self.watch, self.cancel = watch, cancel
        self.host = load_headless(call.host)
        self.confinement = confinement_of(worktree)
        name = call.id if call.id.replace("-", "").isalnum() else digest(call.id)
        self.folder = Path(worktree.local_state("calls", name))
        self.private = self.folder / "private"
        # Compilers' caches hold the implementation, so the test-writer has its own.
        self.cache = worktree.local_state("agents-cache" if place is worktree else "outlines-cache")
        self.stop = threading.Event()
        self.stopped_for: Failure | None = None
        self.refused: list[str] = []
        self.refused_at_start = 0  # the host's own calls home, which matter only if it then fails

    def run(self, ticket: Ticket) -> Answer:
        try:
            invocation = self._prepare(ticket)
        except BaseException:
            ticket.never_ran()
            raise

        def files() -> list[Path]:
            journals = (
                sorted((self.private / "host").glob(invocation.journals)) if invocation.journals else []
            )
            return [*journals, self.folder / "output"]

        try:
            with Follower(self.host, files, lambda now: self._look(now, invocation, ticket)) as reading:
                finished = self._start(invocation)
        finally:
            for login in invocation.logins:
                login.bring_back()
        return self._answer(reading, finished, ticket)

    def _prepare(self, ticket: Ticket) -> Invocation:
        self.private.mkdir(parents=True, mode=0o700)
        (self.private / "host").mkdir()
        os.makedirs(self.cache, exist_ok=True)
        choice = self.call.choice
        order = Order(
            program=find_host(self.call.host),
            prompt=self.task.prompt,
            folder=self.private / "host",
            model=choice.model if choice else None,
            effort=choice.effort if choice else None,
            turns=self.task.turns,
            usd=ticket.limit_usd,
            writes=self.task.role not in READ_ONLY,
            is_sandboxed=bool(self.confinement),
        )
        (self.folder / "prompt").write_text(self.task.prompt, encoding="utf-8")
        invocation = self.host.invocation(order)
        if self.confinement and not invocation.addresses and not self.task.addresses:
            raise DwError(f"the address of {self.call.host}'s provider is not known. Name it with --allow.")
        return invocation

    def _start(self, invocation: Invocation) -> Finished:
        needed = write_dw(self.private / "bin")
        environment = project_environment(self.worktree, self.task.folder)
        environment["PATH"] = os.pathsep.join([str(self.private / "bin"), environment["PATH"]])
        # Hooks that the project installs find no work item in there, and must not hold the turn.
        environment |= {
            "DW_GATE": "off",
            "DW_AGENT_SESSION": "run",
            "UV_NO_SYNC": "1",
            **invocation.variables,
        }
        command, cwd = f"exec {shlex.join(invocation.arguments)}", Path(self.place.root, self.task.folder)
        prompt, output = (shlex.quote(str(self.folder / name)) for name in ("prompt", "output"))
        streams, log = f"<{prompt} >{output}", self.folder / "errors"
        if not self.confinement:
            return run_command(
                f"{command} {streams}",
                cwd=cwd,
                environment=environment,
                log=log,
                seconds=self.task.seconds,
                cancel=self.stop,
            )
        own = Access(
            write=[str(self.private / "host"), self.cache],
            read=[*self.task.read, *installation_of(invocation.arguments[0])],
            addresses=[*invocation.addresses, *self.task.addresses],
        )
        from donewell.browser.sandboxed import Site

        site = Site(self.place.root, self.task.apps)
        caches = {"XDG_CACHE_HOME": self.cache, "BUN_RUNTIME_TRANSPILER_CACHE_PATH": f"{self.cache}/bun"}
        return self.confinement.run(
            self.place,
            self._walls(self.confinement) | own | needed | site.access,
            command,
            cwd=cwd,
            environment=environment | caches | site.variables,
            log=log,
            seconds=self.task.seconds,
            cancel=self.stop,
            redirection=streams,
            refused=self.refused,
            variables=invocation.variables,
        )

    def _walls(self, confinement: Confinement) -> Access:
        ignored = self.place.git_list(
            "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"
        )
        paths = (os.path.join(self.place.root, path) for path in ignored)
        secrets = Access(hide=[path for path in paths if looks_secret(path) and not os.path.islink(path)])
        if self.place is self.worktree:
            return secrets | confinement.access_to(self.worktree, writable=self.task.role not in READ_ONLY)
        history = Access(hide=[self.place.git_dir])  # it holds the implementation
        return secrets | history | confinement.access_to_files(self.worktree, self.place)

    def _look(self, reading: Reading, invocation: Invocation, ticket: Ticket) -> None:
        self.watch(reading)
        if not reading.turns and not reading.activity:
            self.refused_at_start = len(self.refused)
        if self.cancel.is_set():
            self._end("cancelled")
        elif not invocation.keeps_limits and not reading.is_finished:
            if reading.turns >= self.task.turns:
                self._end("turns")
            elif ticket.limit_usd and (ticket.cost(reading.tokens, reading.usd) or 0) >= ticket.limit_usd:
                self._end("spending")

    def _end(self, why: Failure) -> None:
        self.stopped_for = self.stopped_for or why
        self.stop.set()

    def _answer(self, reading: Reading, finished: Finished, ticket: Ticket) -> Answer:
        failure: Failure | None = None
        said, status = "", None
        has_replied = reading.is_finished and not reading.error
        if not has_replied and (finished.ending != "exited" or reading.limit):
            failure = reading.limit or self.stopped_for or "time"
        elif not has_replied:
            said = scrub(reading.error or self._last_words() or "it ended without a reply").strip()[-600:]
            status = status_of(reading, said)
            failure = kind_of_failure(status, said)
        # A request that was under way when the host ended is billed, and was never reported.
        is_counted = has_replied or bool(reading.limit or status) or failure in ("login", "rate-limit")
        if is_counted and failure and not reading.tokens and (failure != "host" or (status or 500) < 500):
            ticket.never_ran()
        elif is_counted:
            ticket.settle(reading.tokens, reading.usd)
        return Answer(
            reply="" if failure else reading.reply,
            failure=failure,
            detail=said,
            tokens=reading.tokens,
            usd=ticket.cost(reading.tokens, reading.usd) if is_counted else None,
            is_counted=is_counted,
            turns=reading.turns,
            seconds=finished.seconds,
            refused=self.refused[0 if failure == "host" else self.refused_at_start :],
            log=str(self.folder),
        )

    def _last_words(self) -> str:
        lines = [line for name in ("errors", "output") for line in _tail(self.folder / name)]
        return "\n".join([line for line in lines if line.strip() and not line.startswith("{")][-5:])


def _tail(path: Path) -> list[str]:
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - 4000))
        return file.read().decode(errors="replace").splitlines()[1 if start else 0 :]
