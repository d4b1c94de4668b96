"""`dw install` and `dw uninstall`."""

import argparse
import shutil
from pathlib import Path

import msgspec

from donewell.cli.doctor import print_diagnoses
from donewell.cli.output import print_json
from donewell.hosts import HOSTS, load_host
from donewell.hosts.package import write_package
from donewell.project.store import user_folder


def install_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    parser.add_argument("--to", metavar="DIR", help="write the host's package to DIR, and register nothing")


def install_command(options: argparse.Namespace) -> int:
    host = load_host(options.host)
    if options.to is not None:
        outcome, problems = write_package(Path(options.to).expanduser().absolute(), host.package()), []
        summary = f"Wrote the {host.TITLE} package to {outcome.folder}. Nothing was registered."
    else:
        outcome = host.install()
        problems = [found for found in host.inspect(None).diagnoses if found.status != "ok"]
        summary = (
            f"Installed Donewell for {host.TITLE} in {outcome.folder}.\n"
            f"Next: start {host.TITLE} anew in your repository, and type /dw:setup."
        )
    if options.json:
        print_json({"host": options.host, **msgspec.structs.asdict(outcome), "problems": problems})
        return 0
    print(summary)
    for path in outcome.kept:
        print(f"Kept your edited file as {path}")
    print_diagnoses(problems)
    return 0


def uninstall_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)


def uninstall_command(options: argparse.Namespace) -> int:
    host = load_host(options.host)
    # Found first, because the host may be about to remove the environment that this runs in.
    caches = [user_folder("cache"), Path.home() / ".cache" / "donewell"]  # the guard writes to the second
    outcome = host.uninstall()
    for cache in filter(Path.is_dir, caches):
        shutil.rmtree(cache)
        outcome.removed.append(str(cache))
    if options.json:
        print_json({"host": options.host, **msgspec.structs.asdict(outcome)})
        return 0
    for removed in outcome.removed:
        print(f"Removed {removed}")
    for path in outcome.kept:
        print(f"Kept your own file {path}")
    if outcome.removed:
        print(f"Each repository keeps its config and its journal. Restart {host.TITLE} if it is running.")
    else:
        print(f"Donewell is not installed for {host.TITLE}.")
    return 0
