"""`dw gate`."""

import argparse
import os
import sys

from msgspec.structs import replace

from donewell.cli.output import print_json
from donewell.cli.progress import gate_display
from donewell.flow.gating import request_for
from donewell.flow.presence import at_terminal
from donewell.gate.engine import run_gate
from donewell.gate.verdict import EXIT_CODES
from donewell.project.base import in_ci
from donewell.project.repo import Repo


def gate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tier", type=int, choices=range(4), help="judge at this tier at least; at a terminal, exactly")
    add("--base", metavar="REF", help="measure the change from this commit or branch")
    add(
        "--fail-fast",
        action="store_true",
        help="try the likeliest tests first, and stop at the first failure",
    )
    add("--no-cache", action="store_true", help="run every check, whatever the receipts say")
    add("--ci", action="store_true", help="trust nothing local: no receipt, approval or waiver")
    add("--format", choices=("sarif", "junit", "markdown"), help="print the report in this form")


def gate_command(options: argparse.Namespace) -> int:
    repo = Repo.around(os.getcwd())
    ci = options.ci or in_ci()
    request = request_for(repo, repo.relative(os.getcwd()), base_ref=options.base, ci=ci)
    request = replace(request, fail_fast=options.fail_fast, reuse_receipts=not (ci or options.no_cache))
    if options.tier is not None and at_terminal():
        request = replace(request, tier=options.tier, lowered_from=3)
    elif options.tier is not None:
        request = replace(request, tier=max(options.tier, request.tier))
    with gate_display() as display:
        report = run_gate(repo, request, display)
    if options.json:
        print_json(report)
    elif options.format:
        from donewell.cli.formats import render

        sys.stdout.write(render(report, options.format))
        display.show(report, file=sys.stderr)
    else:
        display.show(report)
    return EXIT_CODES[report.verdict]
