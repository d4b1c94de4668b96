"""`dw demo`."""

import argparse
import sys
import textwrap
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from donewell.cli.output import print_json
from donewell.cli.progress import coloured, gate_display
from donewell.flow.items import current_item
from donewell.flow.proposing.in_item import request_file
from donewell.gate.verdict import Watcher
from donewell.gate.wording import describe_row
from donewell.project.repo import Repo
from donewell.selftest.demo import Outcome, Scene, run_demo
from donewell.selftest.journey import AGENT, ASK, PERSON, Move

_INTRODUCTION = f"""\
Donewell demo, in a scratch copy of the bundled status dashboard.
The agents and the person are scripts. The engine, the tests, the browser and git are real.

The ask: {ASK}
"""


class Narrator:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def before(self, move: Move) -> AbstractContextManager[Watcher]:
        first = move.parts[0]
        words = f": {first.words}" if first.actor in (AGENT, PERSON) and "\n" not in first.words else ""
        actors = " and ".join(part.actor for part in move.parts)
        self.say(f"[scripted {actors}] {move.action}{words.removesuffix(': ')}")
        return gate_display()

    def after(self, scene: Scene, repo: Repo) -> None:
        item, report = current_item(repo), scene.progress.report
        assert item
        if scene.move.parts[0].actor == PERSON and not scene.fault:
            return
        note = "" if item.note.startswith("The person") else item.note
        rows = [describe_row(row, report) for row in report.checks] if report else []
        said = [f"{'FAIL ' * bool(scene.progress.exit_code and note)}{note}", scene.progress.remark, *rows]
        if scene.progress.step.step == "go" and item.preview:
            said += [" ", "Its pull request:", " ", Path(request_file(repo)).read_text("utf-8"), " "]
        self.say("\n".join(filter(None, said)), indent=True)

    def say(self, text: str, *, indent: bool = False) -> None:
        if text:
            shown = textwrap.indent(coloured(text, self._stream), "    " * indent)
            print(shown, file=self._stream, flush=True)


def demo_command(options: argparse.Namespace) -> int:
    narrator = Narrator(sys.stderr if options.json else sys.stdout)
    narrator.say(_INTRODUCTION)
    outcome = run_demo(narrator)
    narrator.say("\n[git]")
    narrator.say("\n".join(outcome.commits), indent=True)
    if outcome.fault:
        narrator.say(f"\nFAIL: {outcome.fault}. Check this installation with `dw doctor`.")
    else:
        narrator.say("\nThe scratch copy is gone. To start in your own repository, run `dw init`.")
    if options.json:
        print_json(_report(outcome))
    return 1 if outcome.fault else 0


def _report(outcome: Outcome) -> dict[str, object]:
    scenes = [
        {
            "by": [f"scripted {part.actor}" for part in scene.move.parts],
            "action": scene.move.action,
            "refused": bool(scene.progress.exit_code),
            "next_step": scene.progress.step.step,
            "gate": scene.progress.report,
        }
        for scene in outcome.scenes
    ]
    return {
        "ok": not outcome.fault,
        "fault": outcome.fault or None,
        "scenes": scenes,
        "commits": outcome.commits,
    }
