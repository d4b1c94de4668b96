"""How a host reaches this installation: its interpreter, its hooks and its kit."""

import shlex
import subprocess
import sys
from pathlib import Path

import donewell
from donewell.project.errors import DwError

PACKAGE = Path(donewell.__file__).absolute().parent
KIT = PACKAGE / "kit"

# Given a script that is gone, Python exits 2, which a host takes for "block this". So an installation
# that was moved or removed would refuse every prompt and tool call. This runs the script only if it is there.
_RUN_IF_PRESENT = """\
import sys
del sys.argv[0]
__file__ = sys.argv[0]
try:
    with open(__file__, 'rb') as script:
        source = script.read()
except OSError:
    source = ''
    if sys.argv[1] == 'session-start':
        print('{"systemMessage": "Donewell was moved or removed, so its hooks are off. \
Run `dw install` again, or delete its plugin folder."}')
exec(source)
"""
_LOAD_AS_A_HOOK_DOES = """\
import os, site, sys
sys.path.append(sys.argv[1])
site.main()
import donewell, msgspec
os._exit(0)  # tidying up would cost a fifth more
"""


def hook_command(event: str, host: str = "") -> list[str]:
    """A hook that is given no host serves Claude Code."""
    entry = str(PACKAGE / "hooks" / "entry.py")
    return [sys.executable, "-I", "-S", "-c", _RUN_IF_PRESENT, entry, event, *filter(None, [host])]


def dw_script() -> bytes:
    """A `dw` for the agent's shell. Neither the project's files nor its PYTHONPATH can shadow a module."""
    python = shlex.quote(Path(sys.executable).as_posix())
    return f'#!/bin/sh\nexec {python} -E -P -m donewell "$@"\n'.encode()


def verify_interpreter() -> None:
    """Hooks run isolated from the person's shell, so what works here need not work there."""
    command = [sys.executable, "-I", "-S", "-c", _LOAD_AS_A_HOOK_DOES, str(PACKAGE.parent)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise DwError(
            f"{sys.executable} cannot load Donewell without your shell's variables ({reason}). "
            "Install Donewell into a virtual environment, as `uv tool install` and `pipx install` do."
        )


def skill_files() -> list[Path]:
    return sorted(path for path in (KIT / "skills").glob("*/**/*") if path.is_file())


def role_files() -> list[Path]:
    return sorted((KIT / "roles").glob("*.md"))
