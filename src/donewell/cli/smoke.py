"""`dw smoke`."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from donewell.cli.output import print_json
from donewell.cli.progress import coloured
from donewell.gate.verdict import EXIT_CODES
from donewell.project.errors import DwError
from donewell.project.findings import Finding, counted
from donewell.project.terminal import printable
from donewell.ship.trackers import TRACKERS

if TYPE_CHECKING:
    from donewell.selftest.smoke.report import StageResult
    from donewell.selftest.smoke.sessions import Payer


def smoke_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tracker", choices=list(TRACKERS), help="also keep a ticket up to date, on a local stand-in")
    add("--real-model", action="store_true", help="use your own login and model, in place of the script")
    add_out_option(parser)


def add_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", help="a new folder for the findings; a temporary one by default"
    )


def smoke_command(options: argparse.Namespace) -> int:
    check_the_host()
    from donewell.selftest.smoke.chain import run_smoke

    payer = _payer() if options.real_model else None
    out = folder_for_findings(options.out)
    model = "your own model" if payer else "a scripted model"
    print(f"Taking a throwaway project through Claude Code, with {model}.", file=sys.stderr)
    report = run_smoke(out, options.tracker, payer, _show)
    if options.json:
        print_json(report)
    else:
        print(printable("".join(f"\n{describe(item)}\n" for item in report.findings)))
        verdict = f"{report.verdict.upper()}: {counted(len(report.findings), 'finding')}"
        print(coloured(f"{verdict}. See {report.findings_file}", sys.stdout))
    return EXIT_CODES[report.verdict]


def check_the_host() -> None:
    if sys.platform == "win32":
        raise DwError("the self-tests need Linux or macOS. Use WSL 2.")
    if not shutil.which("claude"):
        raise DwError(
            "the self-tests drive Claude Code, and `claude` is not on PATH. `dw demo` needs no host."
        )


def folder_for_findings(given: str | None) -> Path:
    folder = Path(given or tempfile.mkdtemp(prefix="dw-findings-")).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise DwError(f"{folder} is not empty. Give --out a new folder, so that nothing is overwritten.")
    return folder


def describe(item: Finding, note: str = "") -> str:
    evidence = [f"    {line}" for line in item.detail.splitlines()[-6:]]
    return "\n".join([f"{item.level} {item.id} {item.rule}{note}: {item.message}", *evidence])


def _show(stage: "StageResult") -> None:
    took = f"{stage.seconds:.1f} s" * (stage.status != "not reached")
    print(coloured(f"  {stage.status:<12}{stage.name:<13}{took}".rstrip(), sys.stderr), file=sys.stderr)


def _payer() -> "Payer":
    """The project in which it is started gives the model and the cap, and keeps the record of spending."""
    from donewell.cli.spending import clear
    from donewell.flow.presence import at_terminal
    from donewell.gate.subject import Request, Subject
    from donewell.models.spending import Call, Decision, Ledger
    from donewell.project.repo import Repo
    from donewell.selftest.smoke.sessions import Payer

    if not (repo := Repo.find(os.getcwd())):
        raise DwError(
            "--real-model takes its model and its cap from a project's config. Run it in a project."
        )
    folder = repo.relative(os.getcwd())
    config = Subject(repo, Request(folder=folder)).policy.config_for(folder)

    def cleared(ledger: Ledger, call: Call) -> Decision:
        if at_terminal():
            return clear(repo, ledger, call, "dw smoke --real-model")
        if (decision := ledger.decide(call)).kind == "ask":  # no later run could take up the answer
            return Decision("ask", f"{decision.reason} To say yes, run this at your own terminal.")
        return decision

    return Payer(Ledger(repo, f"smoke-{os.urandom(3).hex()}", config), config, cleared)
