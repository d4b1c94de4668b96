"""`dw install` and `dw uninstall`."""

import argparse
from pathlib import Path

import msgspec

from donewell.cli.doctor import print_diagnoses
from donewell.cli.output import print_json
from donewell.guard.host_words import in_words_of
from donewell.hosts import HOSTS, load_host
from donewell.hosts.package import write_package
from donewell.project.repo import Repo
from donewell.project.store import user_folder


def install_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--project", action="store_true", help="for this repository only")
    place.add_argument("--to", metavar="DIR", help="write the host's package to DIR, and register nothing")


def install_command(options: argparse.Namespace) -> int:
    host, project = load_host(options.host), _project(options)
    if options.to is not None:
        folder = Path(options.to).expanduser().absolute()
        outcome, problems = write_package(folder, host.package(folder)), []
        summary = f"Wrote the {host.TITLE} package to {outcome.folder}. Nothing was registered."
    else:
        outcome = host.install(project)
        problems = [found for found in host.inspect(project).diagnoses if found.status != "ok"]
        summary = (
            f"Installed Donewell for {host.TITLE} in {outcome.folder}.\n"
            f"Next: start {host.TITLE} anew in your repository, "
            f"and type {in_words_of(options.host, '/dw:setup')}."
        )
    if options.json:
        print_json({"host": options.host, **msgspec.structs.asdict(outcome), "problems": problems})
        return 0
    print(summary)
    for path in outcome.kept:
        print(f"Kept your edited file as {path}")
    print_diagnoses(problems)
    return 0


def _project(options: argparse.Namespace) -> Path | None:
    return Path(Repo.around(Path.cwd()).root) if options.project else None


def uninstall_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    parser.add_argument("--project", action="store_true", help="the copy for this repository")


def uninstall_command(options: argparse.Namespace) -> int:
    import shutil

    host = load_host(options.host)
    # Found first, because the host may be about to remove the environment that this runs in.
    caches = [user_folder("cache"), Path.home() / ".cache" / "donewell"]  # the guard writes to the second
    outcome = host.uninstall(_project(options))
    for cache in filter(Path.is_dir, caches if outcome.removed and not options.project else []):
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
        where = " in this repository alone" if options.project else ""
        hint = (
            "" if options.project or options.host == "claude" else " A repository's own copy needs --project."
        )
        print(f"Donewell is not installed for {host.TITLE}{where}.{hint}")
    return 0
