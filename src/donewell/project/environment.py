"""The environment in which a project's own tools are found: its virtualenv and its node_modules."""

import os
from pathlib import Path

from donewell.project.ci import TOKEN_VARIABLE
from donewell.project.repo import Repo, clean_environment

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def folders_up(root: str | Path, folder: str) -> list[Path]:
    """A project's folder, then each one above it up to the root."""
    parts = folder.split("/") if folder else []
    return [Path(root, *parts[:depth]) for depth in range(len(parts), -1, -1)]


def find_virtualenv(repo: Repo, folder: str) -> Path | None:
    candidates = (
        place / name for place in folders_up(repo.root, folder) for name in (".venv", "venv", "env")
    )
    return next((path for path in candidates if (path / "pyvenv.cfg").is_file()), None)


def tool_folders(repo: Repo, folder: str, scratch: Repo | None = None) -> list[str]:
    """A workspace's own programs are among Node's, so a scratch tree has to use its own."""
    virtualenv = find_virtualenv(repo, folder)
    of_node = [place / "node_modules" / ".bin" for place in folders_up((scratch or repo).root, folder)]
    return [str(path) for path in (virtualenv and virtualenv / _SCRIPTS, *of_node) if path and path.is_dir()]


def project_environment(repo: Repo, folder: str, scratch: Repo | None = None) -> dict[str, str]:
    """A hook does not inherit the shell in which the person activated these."""
    environment = clean_environment()
    environment.pop(TOKEN_VARIABLE, None)  # it is for Donewell, not for the code that is being judged
    if virtualenv := find_virtualenv(repo, folder):
        environment["VIRTUAL_ENV"] = str(virtualenv)
    tools = tool_folders(repo, folder, scratch)
    environment["PATH"] = os.pathsep.join([*tools, environment.get("PATH", os.defpath)])
    return environment
