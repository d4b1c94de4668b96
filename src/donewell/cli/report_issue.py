"""`dw report-issue`."""

import argparse
import sys
from pathlib import Path

from donewell.cli.asking import answer_to, waiting_for
from donewell.cli.output import print_json
from donewell.flow.presence import at_terminal
from donewell.project import consent, store
from donewell.project.errors import DwError
from donewell.project.findings import counted
from donewell.project.process import quote
from donewell.project.repo import Repo
from donewell.project.terminal import printable
from donewell.selftest import issue_report
from donewell.selftest.issue_report import IssueReport
from donewell.ship.forges import ForgeError
from donewell.ship.forges.gists import Gists, gist_host

_SEND = "Make a secret gist"
_EXIT_CODES = {"sent": 0, "kept": 0, "failed": 1, "waiting": 3}


def report_issue_options(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--local", action="store_true", help="only write the file, and offer no gist")
    choice.add_argument("--send", metavar="FILE", help="offer a report that was written before")
    labels = ", ".join(f"`{question.label.title()}:`" for question in issue_report.QUESTIONS)
    parser.epilog = f"Without a terminal, standard input holds the answers, after {labels}."


def report_issue_command(options: argparse.Namespace) -> int:
    if options.send:
        report = issue_report.reopen_report(Path(options.send).expanduser().absolute())
    else:
        report = issue_report.write_report(Path.cwd(), _answers())
    rule = "-" * 72
    print(f"{rule}\n{report.text}{rule}\n", file=sys.stderr if options.json else sys.stdout, flush=True)
    state, url, said = ("kept", None, _kept(report)) if options.local else _offer(report, options.json)
    if options.json:
        print_json(
            {"state": state, "file": str(report.path), "url": url, "report": report.text, "note": said}
        )
    else:
        print(printable(said))
    return _EXIT_CODES[state]


def _answers() -> dict[str, str]:
    if at_terminal():
        return {question.label: _asked(question) for question in issue_report.QUESTIONS}
    if sys.stdin is None or sys.stdin.isatty():
        return {}
    given = sys.stdin.buffer.read(8 * issue_report.MAX_ANSWER_CHARACTERS)
    if b"\0" in given:
        raise DwError("the answers are not UTF-8 text, so secrets in them would pass unseen. Convert them.")
    return issue_report.answers_in(given.decode("utf-8-sig", errors="replace"))


def _asked(question: issue_report.Question) -> str:
    """An open answer may be pasted, and its later lines must not answer the next question."""
    hint = question.choices or "end with an empty line"
    print(f"{question.text} ({hint})\n> ", end="", file=sys.stderr, flush=True)
    lines = [sys.stdin.readline()]
    while lines[-1].strip() and not question.choices:
        lines.append(sys.stdin.readline())
    return "".join(lines).strip()


def _offer(report: IssueReport, as_json: bool) -> tuple[str, str | None, str]:
    """The state, the gist's URL, and what to say."""
    repo = Repo.find(Path.cwd())
    if not repo and not at_terminal():  # a host's hooks record an answer only in a repository
        return "kept", None, _kept(report)
    outside = str(store.user_folder("data"))
    repo = repo or Repo(str(Path.cwd()), outside, outside)
    host, size = gist_host(), counted(report.text.count("\n"), "line")
    question = f"Send {report.path} ({size}) to {host} as a secret gist? Anyone with its link can read it."
    command = f"dw report-issue --send {quote(str(report.path))}{' --json' * as_json}"
    offer = consent.offer_for(report.text, question, [_SEND], command)
    if (answer := answer_to(repo, offer)) is None:
        return (
            "waiting",
            None,
            f"Nothing has left this machine. The text above is all that would.\n{waiting_for(offer)}",
        )
    if answer != _SEND:
        return "kept", None, _kept(report)
    try:
        url = Gists(repo, host).create_secret("Donewell issue report", "donewell-report.md", report.text)
    except ForgeError as error:
        return (
            "failed",
            None,
            f"No gist was confirmed: {error}\nThe report is safe. Try again with `{command}`.",
        )
    return "sent", url, f"{url}\nPut that link in an issue, or explore it with `/dw:brainstorm {url}`."


def _kept(report: IssueReport) -> str:
    return (
        f"Nothing has left this machine. The report is in {report.path}\n"
        "Attach it to an issue, give its path to `/dw:brainstorm`, or run `dw report-issue --send FILE`."
    )
