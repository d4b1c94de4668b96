"""The commands around a plan's units: `dw execute`, `brief`, `signatures`, `restore` and `simplify`."""

import argparse
import os

from donewell.cli.output import print_json
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.repo import Repo
from donewell.project.terminal import printable


def execute_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", nargs="?", metavar="PLAN", help="by default, the latest approved plan")


def execute_command(options: argparse.Namespace) -> int:
    from donewell.cli.steps import show
    from donewell.flow.build.taking_up import execute
    from donewell.flow.work import Progress

    repo = Repo.around(os.getcwd())
    plan = options.plan and repo.relative(options.plan.removeprefix("@"))
    return show(Progress(execute(repo, plan, repo.relative(os.getcwd()))), options)


def brief_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", nargs="?", metavar="ROLE", help="needed where several roles share a step")


def brief_command(options: argparse.Namespace) -> int:
    from donewell.flow.replying import brief_for_role

    if not (
        brief := brief_for_role(Repo.around(os.getcwd()), options.role and options.role.removeprefix("dw:"))
    ):
        raise DwError("the present step is not that role's. See `dw next`.")
    return _say("brief", brief, options)


def signatures_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")


def signatures_command(options: argparse.Namespace) -> int:
    from donewell.gate.syntax.signatures import signatures_in

    texts = [f"{path}:\n{signatures_in(path)}" for path in options.files]
    return _say("signatures", "\n\n".join(texts), options)


def restore_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH")


def restore_command(options: argparse.Namespace) -> int:
    from donewell.flow.items import working_on
    from donewell.flow.restoring import restore

    repo = Repo.around(os.getcwd())
    with working_on(repo) as item:
        return _say("remark", restore(repo, item, [repo.relative(path) for path in options.paths]), options)


def simplify_options(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--check", action="store_true", help="after the edits: did every test keep its result?"
    )
    either.add_argument("--undo", action="store_true", help="put the files back, and keep a copy")


def simplify_command(options: argparse.Namespace) -> int:
    from donewell.cli.progress import gate_display
    from donewell.flow import simplifying

    repo = Repo.around(os.getcwd())
    folder = repo.relative(os.getcwd())
    if options.undo:
        return _say("remark", simplifying.undo(repo), options)
    if not options.check:
        files = listing(simplifying.begin(repo, folder), 30)
        return _say("remark", f"To simplify: {files}\nAfterwards, run `dw simplify --check`.", options)
    with gate_display() as display:
        faults = simplifying.faults(repo, folder, display)
    _say("remark", f"FAIL\n{faults}" if faults else "PASS: every test has the result that it had.", options)
    return int(bool(faults))


def _say(key: str, text: str, options: argparse.Namespace) -> int:
    if options.json:
        print_json({key: text})
    else:
        print(printable(text))
    return 0
