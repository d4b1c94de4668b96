"""`dw demo`."""

import argparse
import sys
import textwrap
from contextlib import AbstractContextManager
from typing import TextIO

from donewell.cli.output import print_json
from donewell.cli.progress import coloured, gate_display
from donewell.gate.engine import Watcher
from donewell.gate.verdict import Report
from donewell.gate.wording import describe_finding, describe_row
from donewell.selftest.demo import Cue, Outcome, Scene, run_demo

_INTRODUCTION = """\
Donewell demo, in a scratch copy of the bundled status dashboard.
The agent and the person are scripts. The engine, the tests and git are real."""


class Narrator:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def before(self, cue: Cue) -> AbstractContextManager[Watcher]:
        self.say(f"\n[{cue.actor}] {cue.action}")
        self.say("\n".join(filter(None, [cue.diff, f"$ {cue.command}"])), indent=True)
        return gate_display()

    def after(self, scene: Scene) -> None:
        step = scene.progress.step
        said = _gate_in_short(scene.progress.report) if scene.progress.report else scene.progress.remark
        ahead = step.brief if step.actor == "none" else f"Next step: {step.step}, for the {step.actor}."
        self.say("[engine]")
        self.say(said or f"Item {step.item}, tier {step.tier} ({'; '.join(step.tier_reasons)})", indent=True)
        self.say(ahead, indent=True)

    def say(self, text: str, *, indent: bool = False) -> None:
        print(textwrap.indent(coloured(text, self._stream), "    " * indent), file=self._stream, flush=True)


def demo_command(options: argparse.Namespace) -> int:
    narrator = Narrator(sys.stderr if options.json else sys.stdout)
    narrator.say(_INTRODUCTION)
    outcome = run_demo(narrator)
    if commit := outcome.commit:
        narrator.say("\n[git]")
        narrator.say(f"{commit.id} {commit.subject}\n{', '.join(commit.files)}", indent=True)
    if outcome.fault:
        narrator.say(f"\nFAIL: {outcome.fault}. Check this installation with `dw doctor`.")
    else:
        narrator.say("\nThe broken change was refused, and the fixed one was committed only after the go.")
        narrator.say("The scratch copy is gone. To start in your own repository, run `dw init`.")
    if options.json:
        print_json(_report(outcome))
    return 1 if outcome.fault else 0


def _gate_in_short(report: Report) -> str:
    """Without the paths of logs, which are about to be deleted."""
    rows = [describe_row(row, report) for row in report.checks]
    findings = [describe_finding(item) for item in report.findings]
    return "\n".join([*rows, *findings, report.verdict.upper()])


def _report(outcome: Outcome) -> dict[str, object]:
    scenes = [
        {
            "by": scene.cue.actor,
            "command": scene.cue.command,
            "next_step": scene.progress.step.step,
            "gate": scene.progress.report,
        }
        for scene in outcome.scenes
    ]
    commit = outcome.commit._asdict() if outcome.commit else None
    return {"ok": not outcome.fault, "fault": outcome.fault or None, "scenes": scenes, "commit": commit}
