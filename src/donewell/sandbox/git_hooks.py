"""A git hook runs outside the sandbox, and most run files of the worktree, so a confined one has none."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from donewell.project import store
from donewell.project.files import write_atomic
from donewell.project.repo import Repo

_SETTINGS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}
_FILE = "no-hooks.gitconfig"


def switch_hooks_off(repo: Repo) -> None:
    """For every git command in this worktree, the person's too. Other worktrees keep their hooks."""
    path = repo.local_state(_FILE)
    if os.path.exists(path):
        return
    lines = (f"{key.removeprefix('core.')} = {value}\n" for key, value in _SETTINGS.items())
    only_here = re.sub(r"[][*?\\]", r"\\\g<0>", repo.git_dir)
    with store.locked(repo.shared_state("git-config.lock")):
        _forget_removed_worktrees(repo)
        repo.git("config", "--local", f"includeIf.gitdir:{only_here}.path", path)
        write_atomic(path, f"[core]\n{''.join(lines)}".encode())


def switch_hooks_on(repo: Repo) -> None:
    Path(repo.local_state(_FILE)).unlink(missing_ok=True)


@contextmanager
def without_git_hooks() -> Iterator[None]:
    """For the whole process, and so also while git makes a further worktree from a confined one."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    added = {"GIT_CONFIG_COUNT": str(count + len(_SETTINGS))}
    for number, (key, value) in enumerate(_SETTINGS.items(), count):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
        os.environ.update({"GIT_CONFIG_COUNT": str(count)} if count else {})


def _forget_removed_worktrees(repo: Repo) -> None:
    found = repo.git_or_none("config", "--local", "--null", "--get-regexp", r"^includeif\.", f"{_FILE}$")
    for key, _, path in (entry.partition("\n") for entry in (found or "").split("\0")[:-1]):
        if not os.path.exists(path):
            repo.git("config", "--local", "--unset-all", key)
