"""In a confined worktree, every check runs in the sandbox, with no network."""

import os
import re

from donewell.gate.launch import PROBES, Launch
from donewell.project.app_config import App
from donewell.project.config import Check
from donewell.project.repo import Repo
from donewell.sandbox.access import Access
from donewell.sandbox.checkouts import Walls
from donewell.sandbox.toolbox import STATELESS, write_dw

_CALLS_DW = re.compile(rf"\bdw\s+({'|'.join(STATELESS)})\b")


def walls_for(repo: Repo, place: Repo, check: Check, launch: Launch, apps: dict[str, App]) -> Walls:
    """`place` is the worktree, or a scratch tree of it."""
    cache = repo.local_state("checks-cache")  # or a compiler would begin afresh each time
    os.makedirs(cache, exist_ok=True)
    launch.environment |= {"XDG_CACHE_HOME": cache, "UV_NO_SYNC": "1"}
    if "PYTHONPYCACHEPREFIX" in launch.environment:
        launch.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    seen = [launch.environment["DW_SEEN"]] if "DW_SEEN" in launch.environment else []
    own = Access(write=[str(launch.reports), cache, *seen], read=[str(PROBES)])
    if _CALLS_DW.search(launch.expanded):  # as a `Verify:` line may
        from donewell.browser.sandboxed import Site

        site, tools = Site(place.root, apps), launch.reports / "bin"
        own |= write_dw(tools) | site.access
        launch.extend("PATH", str(tools), os.pathsep)
        launch.environment |= site.variables
    declared = [name[1:] for name in check.inputs if name.startswith("$")]
    return Walls.around(repo, place).opened(own, declared)
