"""Shows a run while it goes, asks its questions at the terminal, and says how it ended."""

import re
import shlex
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

from donewell.cli.progress import gate_display
from donewell.cli.spending import clear
from donewell.flow.items import current_item
from donewell.flow.presence import at_terminal
from donewell.flow.steps import Step
from donewell.flow.work import Progress
from donewell.gate.verdict import Watcher
from donewell.hosts.unattended.contract import Reading
from donewell.models.spending import Call, Decision, Ledger
from donewell.project import consent
from donewell.project.dialog import NOT_YET, Dialog
from donewell.project.findings import counted, listing
from donewell.project.secrets import scrub
from donewell.project.terminal import printable
from donewell.run.front import Stop
from donewell.run.runs import BRANCH_PREFIX, Called, Choices, Run
from donewell.run.usage import Usage, describe_usage, usage_of, usage_of_calls

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_FOR_THE_AGENT = re.compile(r"\btell (the person|them)\b|^Put this to the person|`dw done -m`", re.IGNORECASE)


class RunDisplay:
    """All of it goes to standard error. At a terminal, each call under way has a line that keeps changing."""

    def __init__(self, run: Run, choices: Choices) -> None:
        self.run, self.choices = run, choices
        self._calls: dict[str, tuple[Reading, float]] = {}
        self._last_said: dict[str, str] = {}
        self._live: Live | None = None
        self._lock = threading.RLock()
        self._asked: Step | None = None
        self._tier: int | None = None

    def __enter__(self) -> "RunDisplay":
        walls = "with no sandbox" if self.choices.no_sandbox else "in the sandbox"
        self._say(f"Run {self.run.name}, on {self.choices.host}, {walls}\n{self.run.worktree.root}")
        return self

    def __exit__(self, *_: object) -> None:
        self._end_live()

    def begins(self, step: Step) -> None:
        unit = f"{step.unit} " if re.fullmatch(r"U\d+", step.unit or "") else ""  # "QA qa" says it twice
        tier, self._tier = f" (tier {step.tier})" * (step.tier != self._tier), step.tier
        self._say(f"\n{unit}{step.step}{tier}")
        if step.step == "repair" and (item := current_item(self.run.worktree)) and item.build:
            self._say(f"  open: {_one_line(item.build.found.text)}")

    def working(self, speaker: str, reading: Reading) -> None:
        with self._lock:
            self._calls = {speaker: (reading, time.monotonic())} | self._calls
            if sys.stderr.isatty():
                self._begin_live()
            elif reading.activity not in ("", self._last_said.get(speaker)):
                self._last_said[speaker] = reading.activity
                self._say(f"  {speaker}: {self._activity(reading)}")

    def answered(self, speaker: str, called: Called) -> None:
        answer = called.answer
        with self._lock:
            self._calls = {name: call for name, call in self._calls.items() if name != speaker}
            self._end_live()
            used = describe_usage(usage_of_calls([called]))
            outcome = f"stopped ({answer.failure})" if answer.failure else "replied"
            self._say(f"  {speaker} {outcome} after {answer.seconds:.0f} s: {used}")
            if answer.refused:
                self._say(f"  the sandbox denied {listing(answer.refused)}")

    @contextmanager
    def checking(self) -> Iterator[Watcher]:
        with gate_display() as display:
            yield display

    def checked(self, progress: Progress) -> None:
        if report := progress.report:
            self._say(
                f"  gate: {report.verdict} ({', '.join(f'{row.name} {row.status}' for row in report.checks)})"
            )
            for found in report.blocking[:3]:
                self._say(f"    {found.anchor} {_one_line(found.message)}")
        elif progress.exit_code and not progress.remark and progress.step.actor == "agent":
            why = progress.step.brief.partition("\n\n")[0]
            self._say(f"  sent back: {_one_line(why)}")
        if progress.remark:
            self._say(f"  {progress.remark}")

    def ask(self, step: Step) -> str | None:
        if not step.dialog or not at_terminal():
            return None
        self._asked, options = step, step.dialog.options
        hint = "A number, or your own words" if options else "Your answer"
        self._say(f"\n{_question(self.run, step, step.dialog)}")
        while True:
            print(f"{hint}; nothing stops here > ", end="", file=sys.stderr, flush=True)
            typed = sys.stdin.readline().strip()
            if not options or not typed:
                return typed or None
            said = {"y": "1", "yes": "1", "n": str(len(options)), "no": str(len(options))}.get(
                typed.lower(), typed
            )
            if not said.isdecimal():
                return said
            if 1 <= int(said) <= len(options):
                return None if options[int(said) - 1] == NOT_YET else options[int(said) - 1]

    def has_asked(self, step: Step) -> bool:
        return self._asked == step

    def clear(self, ledger: Ledger, call: Call) -> Decision:
        decision = clear(self.run.worktree, ledger, call, self.run.resume_command)
        if decision.kind == "ask" and (offer := consent.waiting_offer(self.run.worktree)):
            return Decision("ask", f"{_with_options(offer.dialog)}\n{_how_to_answer(offer.dialog)}")
        return decision

    def _say(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)

    def _activity(self, reading: Reading) -> str:
        return _one_line(scrub(reading.activity[:1000].replace(f"{self.run.worktree.root}/", "")))

    def _begin_live(self) -> None:
        if not self._live:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), get_renderable=self._lines, transient=True)
            self._live.start()

    def _end_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _lines(self) -> "Text":
        from rich.text import Text

        lines = (
            f"  {speaker}  {time.monotonic() - since:.0f} s  {counted(reading.turns, 'turn')}  "
            f"{f'{reading.tokens.total:,} tokens  ' if reading.tokens else ''}{self._activity(reading)}"
            for speaker, (reading, since) in sorted(self._calls.items())
        )
        return Text(printable("\n".join(lines)), no_wrap=True, overflow="ellipsis")


def describe_ending(run: Run, stop: Stop, step: Step, *, was_shown: bool) -> str:
    used = f"In all: {_total(usage_of(run))}."
    folder, branch = shlex.quote(run.worktree.root), BRANCH_PREFIX + run.name
    if stop.ending == "committed":
        commits = run.worktree.git("log", "--reverse", "--format=  %h %s", f"{run.record.start}..HEAD")
        return (
            f"\n{stop.reason}\nOn {branch}:\n{commits}\n{used}\n\n"
            f"To take it:         git merge {branch}\nTo open a request:  cd {folder} && dw propose\n"
            f"To clean up:        git worktree remove {folder}"
        )
    if stop.ending == "abandoned":
        return f"\n{stop.reason} Its files are in {folder}.\n{used}"
    said = (
        stop.reason[:1].upper() + stop.reason[1:] if stop.ending in ("refused", "spending") else stop.reason
    )
    if not said and step.dialog and not was_shown:
        said = f"{_question(run, step, step.dialog)}\n{_how_to_answer(step.dialog)}"
    elif not said and not step.dialog:
        said = step.brief
    return "\n" + f"{said}\n\n{used}\nStopped at `{step.step}`. Go on with: {run.resume_command}".lstrip()


def facts_of(run: Run, stop: Stop, step: Step) -> dict[str, object]:
    facts: dict[str, object] = msgspec.to_builtins(step)
    return facts | {
        "run": run.name,
        "ending": stop.ending,
        "reason": stop.reason,
        "host": run.record.choices.host,
        "sandboxed": not run.record.choices.no_sandbox,
        "worktree": run.worktree.root,
        "branch": BRANCH_PREFIX + run.name,
        "commit": run.worktree.resolve("HEAD") if stop.ending == "committed" else None,
        "usage": usage_of(run),
    }


def _total(usage: Usage) -> str:
    return f"{counted(usage.calls, 'call')}, {describe_usage(usage)}" if usage.calls else "no call"


def _question(run: Run, step: Step, dialog: Dialog) -> str:
    """The brief without what it tells an agent, and where to look."""
    facts = [part for part in step.brief.split("\n\n") if not _FOR_THE_AGENT.search(part)]
    if step.step != "question":
        facts.append(f"The files are in {run.worktree.root}")
    return "\n\n".join([*facts, _with_options(dialog)])


def _with_options(dialog: Dialog) -> str:
    rows = (f"  {number}. {label}" for number, label in enumerate(dialog.options, 1))
    return "\n".join([dialog.question.removesuffix(dialog.tag).strip(), *rows])


def _how_to_answer(dialog: Dialog) -> str:
    return f"Resume at a terminal to answer, or first run `{dialog.at_terminal}` in the worktree."


def _one_line(text: str) -> str:
    return " ".join(text.split())[:160]
