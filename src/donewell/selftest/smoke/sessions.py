"""Starts Claude Code for one turn: against the scripted model, or against the person's own."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from decimal import Decimal
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from donewell.hosts.claude import headless
from donewell.hosts.unattended.contract import Order, Reading
from donewell.models.spending import Call, Decision, Ledger, NotAllowed, Ticket, plan_call
from donewell.project.config import Config
from donewell.run.answers import kind_of_failure
from donewell.selftest.rigs.claude import Claude
from donewell.selftest.rigs.forge import Forge
from donewell.selftest.rigs.model import Block, Script, ScriptedModel
from donewell.selftest.rigs.offline import has_namespaces, started
from donewell.selftest.rigs.rig import Command, Run

_TURNS = 100
# No more than a careful person would allow. Whatever else a skill needs shows up as a refusal.
_ALLOWED = "Skill,Bash(dw:*),Bash(python -m unittest:*)"
_FLAGS = (
    *("--permission-mode=acceptEdits", f"--allowedTools={_ALLOWED}", "--strict-mcp-config"),
    *("--output-format=stream-json", "--verbose", "--include-hook-events"),
)
_WAY_OUT = r"(?i)(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)"


class Payer(NamedTuple):
    """What a turn on the person's own model goes through."""

    ledger: Ledger
    config: Config
    clear: Callable[[Ledger, Call], Decision]


class Session(Claude):
    """With the scripted model, an empty environment and a dummy key."""

    is_scripted = True

    def __init__(self, folder: Path, project: Path) -> None:
        super().__init__(folder, project)
        self.is_offline = self.is_scripted and has_namespaces()
        self.env |= {"GIT_CONFIG_NOSYSTEM": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        (self.bin / "python").symlink_to(os.path.realpath(sys.executable))
        for name in filter(shutil.which, ("git", "node")):
            self.link(name)

    def serve(self, stand_in: Forge) -> None:
        """Inside the host's namespace it has the same port as out here."""
        self.servers[stand_in.server_port] = lambda request, client, _: stand_in.finish_request(
            request, client
        )

    def wrap(self, name: str, variables: dict[str, str]) -> bool:
        """Puts a program on the host's PATH, with variables that only it gets. False if there is none."""
        if not (program := shutil.which(name) or shutil.which(name, path=self.env["PATH"])):
            return False
        words = [*(f"{key}={value}" for key, value in variables.items()), os.path.abspath(program)]
        (self.bin / name).write_text(f'#!/bin/sh\nexec env {shlex.join(words)} "$@"\n', "utf-8")
        (self.bin / name).chmod(0o755)
        return True

    def turn(self, prompt: str, script: Script) -> Run:
        return self.cli("-p", prompt, *_FLAGS, script=script)

    def start(
        self, command: Command, model: ScriptedModel, **options: Any
    ) -> AbstractContextManager[subprocess.Popen[Any]]:
        start = super().start if self.is_offline else self._start_on_loopback
        return start(command, model, **options)

    @contextmanager
    def _start_on_loopback(
        self, command: Command, model: ScriptedModel, **options: Any
    ) -> Iterator[subprocess.Popen[Any]]:
        with ThreadingHTTPServer(("127.0.0.1", 0), model.handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            environment = self.env | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
            try:
                with started(command, env=environment, cwd=self.project, **options) as process:
                    yield process
            finally:
                server.shutdown()


class PaidSession(Session):
    """With a copy of the person's login and their choice of model, and none of their other settings."""

    is_scripted = False
    seconds = 1800

    def __init__(self, folder: Path, project: Path, payer: Payer) -> None:
        super().__init__(folder, project)
        self._payer = payer
        self._lent: dict[str, str] = {}
        del self.env["ANTHROPIC_API_KEY"], self.env["ANTHROPIC_BASE_URL"]

    def turn(self, prompt: str, script: Script) -> Run:
        """Raises `NotAllowed` unless the ledger lets it go."""
        ledger, config, clear = self._payer
        name = f"{len(ledger.book().entries) + 1:02}-{prompt.split()[0].removeprefix('/dw:')}"
        call = plan_call(config, name, "default", self.host, os.environ | {"PWD": str(self.project)})
        if (decision := clear(ledger, call)).kind != "go":
            raise NotAllowed(decision)
        with ledger.sending(call) as ticket:
            run = self._call(prompt, call, ticket.limit_usd)
            _settle(ticket, reading_of(run.events))
        return run

    def start(
        self, command: Command, model: ScriptedModel, **options: Any
    ) -> AbstractContextManager[subprocess.Popen[Any]]:
        return started(command, env=self.env | self._lent, cwd=self.project, **options)

    def _call(self, prompt: str, call: Call, usd: Decimal | None) -> Run:
        order = Order(
            program=self.host,
            prompt=prompt,
            folder=self.config,
            model=call.model,
            effort=call.effort,
            turns=_TURNS,
            usd=usd,
            writes=True,
            is_sandboxed=False,
        )
        invocation = headless.invocation(order)
        limits = [word for word in invocation.arguments if word.startswith(("--max-", "--model", "--effort"))]
        way_out = {name: value for name, value in os.environ.items() if re.fullmatch(_WAY_OUT, name)}
        self._lent = way_out | invocation.variables
        try:
            return self.cli("-p", prompt, *_FLAGS, *limits)
        finally:
            self._lent = {}
            for login in invocation.logins:
                login.bring_back()


def _settle(ticket: Ticket, reading: Reading) -> None:
    """A turn that was cut off is left unknown, since its last request was billed and never reported."""
    is_turned_away = reading.error and kind_of_failure(reading.status, reading.error) != "host"
    if is_turned_away and not reading.tokens:
        ticket.never_ran()
    elif reading.is_finished or reading.limit or reading.status:
        ticket.settle(reading.tokens, reading.usd)


def reading_of(events: list[Block]) -> Reading:
    reading = Reading()
    for event in events:
        with suppress(LookupError, TypeError):  # an event that cannot be read never finishes a turn
            headless.read(reading, event)
    return reading
