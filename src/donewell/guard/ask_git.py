"""Puts a read-only question to git. Only a risky command is worth one."""

import os
import sys

from donewell.guard.limits import clock

_KEPT_VARIABLES = ("GIT_CONFIG", "GIT_EXEC_PATH")


def ask_git(folder: str, *arguments: str) -> str | None:
    """What git prints, or None if it refuses."""
    clock.check()
    if not os.path.isdir(folder):
        return None
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = ["git", "-C", folder, "-c", "core.quotePath=false", *(a.replace("\0", "") for a in arguments)]
    failed, output = _run(command, environment)
    return None if failed else os.fsdecode(output)


def git_names(folder: str, subcommand: str, *arguments: str) -> list[str]:
    return (ask_git(folder, subcommand, "-z", *arguments) or "").split("\0")[:-1]


def _run(command: list[str], environment: dict[str, str]) -> tuple[int, bytes]:
    if sys.platform == "win32":
        import subprocess

        done = subprocess.run(command, env=environment, capture_output=True)
        return done.returncode, done.stdout
    # Importing `subprocess` would cost more than running git.
    ours, theirs = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, theirs, 1), (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    with open(ours, "rb") as pipe:
        try:
            process = os.posix_spawnp("git", command, environment, file_actions=streams)
        finally:
            os.close(theirs)
        output = pipe.read()
    return os.waitpid(process, 0)[1], output
