"""`dw start`, `next`, `done`, `ask` and `reply`."""

import argparse
import os
import sys

import msgspec

from donewell.cli.output import print_json
from donewell.cli.progress import coloured
from donewell.flow import work
from donewell.flow.checkouts import worktrees_of
from donewell.flow.stages import THINKING
from donewell.flow.steps import describe_step, next_step
from donewell.flow.work import Progress
from donewell.gate.wording import describe_row, describe_scope, printable
from donewell.project.repo import Repo


def start_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ask", nargs="+", metavar="ASK", help="what the person wants; - reads standard input")
    parser.add_argument(
        "--title", default="", help="a few words that name the item, its branch and documents"
    )
    parser.add_argument("--tier", type=int, choices=range(4), default=0, help="start at this tier at least")
    parser.add_argument(
        "--only", choices=THINKING, help="end when this document is approved, and change no code"
    )
    parser.add_argument(
        "--output", choices=("md", "html"), default="md", help="the form of brainstorm and plan"
    )
    parser.add_argument("--worktree", action="store_true", help="work in a new worktree, on a new branch")


def start_command(options: argparse.Namespace) -> int:
    from donewell.flow.starting import start

    repo = here()
    if options.worktree:
        return _start_aside(repo, options)
    step = start(
        repo,
        text_of(options.ask),
        folder=repo.relative(os.getcwd()),
        tier=options.tier,
        only=options.only,
        output=options.output,
        title=options.title,
    )
    return show(Progress(step), options)


def _start_aside(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.flow.parallel.starting import start_aside

    folder, ask = repo.relative(os.getcwd()), text_of(options.ask)
    worktree, step = start_aside(
        repo,
        ask,
        folder=folder,
        tier=options.tier,
        only=options.only,
        output=options.output,
        title=options.title,
    )
    if options.json:
        print_json(msgspec.to_builtins(step) | {"worktree": worktree.root})
    else:
        print(f"Item {step.item}, tier {step.tier}, has this worktree:\n  {worktree.root}")
        print("Open a session there and type /dw:resume, or run `dw next` there.")
        print("Edits that are not committed here did not come along.")
    return 0


def next_command(options: argparse.Namespace) -> int:
    return show(Progress(next_step(here())), options)


def done_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--message", help="the Conventional Commit message; - reads standard input")


def done_command(options: argparse.Namespace) -> int:
    from donewell.cli.progress import gate_display

    with gate_display() as display:
        progress = work.done(here(), options.message and text_of([options.message]), display)
    return show(progress, options)


def ask_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="what you saw, and what you need to know")


def ask_command(options: argparse.Namespace) -> int:
    return show(Progress(work.ask(here(), text_of(options.text))), options)


def reply_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", metavar="ROLE", help="who replied; the reply is read from standard input")
    parser.add_argument("--lens", default="", metavar="NAME")


def reply_command(options: argparse.Namespace) -> int:
    from donewell.flow.replying import take_reply
    from donewell.project.replies import MAX_REPLY_CHARACTERS

    text = text_of(["-"], MAX_REPLY_CHARACTERS)
    take_reply(here(), options.role.removeprefix("dw:"), options.lens, text, relayed=True)
    if options.json:
        print_json({"role": options.role, "lens": options.lens})
    return 0


def here() -> Repo:
    return Repo.around(os.getcwd())


def text_of(words: list[str], limit: int = work.MAX_TEXT_CHARACTERS) -> str:
    if words != ["-"]:
        return " ".join(words)
    return sys.stdin.buffer.read(4 * limit + 4).decode("utf-8-sig", errors="replace")


def show(progress: Progress, options: argparse.Namespace) -> int:
    if progress.step.item and worktrees_of(repo := here()):
        from donewell.flow.parallel.overlaps import overlap_warnings

        remarks = [progress.remark, *overlap_warnings(repo, progress.step.item)[:3]]
        progress = progress._replace(remark="\n".join(filter(None, remarks)))
    if options.json:
        print_json(msgspec.to_builtins(progress.step) | {"remark": progress.remark, "gate": progress.report})
    else:
        print(coloured(describe_progress(progress)))
    return progress.exit_code


def describe_progress(progress: Progress) -> str:
    parts = [progress.remark, describe_step(progress.step)]
    if report := progress.report:
        parts.insert(
            0,
            "\n".join([describe_scope(report), *(f"  {describe_row(row, report)}" for row in report.checks)]),
        )
    return printable("\n\n".join(filter(None, parts)))
