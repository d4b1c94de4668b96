"""Compiles the policy that applies into the plain values that the guard reads."""

import marshal
import os
from contextlib import suppress
from typing import Any

import msgspec

from donewell.flow.item import Item
from donewell.flow.items import open_item
from donewell.guard.policy import (
    COMPILED_NAME,
    FORMAT_VERSION,
    GuardPolicy,
    compiled_policy,
    configs_above,
    configs_anywhere,
    stamp_of,
)
from donewell.guard.roles import DEFAULT_LANES, role_of
from donewell.project.base import choose_base
from donewell.project.config import Config
from donewell.project.errors import DwError
from donewell.project.files import write_atomic
from donewell.project.policy import Policy, choose_policy_for, policy_of, untrusted_commands
from donewell.project.repo import Repo
from donewell.project.role_models import for_subagent
from donewell.project.snapshot import Snapshot, take_snapshot


def policy_here(repo: Repo) -> GuardPolicy:
    return compiled_policy(repo, repo.root, for_role=True) or compile_policy(repo, repo.root)


def compile_policy(repo: Repo, folder: str) -> GuardPolicy:
    # Stamped first: a file that changes while we read it then makes the result stale.
    stamps = {path: stamp_of(path) for path in _inputs(repo, folder)}
    try:
        compiled = for_the_guard(repo, policy_in_force(repo, take_snapshot(repo), open_item(repo)))
    except DwError as error:
        compiled = GuardPolicy(fault=str(error))
    with suppress(OSError):  # on a read-only disk, compiling every time is slow but right
        content = marshal.dumps((FORMAT_VERSION, stamps, compiled.projects, compiled.fault))
        write_atomic(repo.local_state(COMPILED_NAME), content)
    return compiled


def for_the_guard(repo: Repo, policy: Policy) -> GuardPolicy:
    untrusted = untrusted_commands(repo, policy)
    return GuardPolicy({name: _tables(config, untrusted) for name, config in policy.projects.items()})


def policy_in_force(repo: Repo, snapshot: Snapshot, item: Item | None) -> Policy:
    base = choose_base(repo, snapshot, pinned=item.base if item else None)
    try:
        return choose_policy_for(repo, base, snapshot.tree).policy
    except DwError:
        committed = policy_of(repo, base.policy_tree or base.tree)
        if not committed.projects:
            raise
        return committed  # a broken edit is an edit that nobody approved


def _inputs(repo: Repo, folder: str) -> list[str]:
    """The files that change when the config, the base or a person's decisions do."""
    with open(os.path.join(repo.git_dir, "HEAD"), encoding="utf-8", errors="replace") as file:
        head = file.read()
    return [
        *configs_above(repo, folder),
        *configs_anywhere(repo),
        *(os.path.join(repo.git_dir, name) for name in ("HEAD", "FETCH_HEAD", "reftable")),
        os.path.join(repo.common_dir, head.removeprefix("ref:").strip()),
        repo.local_state("item"),
        repo.shared_state("decisions.jsonl"),
    ]


def _tables(config: Config, untrusted: list[str]) -> dict[str, Any]:
    installers = [role_of(name, set(config.lanes)) or name for name in config.dependencies.installers]
    return {
        "lanes": {name.removeprefix("dw:"): msgspec.to_builtins(lane) for name, lane in config.lanes.items()},
        "dependencies": {"allow": config.dependencies.allow, "installers": installers},
        "guard": msgspec.to_builtins(config.guard),
        "models": {role: for_subagent(config.models, role, "claude") for role in DEFAULT_LANES},
        "format": {glob: command for glob, command in config.format.items() if command not in untrusted},
    }
