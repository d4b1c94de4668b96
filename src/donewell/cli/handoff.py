"""`dw handoff`."""

import argparse
import os
import sys

from donewell.cli.output import print_json
from donewell.cli.paths import from_root
from donewell.flow.handoff import write_handoff
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.terminal import printable

MAX_NOTES_BYTES = 200_000


def handoff_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("focus", nargs="*", metavar="FOCUS", help="what the next session should do")
    parser.add_argument(
        "--plan", metavar="FILE", help="the plan that the work follows (default: this branch's)"
    )
    parser.epilog = "Standard input, if there is any, holds the conversation's decisions and dead ends."


def handoff_command(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    focus = " ".join(word for word in options.focus if word != "-")
    handoff = write_handoff(repo, focus, _notes(), options.plan and from_root(repo, options.plan))
    if options.json:
        print_json(handoff._asdict())
    else:
        print(printable(f"{handoff.path}\n\nStart the next session in {repo.root} with:"))
        print(printable(f"  Read {handoff.path} and go on from there."))
    return 0


def _notes() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    given = sys.stdin.buffer.read(MAX_NOTES_BYTES + 1)
    if len(given) > MAX_NOTES_BYTES:
        raise DwError(
            f"the notes are over {MAX_NOTES_BYTES:,} bytes. Name documents by path, and retell none."
        )
    if b"\0" in given:
        raise DwError(
            "the notes are not UTF-8 text, so secrets in them would pass unseen. Convert them first."
        )
    return given.decode("utf-8-sig", errors="replace")
