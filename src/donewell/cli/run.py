"""`dw run`."""

import argparse
import math
import os
import sys
from decimal import Decimal, InvalidOperation

from msgspec.structs import replace

from donewell.cli.output import print_json
from donewell.cli.run_display import RunDisplay, describe_ending, facts_of
from donewell.cli.steps import here, text_of
from donewell.flow.presence import in_an_agents_shell
from donewell.hosts.unattended import NAMES
from donewell.project.errors import DwError
from donewell.project.terminal import printable
from donewell.run.calling import find_host
from donewell.run.driving import APPROVABLE, drive
from donewell.run.runs import Choices, find_run, new_run
from donewell.sandbox.addresses import parse_address

_PERSONS_ONLY = ("approve", "max_usd", "no_sandbox", "allow", "read", "env", "local_ports")


def run_options(parser: argparse.ArgumentParser) -> None:
    usual, add = Choices(), parser.add_argument
    add("ask", nargs="*", metavar="ASK", help="what you want; - reads standard input")
    add(
        "--resume",
        nargs="?",
        const="",
        metavar="NAME",
        help="go on with a run; its options stay, unless given",
    )
    add("--host", choices=NAMES, help=f"the agent to use; {usual.host} by default")
    add("--model", help="for every role, in place of [models]")
    add("--tier", type=int, choices=range(4), default=0, help="start at this tier at least")
    add(
        "--approve",
        type=_steps,
        action="extend",
        metavar="STEPS",
        help=f"say yes now to: {','.join(APPROVABLE)}",
    )
    add("--minutes", type=_minutes, metavar="N", help=f"stop after this long; {usual.minutes} by default")
    add("--turns", type=_turns, metavar="N", help=f"the model's turns in one step; {usual.turns} by default")
    add(
        "--max-usd",
        type=dollars_option,
        metavar="USD",
        help="the cap on paid calls, in place of max_paid_usd",
    )
    add("--allow", action="append", metavar="ADDRESS", help="let the agent reach this too")
    add(
        "--read",
        action="append",
        type=_path,
        metavar="PATH",
        help="let the agent and the checks read this too",
    )
    add("--env", action="append", metavar="NAME", help="pass this variable to the agent and the checks")
    add(
        "--local-ports",
        action="store_true",
        default=None,
        help="on macOS, let the app start; it opens all local servers",
    )
    add("--no-sandbox", action="store_true", default=None, help="give the agent and its code all your rights")


def run_command(options: argparse.Namespace) -> int:
    if bool(options.ask) == (options.resume is not None):
        raise DwError('give either an ask, as in `dw run "fix the total"`, or --resume.')
    if sys.platform == "win32":
        raise DwError("`dw run` needs Linux or macOS. Use WSL 2.")
    repo = here()
    run = None if options.ask else find_run(repo, options.resume)
    choices = _choices(options, run.record.choices if run else Choices())
    find_host(choices.host)
    if not run:
        run = new_run(
            repo, text_of(options.ask), choices, folder=repo.relative(os.getcwd()), tier=options.tier
        )
    with RunDisplay(run, choices) as display:
        stop, step = drive(run, choices, display)
    if options.json:
        print_json(facts_of(run, stop, step))
    else:
        print(printable(describe_ending(run, stop, step, was_shown=display.has_asked(step))))
    return stop.exit_code


def _choices(options: argparse.Namespace, earlier: Choices) -> Choices:
    given = {
        name: value for name in Choices.__struct_fields__ if (value := getattr(options, name)) is not None
    }
    if (flags := [name for name in _PERSONS_ONLY if name in given]) and in_an_agents_shell():
        raise DwError(f"only a person may give --{flags[0].replace('_', '-')}, from their own shell.")
    for address in given.get("allow", []):
        parse_address(address)
    for name, value in given.items():
        if isinstance(value, list):
            given[name] = list(dict.fromkeys([*getattr(earlier, name), *value]))
    return replace(earlier, **given)


def _steps(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if unknown := [name for name in names if name not in APPROVABLE]:
        raise argparse.ArgumentTypeError(
            f"`{unknown[0]}` cannot be approved beforehand. These can: {', '.join(APPROVABLE)}. "
            "Publishing always needs your own answer."
        )
    return names


def _minutes(text: str) -> float:
    return float(_number(text, least=Decimal("0.001")))


def _turns(text: str) -> int:
    return math.floor(_number(text, least=Decimal(1)))


def dollars_option(text: str) -> Decimal:
    return _number(text.removeprefix("$"), least=Decimal(0))


def _number(text: str, least: Decimal) -> Decimal:
    try:
        if least <= (number := Decimal(text)) <= 1_000_000:
            return number
    except InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a number from {least} to 1,000,000")


def _path(text: str) -> str:
    if not os.path.exists(path := os.path.abspath(os.path.expanduser(text))):
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return path
