"""In a confined worktree, every check runs in the sandbox, with no network."""

import os
from collections.abc import Callable
from functools import partial

from donewell.gate.launch import PROBES, Launch
from donewell.project.config import Check
from donewell.project.process import Finished
from donewell.project.repo import Repo
from donewell.sandbox.access import Access
from donewell.sandbox.checkouts import confinement_of


def in_the_sandbox(repo: Repo, place: Repo, check: Check, launch: Launch) -> Callable[..., Finished]:
    """The like of `run_command`. `place` is the worktree, or a scratch tree of it."""
    confinement = confinement_of(repo)
    assert confinement
    cache = repo.local_state("checks-cache")  # or a compiler would begin afresh each time
    os.makedirs(cache, exist_ok=True)
    launch.environment |= {"XDG_CACHE_HOME": cache, "UV_NO_SYNC": "1"}
    if "PYTHONPYCACHEPREFIX" in launch.environment:
        launch.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    seen = [launch.environment["DW_SEEN"]] if "DW_SEEN" in launch.environment else []
    own = Access(write=[str(launch.reports), cache, *seen], read=[str(PROBES)])
    declared = [name[1:] for name in check.inputs if name.startswith("$")]
    return partial(confinement.run, place, confinement.access_to(repo, place) | own, variables=declared)
