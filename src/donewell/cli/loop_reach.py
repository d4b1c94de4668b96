"""The options that `dw loop` and `dw trial` share: where calls run, and what they may reach."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from donewell.flow.presence import in_an_agents_shell
from donewell.project.errors import DwError

if TYPE_CHECKING:
    from donewell.loop.cluster import Cluster
    from donewell.loop.places import Reach


def reach_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scheduler", metavar="ADDRESS", help="run the agents on this Dask cluster")
    add("--allow", action="append", default=[], metavar="ADDRESS", help="let the agent reach this too")
    add("--read", action="append", default=[], metavar="PATH", help="let all in the sandbox read this too")
    add("--env", action="append", default=[], metavar="NAME", help="pass this variable into the sandbox")


def reach_of(options: argparse.Namespace) -> "Reach":
    from donewell.loop.places import Reach
    from donewell.sandbox.addresses import parse_address

    if sys.platform == "win32":
        raise DwError("this needs the sandbox of Linux or macOS. Use WSL 2.")
    given = [name for name in ("scheduler", "allow", "read", "env") if getattr(options, name)]
    if given and in_an_agents_shell():
        raise DwError(f"only a person may give --{given[0]}, from their own shell.")
    for address in options.allow:
        parse_address(address)
    paths = [os.path.abspath(os.path.expanduser(path)) for path in options.read]
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise DwError(f"{missing[0]} does not exist. Correct --read.")
    return Reach(options.allow, paths, options.env)


@contextmanager
def cluster_of(options: argparse.Namespace) -> Iterator["Cluster | None"]:
    if not options.scheduler:
        yield None
        return
    from donewell.loop.cluster import Cluster

    with closing(Cluster(options.scheduler)) as cluster:
        yield cluster
