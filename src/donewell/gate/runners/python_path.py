"""The probes for Python travel on PYTHONPATH, which commands often set for themselves."""

import os
import re

from donewell.gate.launch import PROBES, Launch

_OVERWRITE = re.compile(r"\bPYTHONPATH=(?!\S*\$\W{0,2}PYTHONPATH)")
_OWN_ENVIRONMENT = re.compile(r"(?<![\w.-])(tox|nox|docker|podman|ssh|env\s+-i|python\S*\s+-\w*[IE])\s")


def keeps_python_path(command: str, expanded: str) -> bool:
    """An overwrite in the command itself is mended below. One inside a script cannot be."""
    return not _OVERWRITE.search(expanded.removeprefix(command)) and not _OWN_ENVIRONMENT.search(expanded)


def add_probe(launch: Launch, folder: str) -> None:
    if str(PROBES / folder) not in launch.environment.get("PYTHONPATH", ""):
        launch.extend("PYTHONPATH", str(PROBES / folder), os.pathsep)


def mend_overwrite(launch: Launch) -> None:
    if str(PROBES) in launch.environment.get("PYTHONPATH", "") and os.name != "nt":
        launch.command = _OVERWRITE.sub('PYTHONPATH="$PYTHONPATH":', launch.command)
