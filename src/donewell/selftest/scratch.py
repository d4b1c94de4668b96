"""A throwaway repository, cut off from the user's own settings."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from donewell.flow.setup import carry_out, plan_setup
from donewell.project.repo import Repo

_OUTSIDE_INFLUENCE = ("GIT_", "DW_", "XDG_", "GITHUB_", "GITLAB_", "CI_", "PYTHONSAFEPATH")


@contextmanager
def scratch_home(prefix: str) -> Iterator[Path]:
    """Hide the user's git config, hooks, identity, cache and CI variables from the engine."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix=prefix) as home:
        for name in saved:
            if name.startswith(_OUTSIDE_INFLUENCE) and name not in ("GIT_EXEC_PATH", "DW_BROWSER"):
                del os.environ[name]
        os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", GIT_ATTR_NOSYSTEM="1")
        try:
            yield Path(home)
        finally:
            os.environ.clear()
            os.environ.update(saved)


def set_up_repository(folder: Path, message: str) -> Repo:
    """Commit the folder's files to a new repository, and trust its config."""
    git_dir = str(folder / ".git")
    Repo(str(folder), git_dir, git_dir).git("init", "--quiet", "--template=")
    repo = Repo.around(folder)
    repo.git("symbolic-ref", "HEAD", "refs/heads/main")
    repo.git("config", "user.name", "Donewell")
    repo.git("config", "user.email", "donewell@example.invalid")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message", message)
    carry_out(plan_setup(repo))
    return repo
