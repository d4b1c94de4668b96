"""One stage's use of the host. It notes what goes wrong, and mends nothing."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from donewell.project.findings import Finding, Level, finding
from donewell.project.secrets import scrub
from donewell.selftest.rigs.model import Block, Reply, say, text_of
from donewell.selftest.rigs.rig import Run
from donewell.selftest.rigs.trackers import StandIn
from donewell.selftest.smoke import scripts
from donewell.selftest.smoke.project import Project
from donewell.selftest.smoke.sessions import Session, reading_of

_MOST_REPLIES = 200
_MOST_DETAIL = 1500
# The gate quotes the tracebacks of the project's tests, but never at the start of a line.
_CRASH = re.compile(r'(?m)^  File ".*/donewell/.*", line |a fault in Donewell itself')


class CutShort(Exception):
    """The stage cannot go on. A finding says why."""


class Visit:
    def __init__(self, stage: str, session: Session, tracker: StandIn | None, out: Path) -> None:
        self.stage, self.session, self.tracker = stage, session, tracker
        self.project = Project(session.project, session.env)
        self.findings: dict[str, Finding] = {}
        self.outputs: list[str] = []  # of the tools in the last turn
        self._transcript = out / f"{stage}.jsonl"

    def type(self, prompt: str, moves: Iterable[Reply] = ()) -> Run:
        """One turn, as the person. `moves` are the scripted model's, and are worked out one at a time."""
        remaining, faults = iter(moves), list[Exception]()

        def next_move(request: Block) -> Block:
            try:
                move = next(remaining, say("That is all."))
                return move(request) if callable(move) else move
            except Exception as fault:  # this is the server's thread, where it would be lost
                faults.append(fault)
                return say("I cannot go on.")

        main: list[Reply] = [next_move] * _MOST_REPLIES
        run = self.session.turn(prompt, {"main": main, **scripts.roles(self.project)})
        with self._transcript.open("a", encoding="utf-8") as file:
            file.write(scrub(run.stdout))
        self.outputs = list(_tool_outputs(run.events))
        self._look_over(prompt, run)
        if faults:
            raise faults[0]
        return run

    def expect(self, holds: object, rule: str, message: str, detail: str | None = None) -> None:
        if not holds:
            self.note(rule, "block", message, "\n".join(self.outputs[-2:]) if detail is None else detail)

    def require(self, holds: object, rule: str, message: str, detail: str | None = None) -> None:
        self.expect(holds, rule, message, detail)
        if not holds:
            raise CutShort

    def note(self, rule: str, level: Level, message: str, detail: str, *, is_general: bool = False) -> None:
        """The id rests on the stage and the rule alone. A general fault is one finding wherever it shows."""
        rule = rule if is_general else f"{self.stage}/{rule}"
        remedy = f"The host's events are in {self._transcript}." * self._transcript.exists()
        detail = scrub(detail).replace(str(self.project.root), "PROJECT").strip()[-_MOST_DETAIL:]
        item = finding(rule, level, message, remedy, about="", detail=detail)
        self.findings.setdefault(item.id, item)

    def saw(self, text: str) -> bool:
        return any(text in output for output in self.outputs)

    def _look_over(self, prompt: str, run: Run) -> None:
        for event in run.events:
            if event.get("subtype") == "hook_response":
                self._look_at_hook(event)
            for denial in event.get("permission_denials", []):
                if command := denial["tool_input"].get("command"):
                    self._look_at_denial(command)
        for output in filter(_CRASH.search, self.outputs):
            self.note("crash", "block", "A command of Donewell's crashed.", output)
        if opening := next((event for event in run.events if event.get("subtype") == "init"), None):
            command, errors = prompt.split()[0], opening.get("plugin_errors")
            is_known = not command.startswith("/") or command[1:] in opening["slash_commands"]
            self.require(
                is_known and not errors, "plugin", f"The host did not load {command}.", str(errors or "")
            )
        if not (reading := reading_of(run.events)).is_finished:
            why = (
                reading.error or (reading.limit and f"It reached its limit on {reading.limit}.") or run.stderr
            )
            self.note("incomplete/host", "notice", "The host did not finish its turn.", why, is_general=True)
            raise CutShort

    def _look_at_hook(self, event: Block) -> None:
        said, name = event.get("output", ""), event["hook_event"]
        if event.get("exit_code") not in (0, 2) or "Donewell's hook failed" in said or _CRASH.search(said):
            self.note(
                f"hook/{name}",
                "block",
                f"A {name} hook failed.",
                f"{said}\nExit code {event.get('exit_code')}",
                is_general=True,
            )

    def _look_at_denial(self, command: str) -> None:
        if not command.startswith("dw "):  # those are allowed, so it was the guard that refused
            self.note("permission", "notice", "A person would have been asked to allow a command.", command)


def _tool_outputs(events: list[Block]) -> Iterator[str]:
    for event in events:
        if event.get("type") == "user" and isinstance(blocks := event["message"]["content"], list):
            yield from (text_of(block) for block in blocks if block["type"] == "tool_result")
