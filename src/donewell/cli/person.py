"""The person's commands, at a terminal."""

import argparse

from donewell.cli.steps import here, show, text_of
from donewell.flow import person, work
from donewell.flow.presence import at_terminal
from donewell.project.errors import DwError
from donewell.project.repo import Repo

_VIA = "terminal"


def approve_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "choice",
        nargs="*",
        metavar="N",
        help="the approach or the option to pick; the first by default. Or what `/dw:approve` takes",
    )
    for flag, meaning in {
        "--unverified": "commit although the gate is incomplete; the commit will say so",
        "--unreviewed": "commit although no reviewer has read the last edits",
        "--include-mine": "also commit those of your own edits that the change needs",
    }.items():
        parser.add_argument(
            flag, dest="consents", action="append_const", const=flag, default=[], help=meaning
        )


def approve_command(options: argparse.Namespace) -> int:
    repo = _with_person(" ".join(["approve", *options.consents]))
    said = " ".join(options.choice)
    if len(said) > 2:  # more than an option's number
        from donewell.flow.host_input import typed

        return show(typed(repo, " ".join([said, *options.consents]), _VIA), options)
    return show(person.approve(repo, _VIA, options.consents, said), options)


def answer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT")


def answer_command(options: argparse.Namespace) -> int:
    return show(person.answer(_with_person("answer TEXT"), _VIA, text_of(options.text)), options)


def waive_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the finding's id, as the last gate printed it")
    parser.add_argument("--reason", required=True, metavar="TEXT")


def waive_command(options: argparse.Namespace) -> int:
    return show(person.waive(_with_person("waive ID --reason TEXT"), options.id, options.reason), options)


def tier_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tier", type=int, choices=range(4), metavar="N", help="0 to 3")


def tier_command(options: argparse.Namespace) -> int:
    if at_terminal():
        return show(person.set_tier(here(), options.tier), options)
    return show(work.Progress(work.raise_tier(here(), options.tier)), options)


def reopen_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "step", choices=("brainstorm", "spec", "plan", "red", "green", "change", "gate", "go")
    )
    parser.add_argument("--note", default="", metavar="TEXT", help="what the agent should do differently")


def reopen_command(options: argparse.Namespace) -> int:
    return show(person.reopen(_with_person("reopen STEP"), options.step, options.note), options)


def pause_command(options: argparse.Namespace) -> int:
    return show(person.pause(_with_person("pause")), options)


def resume_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "item", nargs="?", default="", metavar="ITEM", help="its number; the latest by default"
    )


def resume_command(options: argparse.Namespace) -> int:
    return show(person.resume(_with_person("resume"), options.item), options)


def abandon_command(options: argparse.Namespace) -> int:
    return show(person.abandon(_with_person("abandon")), options)


def _with_person(command: str) -> Repo:
    if not at_terminal():
        typed = f"/dw:approve {command.removeprefix('approve').strip()}".strip()
        raise DwError(
            f"only a person may do this: by typing `{typed}` in the agent, "
            f"or `dw {command}` at their own terminal."
        )
    return here()
