"""`dw doctor`."""

import argparse
from pathlib import Path

from donewell.cli.output import print_json
from donewell.hosts.contract import Diagnosis


def doctor_command(options: argparse.Namespace) -> int:
    from donewell.selftest.doctor import diagnose

    diagnoses = diagnose(Path.cwd())
    problems = sum(found.status == "problem" for found in diagnoses)
    if options.json:
        print_json({"verdict": "fail" if problems else "pass", "checks": diagnoses})
    else:
        print_diagnoses(diagnoses)
        print(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    return 1 if problems else 0


def print_diagnoses(diagnoses: list[Diagnosis]) -> None:
    width = max((len(found.name) for found in diagnoses), default=0)
    for found in diagnoses:
        print(f"{found.status:<9}{found.name:<{width}}  {found.message}")
        if found.fix:
            print(f"{'':<{9 + width}}  {found.fix}")
