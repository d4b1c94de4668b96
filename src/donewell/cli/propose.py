"""`dw propose`."""

import argparse
import os
import sys
from typing import TYPE_CHECKING

from donewell.cli.output import print_json
from donewell.flow.messages import checked_message
from donewell.flow.proposing.proposal import Proposal
from donewell.flow.proposing.wishes import Drafting, Wishes
from donewell.project.errors import DwError
from donewell.project.repo import Repo
from donewell.project.terminal import printable
from donewell.ship.compose import LONGEST_WHY

if TYPE_CHECKING:
    from donewell.flow.proposing.alone import Outcome
    from donewell.gate.subject import Request
    from donewell.gate.verdict import Report
    from donewell.project.consent import Offer

_EXIT_CODES = {"published": 0, "failed": 1}  # in any other state, nothing is published yet
_MOST_FILES = 100


def propose_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="of the uncommitted work, commit only these")
    add("--committed", action="store_true", help="leave all uncommitted work out")
    add("--describe-only", action="store_true", help="print the title and body; run and change nothing")
    add("--why", metavar="TEXT", help="why the change is needed; `-` reads standard input")
    add("--message", "-m", metavar="TEXT", help="the subject for uncommitted work, as `fix(scope): text`")
    add("--issue", metavar="ID", help="the ticket: ABC-123, 123 or its URL; `none` for no ticket")
    add("--base", metavar="BRANCH", help="the branch to propose it for")
    add("--branch", metavar="NAME", help="push it as this new branch")
    add("--unverified", action="store_true", help="ship with an incomplete gate, and say so")
    add("--unreviewed", action="store_true", help="ship without the review, and say so")


def propose_command(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    wishes = _wishes(repo, options)
    if options.describe_only:
        proposal = Drafting(repo, wishes).described()
        if options.json:
            print_json(_as_json(proposal))
        else:
            print(f"{proposal.title}\n\n{proposal.body}")
            sys.stderr.write(printable("".join(f"Warning: {warning}\n" for warning in proposal.warnings)))
        return 0
    return _propose(repo, wishes, options)


def _propose(repo: Repo, wishes: Wishes, options: argparse.Namespace) -> int:
    from msgspec.structs import replace

    from donewell.flow.presence import at_terminal
    from donewell.flow.proposing.alone import propose
    from donewell.ship.pushing import NotPublished

    terminal = _Terminal(repo, options)
    try:
        while (outcome := propose(repo, wishes, terminal)).state == "editing" and at_terminal():
            _open_editor(repo, outcome.file)
            wishes = replace(wishes, why=None)
    except NotPublished as refusal:
        print(printable(f"dw: {refusal}"), file=sys.stderr)
        if options.json:
            print_json({"state": "failed", "error": str(refusal)})
        return 1
    said = _what_next(outcome, terminal.command)
    if options.json:
        print_json({**_as_json(outcome.proposal), "state": outcome.state, "url": outcome.url, "notes": said})
    else:
        print(printable("\n".join(said)))
    return _EXIT_CODES.get(outcome.state, 3)


class _Terminal:
    def __init__(self, repo: Repo, options: argparse.Namespace) -> None:
        self.repo = repo
        self.command = _repeating_command(options)
        self._out = sys.stderr if options.json else sys.stdout

    def gate(self, request: "Request") -> "Report":
        from donewell.cli.progress import gate_display
        from donewell.gate.engine import run_gate

        with gate_display() as display:
            report = run_gate(self.repo, request, display)
        if report.verdict != "pass":
            display.show(report, file=self._out)
        return report

    def preview(self, proposal: Proposal, uncommitted: list[str]) -> None:
        rule = "-" * 72
        lines = [rule, proposal.title, "", proposal.body, rule]
        if uncommitted:
            lines += ["To be committed:", *(f"  {path}" for path in uncommitted[:_MOST_FILES])]
            lines += ["  and more: see `git status`"] if uncommitted[_MOST_FILES:] else []
        lines += [f"Warning: {warning}" for warning in proposal.warnings]
        print(printable("\n".join(lines)), end="\n\n", file=self._out, flush=True)

    def answer(self, offer: "Offer") -> str | None:
        from donewell.cli.asking import answer_to

        return answer_to(self.repo, offer)


def _wishes(repo: Repo, options: argparse.Namespace) -> Wishes:
    why = options.why
    if why == "-":
        why = sys.stdin.buffer.read(4 * LONGEST_WHY + 4).decode("utf-8-sig", errors="replace")
    if why and len(why) > LONGEST_WHY:
        raise DwError(f"the why is over {LONGEST_WHY:,} characters. Say it in a few sentences.")
    if options.committed and options.paths:
        raise DwError("--committed leaves all uncommitted work out, so it takes no paths.")
    paths = [_from_root(repo, path) for path in options.paths]
    return Wishes(
        folder=repo.relative(os.getcwd()),
        why=why,
        message=checked_message(options.message) if options.message else "",
        issue=options.issue,
        base=options.base,
        branch=options.branch,
        paths=paths if paths or options.committed else None,
        unverified=options.unverified,
        unreviewed=options.unreviewed,
    )


def _from_root(repo: Repo, path: str) -> str:
    """A symbolic link that git tracks is meant itself, and not what it points to."""
    if not os.path.islink(path):
        return repo.relative(path)
    folder, name = os.path.split(os.path.abspath(path))
    return f"{repo.relative(folder)}/{name}".lstrip("/")


def _repeating_command(options: argparse.Namespace) -> str:
    """The why and the ticket are remembered, so it leaves them out."""
    from donewell.project.process import quote

    flags = [
        f"--{name}" for name in ("committed", "unverified", "unreviewed", "json") if getattr(options, name)
    ]
    values = {name: getattr(options, name) for name in ("message", "base", "branch")}
    flags += [f"--{name}={quote(value)}" for name, value in values.items() if value]
    return " ".join(["dw propose", *flags, *(["--", *map(quote, options.paths)] if options.paths else [])])


def _what_next(outcome: "Outcome", command: str) -> list[str]:
    from donewell.cli.asking import waiting_for

    if outcome.state == "waiting" and outcome.offer:
        return [waiting_for(outcome.offer)]
    if outcome.state == "hint":
        with_why = command.replace("dw propose", "dw propose --why -", 1)
        return [f"Not published. The hint: {outcome.notes[0]}", f"Write the why again, and run `{with_why}`."]
    if outcome.state == "editing":
        return [f"The person edits the title and the why in {outcome.file}", f"Then run `{command}` again."]
    return ["Nothing was published."] if outcome.state == "declined" else outcome.notes


def _as_json(proposal: Proposal) -> dict[str, object]:
    names = ("title", "body", "warnings", "destination", "ticket")
    return {name: getattr(proposal, name) for name in names}


def _open_editor(repo: Repo, path: str) -> None:
    import subprocess

    from donewell.project.process import quote

    if subprocess.run(f"{repo.git('var', 'GIT_EDITOR')} {quote(path)}", shell=True).returncode:
        raise DwError(f"the editor failed. Edit {path}, and run the command again.")
