"""`dw conformance`."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from donewell.cli.output import print_json
from donewell.cli.progress import coloured
from donewell.cli.smoke import add_out_option, check_the_host, describe, folder_for_findings
from donewell.gate.verdict import EXIT_CODES, status_of
from donewell.hosts.unattended import NAMES
from donewell.project.errors import DwError
from donewell.project.findings import Finding, counted
from donewell.project.terminal import printable
from donewell.ship.trackers import TRACKERS

if TYPE_CHECKING:
    from donewell.selftest.conformance.looping import Outcome
    from donewell.selftest.conformance.mending import Mender

_USUAL_ROUNDS, _MOST_ROUNDS = 3, 10


def conformance_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tracker", action="append", choices=list(TRACKERS), help="only this one; may be repeated")
    add("--auto-fix", action="store_true", help="run a work item for each serious finding (person only)")
    add(
        "--max-iterations",
        type=int,
        choices=range(2, _MOST_ROUNDS + 1),
        metavar="N",
        help=f"with --auto-fix: the most rounds of tests; {_USUAL_ROUNDS} by default",
    )
    add("--host", choices=NAMES, help="with --auto-fix: the agent that mends; claude by default")
    add_out_option(parser)


def conformance_command(options: argparse.Namespace) -> int:
    if not options.auto_fix and (options.max_iterations or options.host):
        raise DwError("--max-iterations and --host go with --auto-fix. Without it there is one round.")
    check_the_host()
    from donewell.selftest.conformance.looping import conform
    from donewell.selftest.conformance.rounds import Round, run_round

    mender = _mender(options.host or "claude") if options.auto_fix else None
    trackers, out = list(dict.fromkeys(options.tracker or TRACKERS)), folder_for_findings(options.out)

    def test(folder: Path) -> Round:
        print(f"Smoke tests against {', '.join(trackers)}, in {folder}", file=sys.stderr)
        return run_round(trackers, folder, mender.source if mender else None, _show)

    if mender:
        outcome = conform(out, options.max_iterations or _USUAL_ROUNDS, test, mender.mend)
    else:
        outcome = conform(out, 1, test, lambda findings: [])
    if options.json:
        print_json(outcome)
    else:
        print(coloured(printable(_described(outcome, is_a_loop=bool(mender))), sys.stdout))
    return EXIT_CODES[outcome.verdict]


def _mender(host: str) -> "Mender":
    from donewell.cli.run_display import RunDisplay
    from donewell.flow.presence import started_by_an_agent
    from donewell.project.repo import Repo
    from donewell.run.calling import find_host
    from donewell.sandbox.running import choose_sandbox
    from donewell.selftest.conformance.mending import Mender

    if started_by_an_agent():
        raise DwError("--auto-fix approves each fix beforehand, so only a person may give it.")
    mender = Mender(Repo.around(os.getcwd()), host, RunDisplay)
    find_host(host)
    choose_sandbox()
    return mender


def _show(tracker: str, findings: list[Finding]) -> None:
    row = f"  {status_of(findings):<12}{tracker:<9}{counted(len(findings), 'finding')}"
    print(coloured(row, sys.stderr), file=sys.stderr)


def _described(outcome: "Outcome", *, is_a_loop: bool) -> str:
    blocks = [describe(item, f" ({', '.join(item.trackers)})") for item in outcome.findings]
    blocks += [f"Fix for {fix.finding}, on {fix.branch}: {fix.note}" for fix in outcome.fixes]
    if kept := [fix.branch for fix in outcome.fixes if fix.is_kept]:
        blocks.append(
            f"The last round tested {kept[-1]}. Nothing was pushed. To take it: git merge {kept[-1]}"
        )
    loop = f" after {counted(len(outcome.rounds), 'round')} ({outcome.ending})" * is_a_loop
    found = counted(len(outcome.findings), "finding")
    blocks.append(f"{outcome.verdict.upper()}: {found}{loop}. See {outcome.findings_file}")
    return "\n" + "\n\n".join(blocks)
