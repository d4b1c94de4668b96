"""Runs the gate as a hook of pre-commit or prek.

They put Donewell's private environment first on PATH, where its `python` would hide the project's.
"""

import os
import sys

from donewell.cli.main import main

if __name__ == "__main__":
    own = os.path.realpath(os.path.dirname(sys.executable))
    os.environ["PATH"] = os.pathsep.join(
        folder for folder in os.get_exec_path() if os.path.realpath(folder) != own
    )
    os.environ.pop("VIRTUAL_ENV", None)
    sys.exit(main(["gate", *sys.argv[1:]]))
